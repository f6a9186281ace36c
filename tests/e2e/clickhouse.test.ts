// What only a store in ClickHouse has: views over monthly parts, and rows that are hidden before they are deleted.

import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { startClickHouse } from "../../tools/databases/clickhouse.ts";
import { askClickHouse } from "../../tools/databases/clickhouse-client.ts";
import { cutShort, type ProxyRequest, type Rule } from "../../tools/devnet/proxy.ts";
import { runChainkeep, runSuccessfully } from "./support/chainkeep.ts";
import { assertRefused, sync, trySync } from "./support/commands.ts";
import { first, when } from "./support/rules.ts";
import { SPECIAL_PASSWORD } from "./support/secrets.ts";
import { proxyTo, serve } from "./support/servers.ts";
import { keep } from "./support/store-servers.ts";
import { newStoreIn, reachedBy, schemaName, storeArguments } from "./support/stores.ts";
import { readColumns, select, sourceOf } from "./support/tables.ts";
import { startTestbed } from "./support/testbed.ts";

const [{ devnet, oracle, finalizedRange, assertHolds }, clickhouse] = await Promise.all([
  startTestbed(),
  keep(startClickHouse()),
]);

const dataOf = (store: string) => `${schemaName(store)}_data`;
const countIn = async (store: string, source: string) =>
  (await select(store, `SELECT count() AS rows FROM ${source}`))[0]?.rows;
const mutationsOf = (store: string) => countIn(store, `system.mutations WHERE database = '${dataOf(store)}'`);

describe("after two syncs that only append", () => {
  const store = newStoreIn(clickhouse);
  before(async () => {
    // The first ends inside a chunk, which the second has to extend.
    await sync(devnet, { store, "chunk-size": 16, "end-slot": 40 });
    await sync(devnet, { store });
  });

  test("no mutation has run", async () => {
    await assertHolds(store, finalizedRange);
    assert.equal(await mutationsOf(store), 0);
  });

  test("every view accepts FINAL, which changes nothing", async () => {
    const tables = Object.keys(await readColumns(store)).filter((table) => table !== "transformer_progress");
    assert.ok(tables.includes("blocks") && tables.includes("checkpoints"));
    for (const source of tables.map((table) => sourceOf(store, table))) {
      assert.equal(await countIn(store, `${source} FINAL`), await countIn(store, source), source);
    }
  });

  test("a row that an error cuts into after a 200 is read again", async () => {
    const readsSlots = ({ body }: ProxyRequest) => /`proposer_index` FROM \S+\.`?slots/.test(String(body));
    const cutting: Rule = async (_, forward) => {
      const rows = String((await forward()).body);
      const error = "\r\n__exception__\r\nabcdefghijklmnop\r\nCode: 209. DB::Exception: Timeout exceeded\n";
      const body = rows.slice(0, rows.indexOf("\n") - 1) + error;
      return cutShort({ status: 200, body: `${body} ` }, body.length);
    };
    const proxy = await proxyTo({ url: `http://${new URL(store).host}` }, when(first(readsSlots), cutting));
    const through = storeArguments(reachedBy(store, { port: new URL(proxy.url).port }));
    await runSuccessfully(["verify", "--end-slot", "4", ...through]);
    assert.equal(proxy.requests.filter(readsSlots).length, 2);
  });

  test("each row is in the partition of its month", async () => {
    const rows = await select(store, `SELECT slot, _partition_id AS month FROM ${dataOf(store)}.slots ORDER BY slot`);
    const expected = oracle.slots.slice(...finalizedRange).map(({ slot, slot_timestamp }) => ({
      slot,
      month: String(slot_timestamp).slice(0, "YYYY-MM".length).replace("-", ""),
    }));
    assert.deepEqual(rows, expected);
  });

  test("the rows of more attempts than one statement can name are deleted once replaced", async () => {
    const slots = `${dataOf(store)}.slots`;
    // As if a follower had made that many commits.
    const copies = `SELECT * REPLACE (attempt - arrayJoin(range(2, 4200)) AS attempt) FROM ${slots} WHERE slot = 1`;
    await askClickHouse(store, `INSERT INTO ${slots} ${copies}`);
    await runSuccessfully(["transform", "reprocess", "--end-slot", "4", ...storeArguments(store)]);
    await assertHolds(store, finalizedRange);
    assert.equal(await countIn(store, slots), finalizedRange[1]);
  });
});

test("a request to derive again what has no replies is met from the node", async () => {
  const flags = { store: newStoreIn(clickhouse), "no-raw": true, "end-slot": 16 } as const;
  const store = await sync(devnet, flags);
  const progress = `${schemaName(store)}.transformer_progress`;
  await askClickHouse(
    store,
    `INSERT INTO ${progress} (raw_table_name, start_slot, end_slot, status) VALUES ('raw_blocks', 0, 15, 'failed')`,
  );
  await sync(devnet, flags);
  assert.deepEqual(await select(store, `SELECT status FROM ${progress} FINAL`), [{ status: "completed" }]);
  assert.equal(await countIn(store, `${schemaName(store)}.changes WHERE kind = 'replaced'`), 1);
});

test("rows that a wider scope has superseded are deleted by the next run", async () => {
  const store = await sync(devnet, { store: newStoreIn(clickhouse), "skip-senders": true });
  await sync(devnet, { store, senders: true });
  await sync(devnet, { store });
  await assertHolds(store, finalizedRange);
  assert.notEqual(await mutationsOf(store), 0);
  for (const table of ["slots", "blocks", "transactions", "raw_blocks"]) {
    assert.equal(
      await countIn(store, `${dataOf(store)}.${table}`),
      await countIn(store, sourceOf(store, table)),
      table,
    );
  }
});

test("the native port is named as the mistake", { skip: !clickhouse.nativePort }, async () => {
  const store = reachedBy(newStoreIn(clickhouse), { port: String(clickhouse.nativePort) });
  assertRefused(await trySync(devnet, { store }), /is ClickHouse's native port.*use its HTTP port/);
});

// Our server has one user and no grants, so a stand-in answers as the documentation says.
test("a password with special characters arrives whole, and missing rights get one sentence without it", async () => {
  const denial = `Code: 497. DB::Exception: reader:${SPECIAL_PASSWORD}: Not enough privileges. (ACCESS_DENIED)\nStack`;
  const server = await serve(() => ({ status: 500, body: denial }));
  const store = `clickhouse://reader:${encodeURIComponent(SPECIAL_PASSWORD)}@${new URL(server.url).host}/consensus`;
  const result = await trySync(devnet, { store });
  assertRefused(result, /reader:\*+: Not enough privileges/);
  assert.deepEqual(
    server.requests.map(({ headers }) => headers.authorization),
    [`Basic ${Buffer.from(`reader:${SPECIAL_PASSWORD}`).toString("base64")}`],
  );
});

for (const busy of [
  { status: 500, body: "Code: 745. DB::Exception: CPU is overloaded. (SERVER_OVERLOADED)" },
  { status: 429, body: "Too many requests" },
]) {
  test(`"${busy.body}" is tried again`, async () => {
    const replies = [busy];
    const server = await serve(() => replies.pop() ?? { status: 200 });
    const store = `clickhouse://${new URL(server.url).host}/consensus`;
    assertRefused(await runChainkeep(["status", "--store", store]), /there is no store/);
  });
}
