// A run that did nothing, or did it wrongly, must not pass for a fast one.

import assert from "node:assert/strict";
import { formatGwei } from "viem";
import { runSuccessfully } from "../../tests/e2e/support/chainkeep.ts";
import { tableSource } from "../../tests/e2e/support/duckdb.ts";
import { selectNumber } from "../stores.ts";
import type { FilledStore } from "./store.ts";

const INCOME = "vote_rewards + vote_penalties + sync_rewards + sync_penalties + proposal_rewards";

/** An ether is to a gwei as a gwei is to a wei. */
const etherOf = (gwei: number): string => formatGwei(BigInt(gwei));

export async function checkBooks({ store, expected }: FilledStore): Promise<void> {
  const select = (figure: string) => selectNumber(store, figure, tableSource(store, "validator_days"));
  assert.equal(await select("count(*)"), expected.rows, "validator_days has another number of rows");
  assert.equal(await select("max(abs(unexplained))"), 0, "the books do not reconcile");
  assert.equal(await select("sum(attestations_due)"), expected.votes_due, "the books count other votes");
  assert.equal(await select(`sum(${INCOME})`), expected.consensus_gwei, "the books have another income");
}

export async function checkReport({ store, expected }: FilledStore, args: string[], rowCount: number): Promise<void> {
  const { rows, total } = JSON.parse((await runSuccessfully([...args, `--store=${store}`, "--format=json"])).stdout);
  assert.deepEqual(
    [rows.length, total.consensus_income, total.execution_income, total.unexplained],
    [rowCount, etherOf(expected.consensus_gwei), etherOf(expected.execution_gwei), "0"],
  );
}
