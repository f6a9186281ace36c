// When the files of a Parquet store are merged, and which are never touched again.

import assert from "node:assert/strict";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { runSuccessfully } from "./support/chainkeep.ts";
import { type Range, slotsIn } from "./support/commands.ts";
import { query } from "./support/duckdb.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { rpcArguments, syncRpc, withinBlocks } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { addBlock, type MovingNode, serveMoving } from "./support/execution/moving-node.ts";
import { startAnvilChain } from "./support/follow-chains.ts";
import { gatewayTo } from "./support/follow-gateway.ts";
import { endingAt, follow, startingAt } from "./support/follow-process.ts";
import { assertReaches, untilFileEndsAt } from "./support/follow-store.ts";
import { eventually } from "./support/follow-waiting.ts";
import { column } from "./support/rows.ts";
import { when } from "./support/rules.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { proxyTo } from "./support/servers.ts";
import { fingerprint, rangesOfFiles } from "./support/store-files.ts";
import { readExecutionTables } from "./support/tables.ts";
import { untilUnlocked } from "./support/writers-lock.ts";

const chain = await makeChain(CHAIN_IDS.unknown, [0, 48]);

/** Each block of the chain has rows in these. */
const TABLES = ["raw_blocks", "blocks", "transactions", "logs", "token_transfers", "withdrawals"];

const rangesIn = (store: string, table: string) => [...rangesOfFiles(store, table, "execution").values()];

async function addBlocks(node: MovingNode, store: string, count: number): Promise<void> {
  for (let added = 0; added < count; added++) await addBlock(node, store);
}

/** Waits until each table has a file that holds several blocks from `start` on. */
function untilMergedFrom(store: string, start: number): Promise<void> {
  return eventually(() => {
    for (const table of TABLES) {
      const ranges = rangesIn(store, table);
      assert.ok(
        ranges.some(([first, end]) => end - Math.max(first, start) > 1),
        `${table} has ${ranges.join(" ")}`,
      );
    }
  });
}

describe("a backfill merges its files, and a follower that merges its own leaves them as they are:", () => {
  const HISTORY: Range = [0, 8];
  const flags = { "chunk-size": 2, "start-block": 0 };
  const BACKFILLS: Record<string, (node: MovingNode, store: string) => Promise<unknown>> = {
    "sync with bounds": (node, store) => syncRpc(node, { ...flags, ...withinBlocks(HISTORY), store }),
    "sync on a new store": (node, store) => syncRpc(node, { ...flags, store }),
    async "load backfill, then transform batch"(node, store) {
      await runSuccessfully(["load", "backfill", ...rpcArguments(node, { ...flags, "metrics-port": 0, store })]);
      assert.deepEqual(rangesIn(store, "raw_blocks"), [HISTORY]);
      await runSuccessfully(["transform", "batch", "--store", store]);
    },
  };
  for (const [name, backfill] of Object.entries(BACKFILLS)) {
    test(name, async () => {
      const node = await serveMoving(chain, { head: HISTORY[1] + 1, finalized: HISTORY[1] - 1 });
      const store = scratchDirectory();
      await backfill(node, store);
      for (const table of TABLES) assert.deepEqual(rangesIn(store, table), [HISTORY], table);
      const files = TABLES.flatMap((table) => [...rangesOfFiles(store, table, "execution").keys()]);
      const inodes = () => new Map(files.map((file) => [file, statSync(file, { throwIfNoEntry: false })?.ino]));
      const before = inodes();

      const { stop } = follow(node, { store, "poll-ms": 5 }, { env: { MERGE_AT: "4" } });
      await addBlocks(node, store, 28);
      await untilMergedFrom(store, HISTORY[1] + 2);
      await stop();
      assert.deepEqual(inodes(), before);
      await assertHoldsChain(store, chain, { ranges: [[0, node.head + 1]] });
    });
  }
});

test("by default a follower lets finalized files gather, and merges them at its end bound", async () => {
  const end = chain.blocks.length;
  const node = await serveMoving(chain, { head: 1, finalized: 0 });
  const { store, finished } = follow(node, { ...startingAt(node, 0), ...endingAt(node, end), "poll-ms": 5 });
  await untilFileEndsAt(node, store, node.head);
  await addBlocks(node, store, end - 3);
  await untilUnlocked(store);
  const oneEach = slotsIn([2, end - 1]).map((number) => [number, number + 1]);
  for (const table of TABLES) assert.deepEqual(rangesIn(store, table).slice(-oneEach.length), oneEach, table);

  node.head = node.finalized = end - 1;
  const { code, stderr } = await finished;
  assert.equal(code, 0, stderr);
  for (const table of TABLES) {
    const ofHead = rangesIn(store, table).filter(([, last]) => last > 2);
    assert.equal(ofHead.length, 1, `${table} has ${ofHead.join(" ")}`);
  }
  await assertHoldsChain(store, chain);
});

