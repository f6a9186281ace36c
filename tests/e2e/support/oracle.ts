// The rows that indexing the devnet must give, worked out from Lodestar's objects and by viem, never by chainkeep.

import "../../../tools/devnet/preset.ts";

import { computeEpochAtSlot, computeTimeAtSlot } from "@lodestar/state-transition";
import type { Slot } from "@lodestar/types";
import type { ChainBlock } from "../../../tools/devnet/chain.ts";
import type { Devnet } from "../../../tools/devnet/devnet.ts";
import { type AnyBody, consensusRows } from "./oracle-consensus.ts";
import { executionRows } from "./oracle-execution.ts";
import { BLOCK_TABLES, type BlockTable, hex, type Row, timestamp } from "./rows.ts";

export type Tables = Record<BlockTable, Row[]>;

/** These mirror the flags of `chainkeep sync`. */
export interface OracleOptions {
  startSlot?: Slot;
  /** Exclusive. By default the slot after the block that `upTo` names. */
  endSlot?: Slot;
  /** By default the finalized block. */
  upTo?: "finalized" | "head";
  skipSenders?: boolean;
}

async function rowsOfSlot(
  slot: Slot,
  block: ChainBlock | undefined,
  skipSenders: boolean,
): Promise<Record<string, Row[]>> {
  const epoch = computeEpochAtSlot(slot);
  if (!block) return { slots: [{ epoch, status: "missed", block_root: null, proposer_index: null }] };
  const { proposerIndex, body } = block.signed.message;
  return {
    slots: [{ epoch, status: "proposed", block_root: hex(block.root), proposer_index: proposerIndex }],
    ...consensusRows(block),
    ...(await executionRows(body as AnyBody, skipSenders)),
  };
}

export async function expectedTables({ chain }: Devnet, options: OracleOptions = {}): Promise<Tables> {
  const { startSlot = 0, upTo = "finalized", endSlot = chain[upTo].slot + 1, skipSenders = false } = options;
  const { config, genesisTime } = chain.genesis.state;
  const tables = Object.fromEntries(BLOCK_TABLES.map((table) => [table, [] as Row[]])) as Tables;
  for (let slot = startSlot; slot < endSlot; slot++) {
    const when = { slot, slot_timestamp: timestamp(computeTimeAtSlot(config, slot, genesisTime)) };
    for (const [table, rows] of Object.entries(await rowsOfSlot(slot, chain.bySlot(slot), skipSenders))) {
      tables[table as BlockTable].push(...rows.map((row) => ({ ...when, ...row })));
    }
  }
  return tables;
}
