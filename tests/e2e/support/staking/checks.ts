// Holds a store's staking tables, and what it says it covers, against the oracle.

import assert from "node:assert/strict";
import type { Devnet } from "../../../../tools/devnet/devnet.ts";
import { slotsOf } from "../changes.ts";
import type { Range } from "../commands.ts";
import { assertSameRows, type Row } from "../rows.ts";
import { readTable, readTables } from "../tables.ts";
import { expectedStakingTables, type StakingOptions } from "./oracle.ts";
import { STAKING_TABLES, type StakingTable } from "./tables.ts";

export { isStartSlotOfEpoch } from "./validators.ts";

/** Each loader is named for its table. The ideal rewards come with `attestation_rewards`. */
export const ALL_LOADERS = ["blocks", ...STAKING_TABLES.filter((name) => name !== "ideal_attestation_rewards")].join();

/** The tables hold the oracle's rows of `range`, which must be some, and no others. */
export async function assertStakingRows(
  devnet: Devnet,
  store: string,
  tables: readonly StakingTable[],
  [startSlot, endSlot]: Range,
  options: StakingOptions = {},
): Promise<void> {
  const [stored, expected] = await Promise.all([
    readTables(store, tables),
    expectedStakingTables(devnet, { startSlot, endSlot, ...options }),
  ]);
  for (const table of tables) {
    assert.ok(expected[table].length > 0, `the oracle has no ${table} to compare`);
    assertSameRows(stored[table], expected[table], table);
  }
}

export async function coverageOf(store: string, loader: string): Promise<Row[]> {
  return (await readTable(store, "load_state_chunks")).filter(({ loader_name }) => loader_name === loader);
}

export async function slotsMarked(store: string, loader: string, status: string): Promise<number[]> {
  return slotsOf((await coverageOf(store, loader)).filter((chunk) => chunk.status === status));
}