test("a follower merges no file whose block is not finalized, however many gather", async () => {
  const node = await serveMoving(chain, { head: 8, finalized: 0 });
  const { store, stop } = follow(node, { ...startingAt(node, 0), "chunk-size": 1, "merge-at": 2, "poll-ms": 5 });
  await untilFileEndsAt(node, store, node.head);
  await addBlocks(node, store, 4);
  await untilMergedFrom(store, 0);
  await stop();
  const oneEach = slotsIn([node.finalized + 1, node.head + 1]).map((number) => [number, number + 1]);
  for (const table of TABLES) assert.deepEqual(rangesIn(store, table).slice(-oneEach.length), oneEach, table);
});

test("a follower merges the head's files while history is still filling", async () => {
  const node = await serveMoving(chain, { head: 33, finalized: 31 });
  const history = Promise.withResolvers<void>();
  const { url } = await proxyTo(
    node,
    when(
      ({ body }) => body.includes('"0x5",true'),
      (_, forward) => history.promise.then(() => forward()),
    ),
  );
  const flags = { ...startingAt(node, 0), "chunk-size": 4, "poll-ms": 5, timeout: 600 };
  const { store, stop } = follow({ ...node, url }, flags, { env: { MERGE_AT: "4" } });
  const nextBlock = async () => (await readExecutionTables(store, ["checkpoints"])).checkpoints[0]?.next_block;
  await untilFileEndsAt(node, store, node.head);
  await addBlocks(node, store, 14);
  await untilMergedFrom(store, 34);
  assert.ok(Number(await eventually(nextBlock)) <= 5, "history was not held back");

  history.resolve();
  await eventually(async () => assert.equal(await nextBlock(), node.head + 1));
  await stop();
  await assertHoldsChain(store, chain);
});

test("changes and reorgs get a file for each commit, which is merged but never replaced", async (context) => {
  const ID_COLUMNS = { changes: "change_id", reorgs: "reorg_id" };
  const anvil = await startAnvilChain({ head: 20 });
  context.after(() => anvil.close());
  const node = await gatewayTo(anvil);
  const store = scratchDirectory();
  const flags = { ...startingAt(node, 1), store };
  const digests = new Map<string, string>();

  async function reorg(): Promise<void> {
    await node.atOnce(() => anvil.reorg({ depth: 1, length: 2 }));
    await untilFileEndsAt(node, store, (await anvil.head()).position);
    for (const table of Object.keys(ID_COLUMNS)) {
      const files = await eventually(() => fingerprint(join(store, "execution", table)));
      for (const [name, digest] of Object.entries(files)) {
        const path = `${table}/${name}`;
        assert.equal(digest, digests.get(path) ?? digest, `${path} was replaced`);
        digests.set(path, digest);
      }
    }
  }
  async function assertNamedByIds(): Promise<void> {
    for (const [table, id] of Object.entries(ID_COLUMNS)) {
      const files = join(store, "execution", table, "*.parquet");
      const rows = await query(
        `SELECT filename, list(${id}) AS ids FROM read_parquet('${files}', filename = true) GROUP BY 1 ORDER BY 1`,
      );
      const named = [...rangesOfFiles(store, table, "execution")];
      assert.deepEqual(
        rows,
        named.map(([filename, range]) => ({ filename, ids: slotsIn(range) })),
      );
    }
  }

  const unhurried = follow(node, flags);
  await untilFileEndsAt(node, store, 20);
  for (let round = 0; round < 3; round++) await reorg();
  await unhurried.stop();
  assert.deepEqual(
    rangesIn(store, "reorgs"),
    [1, 2, 3].map((id) => [id, id + 1]),
  );
  await assertNamedByIds();

  const early = Object.keys(ID_COLUMNS).flatMap((table) => [...rangesOfFiles(store, table, "execution").keys()]);
  const merging = follow(node, { ...flags, "merge-at": 3 });
  for (let round = 0; round < 4; round++) await reorg();
  await eventually(() => assert.deepEqual(early.filter(existsSync), []));
  await merging.stop();
  await assertNamedByIds();
  const { changes, reorgs } = await assertReaches(anvil, store, 1);
  assert.deepEqual(column(changes, "change_id"), slotsIn([1, changes.length + 1]));
  assert.deepEqual(column(reorgs, "reorg_id"), slotsIn([1, 8]));
});
