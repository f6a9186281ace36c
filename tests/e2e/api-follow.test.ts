// The API of `sync --follow --serve`, on each store at once, while the joined devnet grows and reorganizes.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { blockNumberAt } from "../../tools/devnet/json-rpc.ts";
import { type Api, type Json, pagesOf, rowsOf, withQuery } from "./support/api/client.ts";
import { START_BLOCK, START_SLOT, startFollowers } from "./support/api/followers.ts";
import { asOracleRows, pathOf } from "./support/api/forms.ts";
import { expectedExecutionTables } from "./support/execution/oracle.ts";
import { eventually } from "./support/follow-waiting.ts";
import { expectedTables } from "./support/oracle.ts";
import { assertSameRows, hex } from "./support/rows.ts";

const [BEACON_BLOCKS, BLOCKS, LOGS] = [pathOf("consensus.blocks"), pathOf("execution.blocks"), "/v1/execution/logs"];

const { devnet, rpc, followers, headBlock, onEach, untilCaughtUp } = await startFollowers();
const [parquet] = followers;

test("pages in either order neither skip nor repeat while blocks arrive between them", async () => {
  await untilCaughtUp();
  const oracle = async () => ({
    "execution.logs": (await expectedExecutionTables(String(devnet.rpc), { startBlock: START_BLOCK, upTo: "head" }))
      .logs,
    "consensus.attestations": (await expectedTables(devnet, { startSlot: START_SLOT, endSlot: devnet.headSlot + 1 }))
      .attestations,
  });
  const before = await oracle();
  const walks = followers.flatMap(({ kind, api, serves }) =>
    (["execution.logs", "consensus.attestations"] as const)
      .filter(serves)
      .flatMap((table) => ["asc", "desc"].map((order) => ({ kind, api, table, order, pages: [] as Json[] }))),
  );
  const step = ({ api, table, order, pages }: (typeof walks)[number]) =>
    api.get(pathOf(table), { order, limit: Math.ceil(before[table].length / 5), cursor: pages.at(-1)?.next_cursor });
  for (let round = 0, left = walks; left.length > 0; round++) {
    await Promise.all(left.map(async (walk) => walk.pages.push(await step(walk))));
    left = left.filter(({ pages }) => pages.at(-1).next_cursor);
    if (round >= 2) continue;
    await devnet.addSlot();
    await untilCaughtUp();
  }

  const after = await oracle();
  for (const { kind, table, order, pages } of walks) {
    assert.ok(after[table].length > before[table].length);
    const expected = order === "asc" ? after[table] : before[table].toReversed();
    assertSameRows(asOracleRows(table, rowsOf(pages)), expected, `${kind}, ${order}: ${table}`);
  }
});

test("a reply is finalized up to the node's finalized block, and not beyond", async () => {
  await untilCaughtUp();
  for (const [single, list, last] of [
    ["/v1/consensus/slots", BEACON_BLOCKS, devnet.finalizedSlot],
    ["/v1/execution/blocks", LOGS, await blockNumberAt(rpc, "finalized")],
  ] as const) {
    await onEach(list, async (api) => {
      await eventually(async () => assert.equal((await api.get(`${single}/${last}`)).finalized, true));
      assert.equal((await api.get(`${single}/${last + 1}`)).finalized, false);
      assert.equal((await api.get(list, { start: last, end: last + 1 })).finalized, true);
      assert.equal((await api.get(list, { start: last, end: last + 2 })).finalized, false);
    });
  }
});

test("a cursor past blocks that a reorg replaced gets 409 and where to resume; one short of them goes on", async () => {
  await untilCaughtUp();
  const orphan = await headBlock();
  const lists = [
    { path: pathOf("consensus.slots"), column: "slot", fork: (devnet.blocks.at(-4)?.slot ?? 0) + 1 },
    { path: BLOCKS, column: "block_number", fork: Number(orphan.number) - 2 },
  ];
  const begun = await Promise.all(
    lists.map(({ path, fork }) =>
      onEach(path, async (api) => {
        const begin = async (query: Json) => ({ ...query, cursor: (await api.get(path, query)).next_cursor });
        return {
          short: await begin({ start: fork - 2, limit: 2 }),
          past: await begin({ start: fork - 2, limit: 3 }),
          falling: await begin({ order: "desc", limit: 1 }),
        };
      }),
    ),
  );
  await devnet.reorg({ depth: 3, length: 4 });
  await untilCaughtUp();

  for (const [list, { path, column, fork }] of lists.entries()) {
    await onEach(path, async (api, index) => {
      const { short, past, falling } = begun[list][index];
      assert.equal((await api.refusal(withQuery(path, past), 409, "reorged")).start, fork, path);
      await api.refusal(withQuery(path, falling), 409, "reorged");
      const rest = rowsOf(await pagesOf(api, path, short));
      assert.equal(rest[0][column], fork);
      assert.deepEqual(rest, (await api.get(path, { start: fork })).data);
    });
  }
  await onEach(BLOCKS, (api) => api.refusal(`/v1/execution/blocks/${orphan.hash}`, 404, "not_found"));
});

