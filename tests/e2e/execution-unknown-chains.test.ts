// Chains that chainkeep does not know, whose nodes leave fields out, write them oddly or say things twice.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { type Hex, pad, toHex, zeroHash } from "viem";
import { runSuccessfully } from "./support/chainkeep.ts";
import { assertFailed } from "./support/commands.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { syncChain, trySyncChain } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain, retold, retoldAt } from "./support/execution/made-up-chain.ts";
import { executionTablesOf } from "./support/execution/oracle.ts";
import { assertSameRows, type Row } from "./support/rows.ts";
import { readExecutionTables } from "./support/tables.ts";

/** A field of a reply, and the columns that are NULL without it. */
const FIELDS = {
  blocks: {
    sha3Uncles: [],
    miner: ["miner"],
    stateRoot: ["state_root"],
    transactionsRoot: ["transactions_root"],
    receiptsRoot: ["receipts_root"],
    logsBloom: ["logs_bloom"],
    gasLimit: ["gas_limit"],
    gasUsed: ["gas_used"],
    baseFeePerGas: ["base_fee_per_gas", "base_fee_per_gas_float"],
  },
  transactions: { value: ["value", "value_float"], gas: ["gas"], nonce: ["nonce"], input: ["input"], r: [], v: [] },
  receipts: { status: ["status"], cumulativeGasUsed: ["cumulative_gas_used"] },
  logs: { address: ["address"], data: ["data"], topics: ["topic0", "topic1", "topic2"] },
};

const nulls = (columns: string[]): Row => Object.fromEntries(columns.map((name) => [name, null]));

describe("each field that is", async () => {
  const cases = Object.entries(FIELDS).flatMap(([part, fields]) =>
    Object.entries<string[]>(fields).map(([field, columns]) => ({ part, field, columns })),
  );
  const honest = await makeChain(CHAIN_IDS.unknown, [0, cases.length]);

  for (const [how, written] of Object.entries({ missing: undefined, unreadable: "0xno" })) {
    const told = retold(honest, ({ block, receipts }) => {
      const { part, field } = cases[Number(block.number)];
      const owner = {
        blocks: block,
        transactions: block.transactions[0],
        receipts: receipts[0],
        logs: receipts[0].logs[0],
      }[part];
      Object.assign(owner ?? {}, { [field]: written });
    });

    test(`${how} is NULL, beside all else that its block has`, async () => {
      const store = await syncChain(told);
      const [tables, expected] = await Promise.all([readExecutionTables(store), executionTablesOf(honest.blocks)]);
      for (const [number, { part, columns }] of cases.entries()) {
        const rows = expected[part === "receipts" ? "transactions" : (part as "blocks" | "transactions" | "logs")];
        Object.assign(rows.find(({ block_number }) => block_number === number) ?? {}, nulls(columns));
      }
      // The hash proves a constant that the node left out.
      const provable = how === "missing" ? ["sha3Uncles"] : [];
      for (const [number, { field }] of cases.entries()) {
        const { unverified_reason } = tables.blocks[number];
        if (!provable.includes(field)) Object.assign(expected.blocks[number], { verified: false, unverified_reason });
      }
      for (const table of ["blocks", "transactions", "logs", "withdrawals"] as const)
        assertSameRows(tables[table], expected[table], table);
      assert.equal(tables.token_transfers.length, expected.token_transfers.length - Object.keys(FIELDS.logs).length);
      await runSuccessfully(["verify", "--store", store]);
    });

    test(`${how} is an error with --strict`, async () => {
      // A header is refused before any chunk begins, so the other parts have a run of their own.
      const [inHeader, inBody] = await Promise.all([
        trySyncChain(told, { strict: true, "start-block": 1, "end-block": 2 }),
        trySyncChain(told, { strict: true, "start-block": Object.keys(FIELDS.blocks).length, "chunk-size": 1 }),
      ]);
      assertFailed(inHeader, /miner: /);
      assertFailed(inBody, /failed/);
      await assertHoldsChain(inBody.store, honest, { ranges: [] });
    });
  }
});

test("fields that are written oddly are read, and the hashes prove them", async () => {
  const miner = pad("0x0123", { size: 20 });
  const honest = await makeChain(CHAIN_IDS.unknown, [0, 2], () => ({ header: { miner } }));
  const decimal = (quantity: Hex) => String(BigInt(quantity));
  const told = retold(honest, ({ block, receipts }) => {
    Object.assign(block, {
      miner: "0x123",
      nonce: "0x0",
      mixHash: "0x0",
      extraData: "",
      gasLimit: decimal(block.gasLimit),
    });
    for (const one of block.transactions) Object.assign(one, { value: 1, type: 0, gas: decimal(one.gas) });
    for (const receipt of receipts) {
      Object.assign(receipt, { status: true, contractAddress: "0x", root: "" });
      for (const log of receipt.logs) log.topics = log.topics.map((topic) => toHex(BigInt(topic))) as [Hex];
    }
  });
  await assertHoldsChain(await syncChain(told), honest);
});

describe("a block", async () => {
  const honest = await makeChain(CHAIN_IDS.unknown, [0, 3]);

  test("that lists a transaction, a receipt and a withdrawal twice has each row once", async () => {
    const told = retoldAt(honest, 1, ({ block, receipts }) => {
      for (const list of [block.transactions, receipts, block.withdrawals ?? []] as object[][]) list.push(list[0]);
    });
    await assertHoldsChain(await syncChain(told), honest, { unverified: { 1: /transactions root/ } });
  });

  test("whose receipts do not name their transactions has them in the order given", async () => {
    const told = retoldAt(honest, 1, ({ receipts }) =>
      receipts.map((one) => Object.assign(one, { transactionHash: null })),
    );
    await assertHoldsChain(await syncChain(told), honest, { unverified: { 1: /transactionHash/ } });
  });

  const lacking = (count: number, header: object) =>
    retoldAt(honest, 1, ({ block, receipts }) => [receipts.splice(0, count), Object.assign(block, header)]);

  test("that is not hashed as Ethereum's may lack a receipt, and no result is made up", async () => {
    const store = await syncChain(lacking(1, { stateRoot: zeroHash }));
    const { transactions } = await readExecutionTables(store, ["transactions"]);
    assert.deepEqual(
      transactions.slice(3, 6).map(({ status, gas_used, logs_count }) => [status, gas_used, logs_count]),
      [
        [null, null, null],
        [1, 30_000, 2],
        [1, 30_000, 2],
      ],
    );
    await runSuccessfully(["verify", "--store", store]);
  });

  test("fails if its root proves that a missing receipt exists, or if it used gas and has none", async () => {
    for (const told of [lacking(1, {}), lacking(3, { stateRoot: zeroHash })])
      assertFailed(await trySyncChain(told), /transaction 0 has no receipt/);
  });
});
