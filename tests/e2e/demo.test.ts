// The first thing that a newcomer runs.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { decodeEventLog, erc20Abi, type Hex } from "viem";
import { erc20Logs } from "../../tools/devnet/token-logs.ts";
import { CHAINKEEP } from "./support/chainkeep.ts";
import { runProgram } from "./support/program.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { readExecutionTables, readTables } from "./support/tables.ts";

const DEMO = join(import.meta.dirname, "../../tools/demo.ts");

test("the demo fills ./demo_data with both layers, decodes an event, and answers four questions", async () => {
  const cwd = scratchDirectory();
  const { code, stdout, stderr } = await runProgram(process.execPath, [DEMO], { CHAINKEEP }, cwd);
  assert.equal(code, 0, stderr);

  const [, income, tokens, proposers, transfers, ...more] = stdout.split(/^.+\?$/m);
  assert.deepEqual(more, []);
  const store = join(cwd, "demo_data");
  const { rewards } = await readTables(store, ["rewards"]);
  const proposed = rewards.filter(({ proposer_index }) => proposer_index === 61);
  const earned = proposed.reduce((sum, { total }) => sum + Number(total), 0);
  assert.match(
    income ?? "",
    new RegExp(`attesting\\W+\\d+\\W+\\d+\\W+proposing\\W+${proposed.length}\\W+${earned}\\W+sync committee`),
  );
  const { token_transfers } = await readExecutionTables(store, ["token_transfers"]);
  const erc20 = token_transfers.filter(({ standard }) => standard === "erc20");
  assert.match(tokens ?? "", new RegExp(`erc20\\W+${erc20.length}\\W`));
  assert.match(proposers ?? "", /gas_used[\s\S]+\d+\W+\d+\W+\d{6,}/);

  const shown = [...(transfers ?? "").matchAll(/(\d+)\W+(0x\w{40})\W+(\d+)/g)];
  assert.equal(shown.length, 3, transfers);
  for (const [, block, to, value] of shown) {
    // The first of these transfers are in everyday transactions, whose seed is the block's number.
    const { topics, data } = erc20Logs(Number(block))[0];
    const { args } = decodeEventLog({ abi: erc20Abi, eventName: "Transfer", topics: topics as [Hex], data });
    assert.deepEqual([to, BigInt(value)], [args.to.toLowerCase(), args.value]);
  }
});

test("an unknown store is refused before any work", async () => {
  const { code, stdout, stderr } = await runProgram(process.execPath, [DEMO, "--store", "mysql"]);
  assert.deepEqual({ code, stdout }, { code: 2, stdout: "" });
  assert.match(stderr, /--store parquet\|postgres\|clickhouse/);
});
