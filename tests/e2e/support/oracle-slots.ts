// What the oracles share: a walk over a range of slots that stamps each row with its slot and time.

import { computeTimeAtSlot } from "@lodestar/state-transition";
import type { Slot } from "@lodestar/types";
import { maxUint64 } from "viem";
import type { Chain } from "../../../tools/devnet/chain.ts";
import { type Row, timestamp } from "./rows.ts";

/** The rows of one slot by table, without `slot` and `slot_timestamp`. */
export type SlotRows = Record<string, Row[]>;

export interface SlotRange {
  startSlot?: Slot;
  /** Exclusive. By default the slot after the block that `upTo` names; see `slotsOf` for a Gloas head. */
  endSlot?: Slot;
  /** By default the finalized block. */
  upTo?: "finalized" | "head";
}

/** Lodestar holds 2^64-1 as infinity. */
export function uint64(value: number): number | bigint {
  return value === Infinity ? maxUint64 : value;
}

/** By default this stops short of a Gloas head, since only the next block tells whether its payload counts. */
export function slotsOf(chain: Chain, range: SlotRange): Slot[] {
  const last = chain[range.upTo ?? "finalized"];
  const { startSlot = 0, endSlot = last === chain.head && last.payload ? last.slot : last.slot + 1 } = range;
  return Array.from({ length: endSlot - startSlot }, (_, offset) => startSlot + offset);
}

export async function collectTables<Table extends string>(
  chain: Chain,
  names: readonly Table[],
  range: SlotRange,
  rowsOf: (slot: Slot) => SlotRows | Promise<SlotRows>,
): Promise<Record<Table, Row[]>> {
  const tables = Object.fromEntries(names.map((table) => [table, [] as Row[]])) as Record<Table, Row[]>;
  for (const slot of slotsOf(chain, range)) {
    const slotTime = computeTimeAtSlot(chain.config, slot, chain.genesis.state.genesisTime);
    const when = { slot, slot_timestamp: timestamp(slotTime) };
    for (const [table, rows] of Object.entries(await rowsOf(slot))) {
      tables[table as Table].push(...rows.map((row) => ({ ...when, ...row })));
    }
  }
  return tables;
}
