// Writes `.era` files, by eth-clients/e2store-format-specs. Import this after Lodestar's preset is chosen.

import type { ChainForkConfig } from "@lodestar/config";
import { SLOTS_PER_HISTORICAL_ROOT } from "@lodestar/params";
import { type BeaconState, type capella, type Slot, ssz } from "@lodestar/types";
import type { Chain } from "../devnet/chain.ts";
import { EntryWriter, type EraFile, fileName, framed } from "./e2store.ts";

/** An era's blocks, and the state at the first slot after them. Era 0 is the genesis state alone. */
export interface EraGroup {
  era: number;
  blocks: { slot: Slot; ssz: Uint8Array }[];
  state: Uint8Array;
  /** What the name of a file that ends with this group takes its short root from. */
  root: Uint8Array;
}

/** Where the spec gives an empty slot the offset 0, both clients point at the start of the file. */
export type IndexStyle = "spec" | "nimbus" | "lodestar";

/** Lodestar leaves the top two bytes of an offset zero, even if it is negative. */
const LODESTAR_OFFSET_BITS = 48;

function eraRoot(state: BeaconState, era: number): Uint8Array {
  if (era === 0) return state.genesisValidatorsRoot;
  const summary = (state as Partial<capella.BeaconState>).historicalSummaries?.at(-1);
  const root = summary ? ssz.capella.HistoricalSummary.hashTreeRoot(summary) : state.historicalRoots.at(-1);
  if (!root) throw new RangeError(`the state has no root of era ${era}`);
  return root;
}

export function eraGroup(config: ChainForkConfig, state: BeaconState, blocks: EraGroup["blocks"]): EraGroup {
  const era = state.slot / SLOTS_PER_HISTORICAL_ROOT;
  return {
    era,
    blocks,
    state: config.getForkTypes(state.slot).BeaconState.serialize(state),
    root: eraRoot(state, era),
  };
}

export function devnetEra(chain: Chain, era: number): EraGroup {
  const { config } = chain;
  const blocks = chain.blocks
    .filter(({ slot }) => Math.floor(slot / SLOTS_PER_HISTORICAL_ROOT) === era - 1)
    .map(({ slot, signed }) => ({ slot, ssz: config.getForkTypes(slot).SignedBeaconBlock.serialize(signed) }));
  return eraGroup(config, chain.stateAt(era * SLOTS_PER_HISTORICAL_ROOT).toValue(), blocks);
}

/** Of consecutive eras. */
export function eraFile(network: string, groups: readonly EraGroup[], style: IndexStyle = "nimbus"): EraFile {
  const [first, last] = [groups[0], groups.at(-1)];
  if (!first || !last) throw new RangeError("a file holds at least one era");
  const file = new EntryWriter(style === "lodestar" ? LODESTAR_OFFSET_BITS : undefined);
  for (const { era, blocks, state } of groups) {
    const end = era * SLOTS_PER_HISTORICAL_ROOT;
    const start = end - SLOTS_PER_HISTORICAL_ROOT;
    const offsets = new Array<number | undefined>(SLOTS_PER_HISTORICAL_ROOT);
    offsets.fill(style === "spec" ? undefined : 0);
    file.add("version");
    for (const block of blocks) offsets[block.slot - start] = file.add("beaconBlock", framed(block.ssz));
    const stateOffset = file.add("beaconState", framed(state));
    if (era > 0) file.addIndex("slotIndex", start, offsets, [offsets.length]);
    file.addIndex("slotIndex", end, [stateOffset], [1]);
  }
  return { name: fileName(network, first.era, last.root, ".era"), bytes: file.bytes() };
}
