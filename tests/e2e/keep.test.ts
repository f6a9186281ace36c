// What `--keep` and `prune` do to the room that each store takes, and to its readers.

import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { askClickHouse } from "../../tools/databases/clickhouse-client.ts";
import type { ProxyRequest, Rule } from "../../tools/devnet/proxy.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import type { Range } from "./support/commands.ts";
import { assertCoverageFitsChunks } from "./support/coverage.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { syncRpc, withinBlocks } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { asksForWholeBlock, headerOf, NULL, serveExecution } from "./support/execution/node.ts";
import { EXECUTION } from "./support/follow-layers.ts";
import { follow } from "./support/follow-process.ts";
import { eventually } from "./support/follow-waiting.ts";
import { psql } from "./support/postgres.ts";
import { when } from "./support/rules.ts";
import { proxyTo } from "./support/servers.ts";
import { FULL_SIZE, SIDE_BY_SIDE, startStores } from "./support/store-servers.ts";
import { newStoreIn, reachedBy, type StoreKind, schemaName, storeArguments } from "./support/stores.ts";
import { readExecutionTables } from "./support/tables.ts";

/** The chain has a block each second. */
const KEPT = 120;
const STEP = 60;
const LAST = KEPT + (FULL_SIZE ? 16 : 2) * STEP;
/** A partition of PostgreSQL has at least 20 chunks. The others need no such small ones, and each costs a commit. */
const CHUNK_SIZES = { parquet: 20, postgres: STEP / 20, clickhouse: STEP };

const [chain, { stores, clickhouse }] = await Promise.all([makeChain(CHAIN_IDS.unknown, [0, LAST + 1]), startStores()]);
const nameOf = (store: string) => schemaName(store, "execution");

/** Hidden files and rows count too. Logs that gain a file or a part with each commit do not, as merges decide their size. */
const BYTES_OF: Record<StoreKind, (store: string) => Promise<number>> = {
  async parquet(store) {
    const paths = readdirSync(store, { recursive: true, encoding: "utf8" }).filter((path) => !path.includes("changes"));
    const entries = paths.map((path) => statSync(join(store, path)));
    const sizes = new Map(entries.filter((entry) => entry.isFile()).map(({ ino, size }) => [ino, size]));
    return [...sizes.values()].reduce((sum, size) => sum + size, 0);
  },
  postgres: (store) =>
    psql(
      store,
      `SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relnamespace = '${nameOf(store)}'::regnamespace AND relkind = 'r'`,
    ).then(Number),
  clickhouse: (store) =>
    askClickHouse(
      store,
      `SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = '${nameOf(store)}_data'
       AND table NOT IN ('ledger', 'leases')`,
    ).then(Number),
};

async function serveUpTo(head: () => number) {
  return serveExecution(chain, {
    answer(call) {
      if (!["latest", "finalized"].includes(String(call.params[0]))) return (call.block ?? 0) > head() && NULL;
      const newest = chain.blocks[head()];
      return { result: asksForWholeBlock(call) ? newest.block : headerOf(newest) };
    },
  });
}

describe("a follower with --keep", SIDE_BY_SIDE, () => {
  for (const { kind, newStore } of stores) {
    test(`holds a level size in ${kind} while the chain grows`, async (context) => {
      let head = KEPT;
      const { url } = await serveUpTo(() => head);
      const flags = {
        store: newStore(),
        keep: `${KEPT / 60}m`,
        "start-block": 0,
        "chunk-size": CHUNK_SIZES[kind],
        "poll-ms": 300,
      };
      const { store, log } = follow({ layer: EXECUTION, url }, flags);
      const sizes: number[] = [];
      for (;;) {
        // The log is far cheaper to watch than the store.
        if (head > KEPT) await eventually(() => assert.match(log(), new RegExp(`dropped .* to ${head - KEPT - 1}\\b`)));
        await eventually(async () => {
          const [blocks] = (await readExecutionTables(store, ["checkpoints"])).checkpoints;
          assert.deepEqual([blocks.start_block, blocks.next_block], [head - KEPT, head + 1]);
        });
        // The room comes back just after the commit. Without --keep it would have grown by half in the first step.
        await eventually(async () => {
          const size = await BYTES_OF[kind](store);
          assert.ok(size < 1.4 * (sizes[0] ?? size), `${size} bytes at block ${head}, after ${sizes}`);
          sizes.push(size);
        });
        if (head === LAST) break;
        head += STEP;
      }
      context.diagnostic(`${kind}: ${sizes.map((size) => Math.round(size / 1000)).join(", ")} KB`);
      await eventually(async () => {
        await assertHoldsChain(store, chain, { ranges: [[LAST - KEPT, LAST + 1]] });
        await assertCoverageFitsChunks(EXECUTION, store);
      });
    });
  }
});

