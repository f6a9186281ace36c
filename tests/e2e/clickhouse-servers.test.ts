// ClickHouse as others run it: with long queries, old versions, other profiles and replicas. Our server is none of
// those, so a proxy answers as their documentation says.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { startClickHouse } from "../../tools/databases/clickhouse.ts";
import { askClickHouse } from "../../tools/databases/clickhouse-client.ts";
import type { ProxyRequest, Reply, Rule } from "../../tools/devnet/proxy.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import { assertFailed, assertRefused } from "./support/commands.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { syncRpc, trySyncRpc } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { serveExecution } from "./support/execution/node.ts";
import { when } from "./support/rules.ts";
import { proxyTo } from "./support/servers.ts";
import { keep } from "./support/store-servers.ts";
import { newStoreIn, reachedBy, schemaName, storeArguments } from "./support/stores.ts";

/** The blocks that a test derives again. The chain has a few more. */
const BLOCKS = 8;
const [chain, clickhouse] = await Promise.all([makeChain(CHAIN_IDS.unknown, [0, BLOCKS + 2]), keep(startClickHouse())]);

const nameOf = (store: string) => schemaName(store, "execution");
const sync = async (store = newStoreIn(clickhouse), end = BLOCKS) =>
  syncRpc(await serveExecution(chain), { store, "end-block": end });
const reprocess = (store: string) => runSuccessfully(["transform", "reprocess", ...storeArguments(store)]);
/** A sync that has added a block ends with a sweep. */
const sweep = (store: string) => sync(store, BLOCKS + 1);
const sweepAgain = (store: string) => sync(store, BLOCKS + 2);
const assertHolds = (store: string, end: number) => assertHoldsChain(store, chain, { ranges: [[0, end]] });
const storedBlocks = async (store: string) =>
  Number(await askClickHouse(store, `SELECT count() FROM ${nameOf(store)}_data.blocks WHERE block_number < ${BLOCKS}`));

const says = (pattern: RegExp) => (request: ProxyRequest) => pattern.test(String(request.body));
const settingOf = ({ path }: ProxyRequest, name: string) => new URL(path, "http://server").searchParams.get(name);
const answer = (body: string) => (): Reply => ({ status: 200, body });
const refuse = (code: number, words: string) => (): Reply => ({
  status: 500,
  body: `Code: ${code}. DB::Exception: ${words}`,
});

/** The settings of a user's profile, which those of a request override. */
function withProfile(profile: Record<string, string>): Rule {
  return ({ path }, forward) =>
    forward(`/?${new URLSearchParams({ ...profile, ...Object.fromEntries(new URLSearchParams(path.slice(2))) })}`);
}

async function behind(store: string, rule: Rule) {
  const proxy = await proxyTo({ url: `http://${new URL(store).host}` }, rule);
  return { proxied: reachedBy(store, { port: new URL(proxy.url).port }), requests: proxy.requests };
}

/** Starts a query that reads one view, waits, and then counts the rows and the distinct blocks of another. */
async function startStalledQuery(store: string): Promise<() => Promise<string>> {
  const [stalled, released] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  const gate = await proxyTo({ url: "" }, async () => {
    stalled.resolve();
    await released.promise;
    return { status: 200, body: "0\n" };
  });
  const result = askClickHouse(
    store,
    `SELECT count(), uniqExact(block_number) FROM ${nameOf(store)}.blocks WHERE block_number < ${BLOCKS} AND block_number >=
       (SELECT min(block_number) FROM ${nameOf(store)}.raw_blocks) + (SELECT max(n) FROM url('${gate.url}', TSV, 'n UInt8'))`,
    { http_receive_timeout: "600" },
  );
  await Promise.race([stalled.promise, result]);
  return () => {
    released.resolve();
    return result;
  };
}

describe("a query that read the ledger before the blocks were derived again", () => {
  const EACH_ONCE = `${BLOCKS}\t${BLOCKS}\n`;

  test("sees each block once while both versions are stored", async () => {
    const store = await sync();
    const finish = await startStalledQuery(store);
    await reprocess(store);
    assert.equal(await storedBlocks(store), 2 * BLOCKS);
    assert.equal(await finish(), EACH_ONCE);
  });

  test("keeps the old rows from being swept until it ends", async () => {
    const store = await sync();
    const finish = await startStalledQuery(store);
    await reprocess(store);
    await sweep(store);
    assert.equal(await storedBlocks(store), 2 * BLOCKS);
    assert.equal(await finish(), EACH_ONCE);
    await assertHoldsChain(await sweepAgain(store), chain);
    assert.equal(await storedBlocks(store), BLOCKS);
  });

  test("has its rows kept by a writer that may not see other users' queries", async () => {
    const store = await sync();
    const finish = await startStalledQuery(store);
    const { proxied } = await behind(store, when(says(/system\.processes/), refuse(497, "Not enough privileges")));
    await reprocess(proxied);
    await sweep(proxied);
    assert.equal(await storedBlocks(store), 2 * BLOCKS);
    assert.equal(await finish(), EACH_ONCE);
  });

  test("fails, and misses no rows in silence, if a sweep has overlooked it", async () => {
    const store = await sync();
    const finish = await startStalledQuery(store);
    const noQuery = () => answer(`${(Date.now() + 1000) * 1000}\n`)();
    const { proxied } = await behind(store, when(says(/system\.processes/), noQuery));
    await reprocess(proxied);
    await sweep(proxied);
    assert.equal(await storedBlocks(store), BLOCKS);
    await assert.rejects(finish(), /has replaced rows that this query needs: run it again/);
  });
});

