// Blocks from public bug reports, where they lie beside the checkout.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { runSuccessfully } from "./support/chainkeep.ts";
import { syncChain } from "./support/execution/commands.ts";
import { type ExecutionChain, retold } from "./support/execution/made-up-chain.ts";
import { fieldCase, HAS_FIELD_CASES } from "./support/execution/recordings.ts";
import { assertFeesOfReceipts } from "./support/execution/rollup-fees.ts";
import { column } from "./support/rows.ts";
import { readExecutionTables } from "./support/tables.ts";

async function index(told: ExecutionChain) {
  const store = await syncChain(told);
  await runSuccessfully(["verify", "--store", store]);
  return readExecutionTables(store, ["blocks", "transactions"]);
}

const feesOf = async (told: ExecutionChain) =>
  (await readExecutionTables(await syncChain(told), ["rollup_fees"])).rollup_fees;

describe("a reported block", { skip: !HAS_FIELD_CASES && "there is no ../shared/field-cases" }, () => {
  test("of Arbitrum has the base fee as every gas price", async () => {
    const { blocks, transactions } = await index(fieldCase("arbitrum-gas-price"));
    assert.deepEqual(new Set(column(transactions, "gas_price")), new Set(["100000000"]));
    assert.equal(blocks[0].verified, true);
  });

  test("of OP Mainnet has the L1 fees of its receipts, even from a node that leaves them out", async () => {
    const chain = fieldCase("op-l1-fee");
    const fees = await feesOf(chain);
    assertFeesOfReceipts(fees, chain.blocks);
    const total = fees.reduce((sum, { total_fee }) => sum + BigInt(String(total_fee)), 0n);
    assert.equal(total, 3_248_618_200_809n);

    const silent = retold(chain, ({ receipts }) => {
      for (const receipt of receipts.slice(1))
        for (const field of Object.keys(receipt)) if (field.startsWith("l1")) Reflect.deleteProperty(receipt, field);
    });
    assert.deepEqual(await feesOf(silent), fees);
  });

  test("of mainnet with a sender of zeros has the sender that signed", async () => {
    const { blocks, transactions } = await index(fieldCase("zero-sender"));
    assert.equal(transactions[1].from_address, "0x9b22a80d5c7b3374a05b446081f97d0a34079e7f");
    assert.equal(blocks[0].verified, true);
  });

  test("whose cumulative gas is no running sum has the gas of its receipts", async () => {
    const { transactions } = await index(fieldCase("cumulative-gas"));
    assert.deepEqual(column(transactions, "gas_used"), [1303308, 899388, 1875709, 1339705, 5317756]);
  });

  test("of Tempo is stored unverified, with no value for a type that has none", async () => {
    const { blocks, transactions } = await index(fieldCase("tempo-transaction"));
    assert.equal(blocks[0].verified, false);
    assert.deepEqual(column(transactions, "value"), [null, null, "0"]);
    assert.deepEqual(column(transactions, "gas_used"), [0x4515a, 0x3289c5, 0]);
  });

  test("of Cronos is stored unverified, with no result for the transaction that has no receipt", async () => {
    const { blocks, transactions } = await index(fieldCase("cronos-no-receipt"));
    assert.equal(blocks[0].verified, false);
    assert.deepEqual(column(transactions, "gas_used"), [0x43f24, null, 0x30e20]);
    for (const name of ["status", "cumulative_gas_used", "effective_gas_price", "contract_address", "logs_count"])
      assert.equal(transactions[1][name], null, name);
  });
});