describe("a prune in ClickHouse", () => {
  const says = (pattern: RegExp) => (request: ProxyRequest) => pattern.test(String(request.body));
  const sync = async (store: string, range: Range) =>
    syncRpc(await serveExecution(chain), { store, "chunk-size": 3, ...withinBlocks(range) });
  const prune = (store: string, before: number, ...more: string[]) =>
    runSuccessfully(["prune", "--before-block", String(before), "--yes", ...more, ...storeArguments(store)]);
  const rawRowsOnDisk = async (store: string) =>
    Number(await askClickHouse(store, `SELECT count() FROM ${nameOf(store)}_data.raw_blocks`));

  async function behind(store: string, rule: Rule) {
    const proxy = await proxyTo({ url: `http://${new URL(store).host}` }, rule);
    return reachedBy(store, { port: new URL(proxy.url).port });
  }

  test("hides what older queries may need, shows what is fetched meanwhile, and the next start frees the rest", async () => {
    const store = await sync(newStoreIn(clickhouse), [0, 15]);
    const longQuery = when(says(/system\.processes/), () => ({ status: 200, body: "1\n" }));
    const proxied = await behind(store, longQuery);
    await prune(proxied, 12, "--raw-only");
    await assertCoverageFitsChunks(EXECUTION, store);
    const { raw_blocks, blocks } = await readExecutionTables(store, ["raw_blocks", "blocks"]);
    assert.deepEqual([raw_blocks.length, blocks.length], [3, 15]);

    await prune(proxied, 12);
    await sync(proxied, [3, 6]);
    const assertHolds = async () => {
      await assertHoldsChain(store, chain, {
        ranges: [
          [3, 6],
          [12, 15],
        ],
      });
      await assertCoverageFitsChunks(EXECUTION, store);
    };
    await assertHolds();
    assert.equal(await rawRowsOnDisk(store), 18);

    await runSuccessfully(["migrate", ...storeArguments(store)]);
    await assertHolds();
    assert.equal(await rawRowsOnDisk(store), 6);
  });

  test("drops whole parts, and loses no rows that were on their way below the floor", async () => {
    const store = await sync(newStoreIn(clickhouse), [6, 9]);
    const table = `${nameOf(store)}_data.raw_blocks`;
    await askClickHouse(store, `ALTER TABLE ${table} MODIFY SETTING max_bytes_to_merge_at_max_space_in_pool = 1`);
    await sync(store, [9, 12]);
    let pruning: Promise<unknown> | undefined;
    const proxied = await behind(store, async ({ path }, forward) => {
      const reply = await forward();
      if (/INSERT.*_data.*raw_blocks/.test(path)) pruning ??= prune(store, 9);
      await pruning;
      return reply;
    });
    await sync(proxied, [0, 3]);
    await assertHoldsChain(store, chain, {
      ranges: [
        [0, 3],
        [9, 12],
      ],
    });
    const withMasked = await askClickHouse(store, `SELECT count() FROM ${table}`, { apply_deleted_mask: "0" });
    assert.equal(withMasked, "6\n");
  });
});
