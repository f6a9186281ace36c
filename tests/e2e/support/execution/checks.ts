// Checks of a store's `execution` schema against the oracle.

import assert from "node:assert/strict";
import { runSuccessfully } from "../chainkeep.ts";
import { type Range, slotsIn } from "../commands.ts";
import { assertCoverageFitsChunks } from "../coverage.ts";
import { EXECUTION } from "../follow-layers.ts";
import { assertSameTables, EXECUTION_TABLES } from "../rows.ts";
import { readExecutionTables } from "../tables.ts";
import { type ExecutionChain, numberOf } from "./made-up-chain.ts";
import { type ExecutionTables, executionTablesOf, withoutVerdicts } from "./oracle.ts";

export interface Expectation {
  /** By default the whole chain. */
  ranges?: Range[];
  /** The reason of each block that is not verified, by its number. By default all are verified. */
  unverified?: Record<number, RegExp>;
}

export function assertVerdicts({ blocks }: Pick<ExecutionTables, "blocks">, unverified: Record<number, RegExp>): void {
  for (const { block_number, verified, unverified_reason } of blocks) {
    const reason = unverified[Number(block_number)];
    assert.equal(verified, !reason, `block ${block_number}: verified is ${verified} (${unverified_reason})`);
    reason ? assert.match(String(unverified_reason), reason) : assert.equal(unverified_reason, null);
  }
}

/** Every table, the raw one too, holds these blocks of the chain and nothing else. */
export async function assertHoldsChain(
  store: string,
  chain: ExecutionChain,
  { ranges, unverified = {} }: Expectation = {},
): Promise<void> {
  const blocks = chain.blocks.filter((fetched) => !ranges || slotsIn(...ranges).includes(numberOf(fetched)));
  const tables = await readExecutionTables(store, [...EXECUTION_TABLES, "raw_blocks"]);
  assertSameTables(withoutVerdicts(tables), await executionTablesOf(blocks, { verdicts: false }));
  assertVerdicts(tables, unverified);
  assert.deepEqual(
    tables.raw_blocks.map(({ block_hash }) => block_hash),
    blocks.map(({ block }) => block.hash),
  );
}

/** A Parquet store is sound, and holds the chain from block 0 up to its checkpoint and no more. Gives that end. */
export async function assertWholeUpToCheckpoint(store: string, chain: ExecutionChain): Promise<number> {
  const end = Number((await readExecutionTables(store, ["checkpoints"])).checkpoints[0]?.next_block);
  await assertHoldsChain(store, chain, { ranges: [[0, end]] });
  await assertCoverageFitsChunks(EXECUTION, store);
  await runSuccessfully(["verify", "--store", store]);
  return end;
}
