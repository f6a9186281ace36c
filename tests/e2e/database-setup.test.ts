// How a store in a database is named, created and refused.

import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { SHORT_HEAD_SLOT, startDevnet } from "../../tools/devnet/devnet.ts";
import { createForeignTable, FOREIGN_ROWS, setFormatVersion } from "./support/administration.ts";
import { runChainkeep, runSuccessfully } from "./support/chainkeep.ts";
import { assertRefused, fetchArguments, sync, trySync, within } from "./support/commands.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { syncRpc } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { serveExecution } from "./support/execution/node.ts";
import { expectedTables } from "./support/oracle.ts";
import { assertSameTables } from "./support/rows.ts";
import { assertKeepsSecret, SPECIAL_PASSWORD } from "./support/secrets.ts";
import { startStores } from "./support/store-servers.ts";
import { partsOf, reachedBy, schemaName, storeArguments } from "./support/stores.ts";
import { readColumns, readTable, readTables, select, sourceOf } from "./support/tables.ts";
import { startTestbed } from "./support/testbed.ts";

const [{ devnet, finalizedRange, assertHolds }, { databases }, otherNetwork] = await Promise.all([
  startTestbed({ headSlot: SHORT_HEAD_SLOT }),
  startStores(),
  startDevnet({ network: 1, headSlot: SHORT_HEAD_SLOT }),
]);
after(() => otherNetwork.close());

const migrate = (store: string) => runSuccessfully(["migrate", "--beacon", devnet.url, ...storeArguments(store)]);
const foreignRows = (store: string, table: string) => select(store, `SELECT * FROM ${sourceOf(store, table)}`);

function environmentFor(kind: string, store: string): Record<string, string> {
  if (kind === "postgres") return { DATABASE_URL: partsOf(store).location, CONSENSUS_SCHEMA: schemaName(store) };
  const { hostname, port, username, password } = new URL(store);
  return {
    CLICKHOUSE_HOST: hostname,
    CLICKHOUSE_PORT: port,
    CLICKHOUSE_USER: decodeURIComponent(username),
    CLICKHOUSE_PASSWORD: decodeURIComponent(password),
    CLICKHOUSE_DATABASE: schemaName(store),
  };
}

for (const { kind, newStore } of databases) {
  describe(kind, () => {
    test("migrate makes empty tables, and changes nothing when repeated, before or after a sync", async () => {
      const store = newStore();
      const shape = () => Promise.all([readColumns(store), readTable(store, "store_info")]);
      await migrate(store);
      await assertHolds(store);
      const created = await shape();
      await migrate(store);
      assert.deepEqual(await shape(), created);
      await migrate(await sync(devnet, { store }));
      await assertHolds(store, finalizedRange);
    });

    test("two migrations at once both succeed, and a sync follows", async () => {
      const store = newStore();
      await Promise.all([migrate(store), migrate(store)]);
      await assertHolds(await sync(devnet, { store }), finalizedRange);
    });

    test("only the layer that is indexed is created", async () => {
      assert.deepEqual(await readColumns(await sync(devnet, { store: newStore() }), "execution"), {});
      const chain = await makeChain(CHAIN_IDS.mainnet, [20_000_000, 20_000_004]);
      const store = await syncRpc(await serveExecution(chain), { store: newStore(), "start-block": 20_000_000 });
      await assertHoldsChain(store, chain);
      assert.deepEqual(await readColumns(store, "consensus"), {});
    });

    test("two networks share a server, but not a store", async () => {
      const [ours, theirs] = await Promise.all([
        sync(devnet, { store: newStore() }),
        sync(otherNetwork, { store: newStore() }),
      ]);
      assertRefused(await trySync(otherNetwork, { store: ours }), /holds devnet .*the node is on /);
      await assertHolds(ours, finalizedRange);
      assertSameTables(await readTables(theirs), await expectedTables(otherNetwork));
    });

    test("someone else's table with one of our names is refused, and nothing is created beside it", async () => {
      const store = newStore();
      await createForeignTable(store, "withdrawals");
      assertRefused(await trySync(devnet, { store }), /has a table withdrawals that chainkeep did not create/);
      assert.deepEqual(Object.keys(await readColumns(store)), ["withdrawals"]);
      assert.deepEqual(await foreignRows(store, "withdrawals"), FOREIGN_ROWS);
    });

    test("someone else's table with another name is left alone", async () => {
      const store = newStore();
      await createForeignTable(store, "notes");
      await assertHolds(await sync(devnet, { store }), finalizedRange);
      assert.deepEqual(await foreignRows(store, "notes"), FOREIGN_ROWS);
    });

    test("a store of a newer format is refused by sync and by migrate", async () => {
      const store = await sync(devnet, { store: newStore(), ...within([0, 4]) });
      await setFormatVersion(store, 99);
      assertRefused(await trySync(devnet, { store }), /has format 99.*upgrade chainkeep/);
      assertRefused(await runChainkeep(["migrate", ...storeArguments(store)]), /has format 99.*upgrade chainkeep/);
      await assertHolds(store, [0, 4]);
    });

    test("a wrong password gets one sentence, and reaches no log", async () => {
      const store = reachedBy(newStore(), { password: encodeURIComponent(SPECIAL_PASSWORD) });
      assertRefused(await trySync(devnet, { store }), /refuses .*password/);
      await assertKeepsSecret(devnet, store, SPECIAL_PASSWORD);
    });

    test("the right password reaches no log", () => {
      const store = newStore();
      return assertKeepsSecret(devnet, store, decodeURIComponent(new URL(store).password));
    });

    test("STORAGE_BACKEND and its settings name the store", async () => {
      const store = newStore();
      const env = { STORAGE_BACKEND: kind, ...environmentFor(kind, store) };
      await runSuccessfully(["sync", ...fetchArguments(devnet, {})], { env });
      await assertHolds(store, finalizedRange);
    });
  });
}
