// What only a store in PostgreSQL has: roles, notifications, partitions and indexes.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { startPostgres } from "../../tools/databases/postgres.ts";
import { SHORT_HEAD_SLOT } from "../../tools/devnet/devnet.ts";
import { runChainkeep, startChainkeep } from "./support/chainkeep.ts";
import { assertRefused, sync, trySync } from "./support/commands.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { rpcArguments, syncRpc } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { serveExecution } from "./support/execution/node.ts";
import { eventually } from "./support/follow-waiting.ts";
import { psql } from "./support/postgres.ts";
import { EXECUTION_TABLES } from "./support/rows.ts";
import { documented } from "./support/schema-page.ts";
import { assertKeepsSecret, SPECIAL_PASSWORD } from "./support/secrets.ts";
import { keep } from "./support/store-servers.ts";
import { newStoreIn, reachedBy, schemaName } from "./support/stores.ts";
import { readColumns, readTable, select, sourceOf } from "./support/tables.ts";
import { startTestbed } from "./support/testbed.ts";

const [{ devnet, finalizedRange, assertHolds }, postgres] = await Promise.all([
  startTestbed({ headSlot: SHORT_HEAD_SLOT }),
  keep(startPostgres()),
]);

/** Gives the store as a new role with no rights reaches it. The role has the name of the store's schema. */
async function asNewRole(store: string): Promise<string> {
  await psql(store, `CREATE ROLE ${schemaName(store)} LOGIN PASSWORD $$${SPECIAL_PASSWORD}$$`);
  return reachedBy(store, { username: schemaName(store), password: encodeURIComponent(SPECIAL_PASSWORD) });
}

/** Gives the columns of each index of a relation in the execution layer. */
async function indexesIn(store: string): Promise<(relation: string) => unknown[]> {
  const indexes = await select(
    store,
    `SELECT tablename, substring(indexdef FROM '\\((.*?)\\)') AS columns FROM pg_indexes
     WHERE schemaname = '${schemaName(store, "execution")}'`,
  );
  return (relation) => indexes.flatMap((row) => (row.tablename === relation ? [row.columns] : [])).sort();
}

/** Each table has the documented key, and each that made-up blocks fill has these partitions, with all indexes. */
async function assertIndexed(store: string, ...partitions: number[]): Promise<void> {
  const indexesOf = await indexesIn(store);
  for (const table of EXECUTION_TABLES) {
    const { key, indexed } = documented("execution", table);
    assert.deepEqual(indexesOf(table), [key.join(", ")], table);
    if (!["blocks", "transactions", "withdrawals", "logs", "token_transfers"].includes(table)) continue;
    const expected = [key.join(", "), ...indexed.map((column) => `${column}, block_number`)].sort();
    for (const first of partitions) assert.deepEqual(indexesOf(`${table}_p${first}`), expected, `${table}_p${first}`);
  }
}

test("a role with no right to create the schema gets one sentence, without its password", async () => {
  const store = newStoreIn(postgres);
  const restricted = await asNewRole(store);
  assertRefused(await trySync(devnet, { store: restricted }), /permission denied for database postgres/);
  await assertKeepsSecret(devnet, restricted, SPECIAL_PASSWORD);
  assert.deepEqual(await readColumns(store), {});
});

test("a role that may only read gets one sentence", async () => {
  const store = await sync(devnet, { store: newStoreIn(postgres), "end-slot": 4 });
  const restricted = await asNewRole(store);
  await psql(store, `GRANT pg_read_all_data TO ${schemaName(store)}`);
  assertRefused(await trySync(devnet, { store: restricted, "log-level": "warning" }), /permission denied for table/);
  await assertHolds(store, [0, 4]);
});

test("a role that owns only its schema can sync, with special characters in its password", async () => {
  const store = newStoreIn(postgres);
  const restricted = await asNewRole(store);
  await psql(store, `CREATE SCHEMA AUTHORIZATION ${schemaName(store)}`);
  await sync(devnet, { store: restricted });
  await assertHolds(store, finalizedRange);
});

test("PGCONNECT_TIMEOUT reaches libpq", async () => {
  const env = { PGCONNECT_TIMEOUT: "soon" };
  assertRefused(await runChainkeep(["status", "--store", postgres.url], { env }), /"soon".*connect_timeout/);
});

test("a listener on chainkeep_changes is told each row of changes, in order", async (context) => {
  const listener = spawn("psql", ["--no-psqlrc", postgres.url], { env: { ...process.env, PGTZ: "UTC" } });
  context.after(() => listener.kill());
  listener.stdin.write("LISTEN chainkeep_changes;\n");
  await once(listener.stdout, "readable");
  const store = await sync(devnet, { store: newStoreIn(postgres), "chunk-size": 4 });
  // psql prints notifications after its next command.
  listener.stdin.end("SELECT;\n");

  const payloads = [...(await text(listener.stdout)).matchAll(/with payload "(.*)" received/g)];
  const told = payloads.map(([, json = ""]) => JSON.parse(json));
  const changes = await readTable(store, "changes");
  assert.ok(changes.length > 1);
  assert.deepEqual(
    told.map((change) => ({ ...change, changed_at: Date.parse(change.changed_at) })),
    changes.map((row) => ({ ...row, changed_at: Date.parse(String(row.changed_at)), schema: schemaName(store) })),
  );
});

test("blocks either side of a bound go into two partitions, each with the documented key and indexes", async () => {
  const chain = await makeChain(CHAIN_IDS.mainnet, [19_999_997, 20_000_003]);
  const store = await syncRpc(await serveExecution(chain), { store: newStoreIn(postgres), "start-block": 19_999_997 });
  await assertHoldsChain(store, chain);

  const partitions = await select(
    store,
    `SELECT relname, count(*) FROM ${sourceOf(store, "blocks", "execution")} b JOIN pg_class c ON c.oid = b.tableoid
     GROUP BY 1 ORDER BY 1`,
  );
  assert.deepEqual(partitions, [
    { relname: "blocks_p19998000", count: 3 },
    { relname: "blocks_p20000000", count: 3 },
  ]);

  await assertIndexed(store, 19_998_000, 20_000_000);
});

test("a backfill that is killed before it has built its indexes gets them from the same command", async (context) => {
  const [start, end] = [20_000_000, 20_001_000];
  const chain = await makeChain(CHAIN_IDS.mainnet, [start, end], (number) => (number === start ? {} : { entries: [] }));
  const node = await serveExecution(chain);
  const store = newStoreIn(postgres);
  const flags = { store, "start-block": start };
  const schema = schemaName(store, "execution");

  // A build waits for a prune, which this session stands in for.
  const pruner = spawn("psql", ["--no-psqlrc", postgres.url]);
  context.after(() => pruner.kill());
  pruner.stdin.write(`SELECT pg_advisory_lock(hashtextextended('chainkeep ${schema} pruning', 0));\n`);
  await once(pruner.stdout, "readable");
  const run = startChainkeep(["sync", ...rpcArguments(node, flags)]);
  context.after(() => run.child.kill("SIGKILL"));
  await eventually(async () => assert.equal(await psql(store, `SELECT count(*) FROM ${schema}.blocks`), "1000\n"));
  run.child.kill("SIGKILL");
  assert.equal((await run.finished).signal, "SIGKILL");
  assert.deepEqual((await indexesIn(store))(`blocks_p${start}`), ["block_number"]);
  pruner.stdin.end();

  await syncRpc(node, flags);
  await assertIndexed(store, start);
});
