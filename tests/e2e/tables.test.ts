// Every table that comes from blocks holds exactly what Lodestar and viem say that it should.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { startDevnet } from "../../tools/devnet/devnet.ts";
import { sync, WIRES } from "./support/commands.ts";
import { expectedTables, type Tables } from "./support/oracle.ts";
import { assertSameRows, BLOCK_TABLES } from "./support/rows.ts";
import { readTable, readTables } from "./support/tables.ts";

const devnet = await startDevnet();
after(() => devnet.close());

const expected = await expectedTables(devnet);

for (const wire of WIRES) {
  describe(`sync --wire ${wire}`, () => {
    let actual: Tables;
    before(async () => {
      actual = await readTables(await sync(devnet, { wire }));
    });

    for (const table of BLOCK_TABLES) {
      test(`fills ${table}`, () => assertSameRows(actual[table], expected[table], table));
    }
  });
}

test("sync --skip-senders leaves from_address NULL and the other columns as they are", async () => {
  assert.ok(expected.transactions.some((row) => row.from_address !== null));
  const withoutSenders = expected.transactions.map((row) => ({ ...row, from_address: null }));
  const store = await sync(devnet, { "skip-senders": true });
  assertSameRows(await readTable(store, "transactions"), withoutSenders, "transactions");
});
