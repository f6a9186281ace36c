// Plain anvil must give every case that the tests of the execution layer rely on, and the oracle must tell them apart.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { maxUint256 } from "viem";
import { startAnvil } from "../../tools/devnet/anvil.ts";
import { fetchBlock } from "../../tools/devnet/json-rpc.ts";
import { callEmitting } from "../../tools/devnet/log-emitter.ts";
import { erc20Logs, erc721Logs, erc1155Logs, lookAlikeLogs } from "../../tools/devnet/token-logs.ts";
import { expectedExecutionTables } from "./support/execution/oracle.ts";
import type { Row, Value } from "./support/rows.ts";
import { column } from "./support/rows.ts";

const BLOCKS = 40;

const anvil = await startAnvil({ blocks: BLOCKS, finalityDepth: 32 });
after(() => anvil.close());

const tables = await expectedExecutionTables(anvil.url, { upTo: "head" });

/** The rows of the one transaction of a block whose call data is `input`. */
function rowsOfCall(rows: Row[], blockNumber: number, input: string): Row[] {
  const call = tables.transactions.find((row) => row.block_number === blockNumber && row.input === input);
  assert.ok(call, `block ${blockNumber} has no such call`);
  return rows.filter((row) => row.transaction_hash === call.transaction_hash);
}

test("mines the same chain each time", async (t) => {
  const other = await startAnvil({ blocks: 5 });
  t.after(() => other.close());
  assert.equal((await fetchBlock(other.rpc, 5)).block.hash, tables.blocks[5]?.block_hash);
});

test("keeps the finalized block as far back as asked", async () => {
  assert.equal(await anvil.finalizedNumber(), anvil.headNumber - 32);
});

test("mines transactions of every type, creations, failures and empty blocks", () => {
  const { transactions, blocks } = tables;
  assert.deepEqual(new Set(column(transactions, "transaction_type")), new Set([0, 1, 2, 3, 4]));
  assert.deepEqual(new Set(column(transactions, "chain_id")), new Set([null, 1337]));
  assert.deepEqual(new Set(column(transactions, "status")), new Set([0, 1]));
  assert.deepEqual(column(transactions, "gas_price"), column(transactions, "effective_gas_price"));
  assert.ok(transactions.some((row) => row.to_address === null && row.contract_address !== null));
  assert.ok(blocks.slice(1).some((row) => row.transactions_count === 0));
});

test("recovers an authority only from a good signature", () => {
  const recovered = tables.authorizations.slice(0, 3).map((row) => row.authority !== null);
  assert.deepEqual(recovered, [true, false, false]);
});

test("emits transfers of each standard", () => {
  const moves = (blockNumber: number, input: string): Value[] =>
    rowsOfCall(tables.token_transfers, blockNumber, input).map((row) =>
      ["standard", "batch_index", "token_id", "amount"].map((name) => row[name] ?? null),
    );
  assert.deepEqual(moves(7, callEmitting(erc20Logs(7))), [
    ["erc20", 0, null, "7000000000000000001"],
    ["erc20", 0, null, "0"],
  ]);
  assert.deepEqual(moves(7, callEmitting(erc721Logs(7))), [["erc721", 0, String(2n ** 200n + 7n), "1"]]);
  assert.deepEqual(moves(8, callEmitting(erc1155Logs(8))), [
    ["erc1155", 0, "8", "13"],
    ["erc1155", 0, "1", "10"],
    ["erc1155", 1, "8", "0"],
    ["erc1155", 2, String(maxUint256), String(2n ** 70n)],
  ]);
});

test("emits logs that only look like transfers", () => {
  for (const [blockNumber, logs] of [
    [1, lookAlikeLogs(1)],
    [2, erc20Logs(2)],
  ] as const) {
    const input = callEmitting(logs);
    const emitted = rowsOfCall(tables.logs, blockNumber, input).map(({ topic0, topic1, topic2, topic3, data }) => ({
      topics: [topic0, topic1, topic2, topic3].filter((topic) => topic !== null),
      data,
    }));
    assert.deepEqual(emitted, logs);
    assert.deepEqual(rowsOfCall(tables.token_transfers, blockNumber, input), []);
  }
});

for (const [name, depth, length] of [
  ["longer", 1, 3],
  ["equal", 30, 30],
  ["shorter", 5, 2],
] as const) {
  test(`reorgs to a branch that is ${name}`, async () => {
    const { blocks: before } = await expectedExecutionTables(anvil.url, { upTo: "head" });
    await anvil.reorg({ depth, length });
    const { blocks, transactions } = await expectedExecutionTables(anvil.url, { upTo: "head" });

    const kept = before.length - depth;
    assert.equal(blocks.length, kept + length);
    assert.deepEqual(blocks.slice(0, kept), before.slice(0, kept));
    assert.notEqual(blocks[kept]?.block_hash, before[kept]?.block_hash);
    assert.deepEqual(column(blocks.slice(1), "parent_hash"), column(blocks.slice(0, -1), "block_hash"));
    assert.ok(transactions.some((row) => Number(row.block_number) >= kept));
  });
}