test("replies during reorgs and merges of files never fail, and each is of one chain", async () => {
  /** By block hash, orphans too. */
  const transactionsOf = new Map<string, string[]>();
  const payloadOf = new Map<string, string>();
  async function noteChain(): Promise<void> {
    for (let block = await headBlock(); Number(block.number) >= START_BLOCK && !transactionsOf.has(block.hash); ) {
      transactionsOf.set(
        block.hash,
        block.transactions.map(({ hash }) => hash),
      );
      block = await rpc("eth_getBlockByHash", block.parentHash, true);
    }
    for (const { root, signed } of devnet.blocks.filter(({ slot }) => slot >= START_SLOT))
      payloadOf.set(hex(root), hex((signed.message.body as Json).executionPayload.blockHash));
  }
  const hashesOf = (rows: Json[]) => rows.map((row) => row.transaction_hash);
  const assertLinked = (rows: Json[], own: string, parent: string) =>
    assert.deepEqual(
      rows.slice(1).map((row) => row[parent]),
      rows.slice(0, -1).map((row) => row[own]),
    );
  const checks: Record<string, (data: Json) => void> = {
    [`${BEACON_BLOCKS}?limit=1000`]: (rows) => assertLinked(rows, "block_root", "parent_root"),
    [`${BLOCKS}?limit=1000`]: (rows) => assertLinked(rows, "block_hash", "parent_hash"),
    "/v1/execution/blocks/latest": ({ block_hash, transactions }) =>
      assert.deepEqual(hashesOf(transactions), transactionsOf.get(block_hash)),
    "/v1/consensus/slots/latest": ({ block_root, block, execution_payloads, transactions }) => {
      if (!block_root) return assert.deepEqual([block, execution_payloads], [null, []]);
      const payload = payloadOf.get(block_root) ?? "";
      assert.deepEqual([block.block_root, execution_payloads[0].block_hash], [block_root, payload]);
      assert.deepEqual(hashesOf(transactions), transactionsOf.get(payload));
    },
  };

  await untilCaughtUp();
  await noteChain();
  const answer = async (api: Api, path: string) => JSON.stringify((await api.get(path)).data);
  const paths = Object.keys(checks);
  const first = await Promise.all(paths.map((path) => onEach(path, (api) => answer(api, path))));
  let isMoving = true;
  const reading = paths.map((path, pathIndex) =>
    onEach(path, async (api, index) => {
      const distinct = new Set([first[pathIndex][index]]);
      while (isMoving) {
        const started = performance.now();
        distinct.add(await answer(api, path));
        // Half of the time is left to the writers.
        await sleep(Math.max(10, performance.now() - started));
      }
      return distinct.add(await answer(api, path));
    }).finally(() => {
      isMoving = false;
    }),
  );
  const replies = Promise.all(reading);
  replies.catch(() => {});

  const firstSlot = devnet.headSlot + 1;
  const hasMerged = () =>
    readdirSync(join(parquet.store, "consensus/blocks"))
      .map((name) => name.split("-").map((part) => Number.parseInt(part, 10)))
      .some(([first, last]) => last >= firstSlot && last - first >= 8);
  try {
    for (let round = 0; isMoving && (round < 6 || !hasMerged()); round++) {
      assert.ok(round < 40, "no files were merged");
      for (const move of [() => devnet.addSlots(4), () => devnet.reorg({ depth: 1 + (round % 3), length: 2 })]) {
        await move();
        await noteChain();
        // ClickHouse is soon let fall behind, as its commits are slow.
        await untilCaughtUp(round < 2 ? followers : followers.slice(0, 2));
      }
    }
  } finally {
    isMoving = false;
  }

  const seen = await replies;
  for (const [index, [path, check]] of Object.entries(checks).entries()) {
    for (const distinct of seen[index]) {
      assert.ok(distinct.size > 1, `${path} was not seen to change`);
      for (const data of distinct) check(JSON.parse(data));
    }
  }
  await onEach(BLOCKS, async (api) => assert.ok((await api.get(pathOf("execution.reorgs"))).data.length > 1));
});
