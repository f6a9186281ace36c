// One schema: the same commands leave the oracles' rows, in the documented types, in all three stores.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { maxUint64, maxUint256 } from "viem";
import { startDevnet } from "../../tools/devnet/devnet.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import { slotsWritten } from "./support/changes.ts";
import { load, slotsIn, sync } from "./support/commands.ts";
import { syncChain } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain, retold } from "./support/execution/made-up-chain.ts";
import { expectedExecutionTables } from "./support/execution/oracle.ts";
import { assertFeesOfReceipts } from "./support/execution/rollup-fees.ts";
import { expectedTables } from "./support/oracle.ts";
import { assertSameTables, hex, type Row, withoutCircumstances } from "./support/rows.ts";
import { documented, typeIn } from "./support/schema-page.ts";
import { startStores } from "./support/store-servers.ts";
import { SCHEMAS, type Schema, storeArguments } from "./support/stores.ts";
import { readColumns, readExecutionTables, readLayer, readTable, readTables } from "./support/tables.ts";

const [devnet, { stores }] = await Promise.all([startDevnet({ joined: true }), startStores()]);
after(() => devnet.close());
const bothLayers = { rpc: devnet.rpc };
const consensus = await expectedTables(devnet);
const execution = await expectedExecutionTables(devnet.rpc);

const reference = await sync(devnet, bothLayers);
const tableNames = {
  consensus: Object.keys(await readColumns(reference, "consensus")).sort(),
  execution: Object.keys(await readColumns(reference, "execution")).sort(),
};

const readWhole = (store: string, schema: Schema) => readLayer(store, schema, tableNames[schema]);

/** All but `changes`, whose entries depend on the order of the commits. */
async function readContent(store: string, schema: Schema): Promise<Record<string, Row[]>> {
  const { changes: _, ...tables } = await readWhole(store, schema);
  return withoutCircumstances(tables);
}

async function assertOraclesRows(store: string): Promise<void> {
  assertSameTables(await readTables(store), consensus);
  assertSameTables(await readExecutionTables(store), execution);
}

/** A rollup that chainkeep does not know, from a node that leaves out fields by which rows are looked up. */
const oddRollup = retold(await makeChain(CHAIN_IDS.unknown, [0, 2]), ({ block, receipts }) => {
  Object.assign(block, { miner: undefined });
  Object.assign(block.transactions[0], { from: undefined, value: undefined, input: undefined });
  Object.assign(receipts[0].logs[0], { address: undefined });
  for (const receipt of receipts) Object.assign(receipt, { l1Fee: "0x1234", l1FeeScalar: "1.5", l1GasUsed: "0x9" });
});
const readOddRollup = (store: string) => readExecutionTables(store, ["blocks", "transactions", "logs", "rollup_fees"]);
const oddReference = await readOddRollup(await syncChain(oddRollup));

for (const { kind, newStore } of stores) {
  test(`${kind} holds a rollup's fees, and NULL for what its node leaves out`, async () => {
    const store = await syncChain(oddRollup, { store: newStore() });
    const tables = await readOddRollup(store);
    assertFeesOfReceipts(tables.rollup_fees, oddRollup.blocks);
    assert.deepEqual([tables.transactions[0].from_address, tables.logs[0].address], [null, null]);
    assertSameTables(tables, oddReference);
    await runSuccessfully(["verify", ...storeArguments(store)]);
  });

  describe(`${kind}, after a sync of the joined devnet,`, () => {
    const store = newStore();
    before(() => sync(devnet, { ...bothLayers, store }));

    test("holds the oracles' rows", () => assertOraclesRows(store));

    test("has the raw, network and state tables of any other store", async () => {
      for (const schema of SCHEMAS) {
        assertSameTables(await readContent(store, schema), await readContent(reference, schema));
      }
    });

    test("has the columns and types of the schema page", async () => {
      for (const schema of SCHEMAS) {
        const found = await readColumns(store, schema);
        for (const table of tableNames[schema]) {
          const expected = documented(schema, table).columns.map((column) => [
            column.name,
            typeIn(kind, schema, table, column),
          ]);
          assert.deepEqual({ [table]: found[table] }, { [table]: expected });
        }
      }
    });

    test("keeps 2^64-1, 2^256-1 and graffiti with a NUL", async () => {
      const { blocks, withdrawal_requests } = await readTables(store, ["blocks", "withdrawal_requests"]);
      const { token_transfers } = await readExecutionTables(store, ["token_transfers"]);
      assert.ok(withdrawal_requests.some(({ amount }) => amount === maxUint64));
      assert.ok(token_transfers.some(({ amount }) => amount === String(maxUint256)));
      const withNul = blocks.find(({ graffiti }) => String(graffiti).startsWith(hex(Buffer.from("before\0after"))));
      assert.equal(withNul?.graffiti_text, "beforeafter");
    });

    test("is not changed by the same sync again", async () => {
      const readBoth = () => Promise.all(SCHEMAS.map((schema) => readWhole(store, schema)));
      const earlier = await readBoth();
      await sync(devnet, { ...bothLayers, store });
      assert.deepEqual(await readBoth(), earlier);
    });
  });

  test(`${kind}: load derives nothing, and transform then gives the oracles' rows`, async () => {
    const store = await load(devnet, { ...bothLayers, store: newStore() });
    for (const schema of SCHEMAS) assert.deepEqual(await readLayer(store, schema, ["blocks"]), { blocks: [] });
    await runSuccessfully(["transform", "batch", ...storeArguments(store)]);
    await assertOraclesRows(store);
  });

  test(`${kind}: widening the scope replaces the rows once`, async () => {
    const store = await sync(devnet, { store: newStore(), "skip-senders": true, "no-raw": true });
    assert.deepEqual(new Set((await readTable(store, "transactions")).map((row) => row.from_address)), new Set([null]));
    await sync(devnet, { store, raw: true, senders: true });
    await sync(devnet, { store });
    assertSameTables(await readTables(store), consensus);
    assert.equal((await readTable(store, "raw_blocks")).length, consensus.blocks.length);
    assert.deepEqual(
      await slotsWritten(store),
      slotsIn([0, devnet.finalizedSlot + 1]).flatMap((slot) => [slot, slot]),
    );
  });
}
