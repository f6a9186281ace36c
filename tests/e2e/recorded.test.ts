// Real mainnet blocks, where their recordings lie beside the checkout.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { keccak256, recoverTransactionAddress, type TransactionSerialized } from "viem";
import { type Range, slotsIn, sync, WIRES, within } from "./support/commands.ts";
import { query, tableSource } from "./support/duckdb.ts";
import { answerFrom, HAS_RECORDINGS, type RecordedBlock, recordedBlocks } from "./support/recorded-node.ts";
import { assertSameRows, type Row } from "./support/rows.ts";
import { serve } from "./support/servers.ts";

const RUNS: { fork: string; range: Range; missed: number[] }[] = [
  { fork: "Phase0", range: [2000, 2035], missed: [2005, 2006, 2033] },
  { fork: "Electra", range: [12_902_351, 12_902_370], missed: [] },
];

function transactionsByViem({ slot, json }: RecordedBlock): Promise<Row>[] {
  const { execution_payload } = JSON.parse(String(json)).data.message.body;
  return (execution_payload?.transactions ?? []).map(async (serializedTransaction: TransactionSerialized) => ({
    slot,
    transaction_hash: keccak256(serializedTransaction),
    from_address: (await recoverTransactionAddress({ serializedTransaction })).toLowerCase(),
  }));
}

describe("recorded mainnet blocks", { skip: !HAS_RECORDINGS && "there is no ../shared/chain-data" }, () => {
  for (const { fork, range, missed } of RUNS) {
    test(`of ${fork} give the listed roots, and viem's transaction hashes and senders, from both wires`, async () => {
      const blocks = recordedBlocks(range);
      const node = await serve(answerFrom(blocks));
      const slots = slotsIn(range).map((slot) => ({
        slot,
        status: missed.includes(slot) ? "missed" : "proposed",
        block_root: blocks.find((block) => block.slot === slot)?.root ?? null,
      }));
      const transactions = await Promise.all(blocks.flatMap(transactionsByViem));
      assert.equal(transactions.length > 0, fork !== "Phase0");

      for (const wire of WIRES) {
        const store = await sync(node, { ...within(range), wire });
        const select = (columns: string, table: string, order: string) =>
          query(`SELECT ${columns} FROM ${tableSource(store, table)} ORDER BY ${order}`);
        assert.deepEqual(await select("DISTINCT encoding", "raw_blocks", "encoding"), [{ encoding: wire }]);
        assertSameRows(await select("slot, status, block_root", "slots", "slot"), slots, `${wire} slots`);
        const stored = await select("slot, transaction_hash, from_address", "transactions", "slot, transaction_index");
        assertSameRows(stored, transactions, `${wire} transactions`);
      }
    });
  }
});