test("with the old analyzer a store is made, and a read-only user reads its views while rows are hidden", async () => {
  const store = newStoreIn(clickhouse);
  const { proxied } = await behind(store, withProfile({ allow_experimental_analyzer: "0" }));
  await reprocess(await sync(proxied));
  assert.equal(await storedBlocks(store), 2 * BLOCKS);
  const settings = { allow_experimental_analyzer: "0", readonly: "1" };
  assert.equal(await askClickHouse(store, `SELECT count() FROM ${nameOf(store)}.blocks`, settings), `${BLOCKS}\n`);
});

test("a sweep waits for its deletions on every replica, whatever the profile says", async () => {
  const store = await sync();
  const { proxied, requests } = await behind(store, withProfile({ lightweight_deletes_sync: "0" }));
  await reprocess(proxied);
  await sweep(proxied);
  const waits = requests.filter(says(/^DELETE/)).map((request) => settingOf(request, "lightweight_deletes_sync"));
  assert.deepEqual(new Set(waits), new Set(["2"]));
  await assertHolds(store, BLOCKS + 1);
});

test("with a replica down, a run succeeds and replaced rows stay hidden until a later one deletes them", async () => {
  const store = await sync();
  const down = refuse(341, "Mutation is not finished because some replicas are inactive right now: b. (UNFINISHED)");
  const { proxied, requests } = await behind(store, when(says(/^DELETE/), down));
  await reprocess(proxied);
  await sweep(proxied);
  assert.ok(requests.some(says(/^DELETE/)));
  assert.equal(await storedBlocks(store), 2 * BLOCKS);
  await assertHolds(store, BLOCKS + 1);
  assert.equal(await storedBlocks(await sweepAgain(store)), BLOCKS);
});

test("a replica that lags is synced, and no step of the ledger is written twice", async () => {
  const store = newStoreIn(clickhouse);
  const isSecondToken = (request: ProxyRequest) =>
    /\.[1-9]$/.test(settingOf(request, "insert_deduplication_token") ?? "");
  // It keeps the head that it last gave, until it is synced. A writer that never syncs is let on after its mistake.
  let staleHead: Reply | undefined;
  let forked = false;
  const lagging: Rule = async (request, forward) => {
    forked ||= isSecondToken(request);
    if (says(/^SELECT engine FROM system\.tables/)(request)) return answer("ReplicatedReplacingMergeTree\n")();
    if (says(/^SYSTEM SYNC REPLICA/)(request)) {
      if (says(/`ledger`/)(request)) staleHead = undefined;
      return answer("")();
    }
    if (forked || !says(/argMax\(last_attempt/)(request)) return forward();
    staleHead ??= await forward();
    return staleHead;
  };
  const { proxied, requests } = await behind(store, lagging);
  await reprocess(await sync(proxied));
  assert.equal(forked, false);
  await assertHolds(store, BLOCKS);

  const lastBefore = (end: number, pattern: RegExp) => requests.slice(0, end).findLastIndex(says(pattern));
  const marking = requests.findLastIndex(says(/^SELECT attempt, min/));
  assert.ok(
    lastBefore(marking, /SYNC REPLICA \S+`blocks`/) > lastBefore(marking, /argMax\(last_attempt/),
    "the rows to replace were looked for on a replica that may lack them",
  );
  for (const view of ["blocks", "checkpoints"]) {
    assert.match(
      await askClickHouse(store, `SHOW CREATE ${nameOf(store)}.${view}`),
      /select_sequential_consistency = 1/,
    );
  }
});

test("a profile that turns deduplication off is refused before any row is written", async () => {
  const store = newStoreIn(clickhouse);
  const { proxied } = await behind(store, withProfile({ deduplicate_insert: "disable" }));
  const result = await trySyncRpc(await serveExecution(chain), { store: proxied });
  assertFailed(result, /does not deduplicate inserts.*deduplicate_insert = 'enable'/);
  assert.equal(await storedBlocks(store), 0);
});

test("a server before 24.8 is refused by its version, and nothing is created on it", async () => {
  const store = newStoreIn(clickhouse);
  const { proxied } = await behind(store, when(says(/^SELECT version\(\)/), answer("24.3.18.7\n")));
  const result = await trySyncRpc(await serveExecution(chain), { store: proxied });
  assertRefused(result, /is ClickHouse 24\.3\.18\.7, and chainkeep needs 24\.8 or later/);
  assert.equal(await askClickHouse(store, `EXISTS DATABASE ${nameOf(store)}`), "0\n");
});
