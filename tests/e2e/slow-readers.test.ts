// Readers that are slowed on purpose, beside a writer that appends, merges, rolls back and derives again.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { runSuccessfully } from "./support/chainkeep.ts";
import { slotsIn } from "./support/commands.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { syncRpc, withinBlocks } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { serveExecution } from "./support/execution/node.ts";
import { startAnvilChain } from "./support/follow-chains.ts";
import { gatewayTo } from "./support/follow-gateway.ts";
import { follow, startingAt } from "./support/follow-process.ts";
import { assertReaches, untilStored } from "./support/follow-store.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { startSlowReader } from "./support/slow-listing.ts";
import { FULL_SIZE, SIDE_BY_SIDE, startStores } from "./support/store-servers.ts";
import { kindOf, storeArguments } from "./support/stores.ts";
import { select, sourceOf } from "./support/tables.ts";

const { stores } = await startStores();

const QUERIES = FULL_SIZE ? 1000 : 20;
const READERS = FULL_SIZE ? 6 : 2;
const LEAST_ROUNDS = 2;
const START = 1;

/** Gives a function that reads the numbers of all blocks, or null where the manual says to run the query again. */
function slowReaderOf(store: string): () => Promise<number[] | null> {
  if (kindOf(store) === "parquet") {
    const read = startSlowReader(0.03);
    return () => read(join(store, "execution/blocks"), "block_number");
  }
  const [blocks, rawBlocks] = ["blocks", "raw_blocks"].map((table) => sourceOf(store, table, "execution"));
  const slowStart =
    kindOf(store) === "postgres"
      ? `SELECT min(block_number) FROM ${rawBlocks}, pg_sleep(0.5)`
      : `SELECT min(block_number) + sum(sleepEachRow(0.1)) FROM ${rawBlocks} WHERE block_number < ${START + 8}`;
  const sql = `SELECT block_number FROM ${blocks} WHERE block_number >= (${slowStart})`;
  return async () => (await select(store, sql)).map((row) => Number(row.block_number));
}

describe("a slow reader finds each block once, and all that were final when it began", SIDE_BY_SIDE, () => {
  for (const { kind, newStore } of stores) {
    test(kind, async (context) => {
      const chain = await startAnvilChain({ head: 28 });
      context.after(() => chain.close());
      const node = await gatewayTo(chain);
      const store = newStore();
      const follower = follow(node, { ...startingAt(chain, START), "chunk-size": 4, "merge-at": 4, store });
      await untilStored(chain, store, await chain.head());

      let finalized = await chain.finalized();
      let writing = true;
      const tally = { right: 0, wrong: 0, runAgain: 0, rounds: 0 };
      async function write(): Promise<void> {
        for (; tally.rounds < LEAST_ROUNDS || tally.right + tally.wrong < QUERIES; tally.rounds++) {
          for (const move of [() => chain.grow(10), () => node.atOnce(() => chain.reorg({ depth: 3, length: 4 }))]) {
            await move();
            await untilStored(chain, store, await chain.head());
          }
          finalized = await chain.finalized();
          const range = ["--start-block", Math.max(START, finalized - 20), "--end-block", finalized - 2].map(String);
          await runSuccessfully(["transform", "reprocess", ...range, ...storeArguments(store)]);
        }
      }
      async function read(): Promise<void> {
        const readNumbers = slowReaderOf(store);
        while (writing) {
          const expected = slotsIn([START, finalized + 1]);
          const numbers = await readNumbers();
          const found = new Set(numbers);
          const isRight = found.size === numbers?.length && expected.every((number) => found.has(number));
          tally[numbers === null ? "runAgain" : isRight ? "right" : "wrong"]++;
        }
      }
      await Promise.all(
        [write(), ...Array.from({ length: READERS }, read)].map((work) => work.finally(() => (writing = false))),
      );

      context.diagnostic(JSON.stringify(tally));
      assert.equal(tally.wrong, 0);
      await assertReaches(chain, store, START);
      await follower.stop();
    });
  }
});

describe("the folder of a Parquet table", async () => {
  const chain = await makeChain(CHAIN_IDS.unknown, [0, 32]);
  const syncTo = async (end: number, store = scratchDirectory()) =>
    syncRpc(await serveExecution(chain), { store, "chunk-size": 2, ...withinBlocks([0, end]) });
  const reprocess = (store: string, start: number) =>
    runSuccessfully([
      "transform",
      "reprocess",
      "--start-block",
      `${start}`,
      "--end-block",
      `${start + 2}`,
      "--store",
      store,
    ]);
  const retiredIn = (store: string) => join(store, ".chainkeep/execution/retired");

  /** As if this many seconds had passed. A retired folder is named by its table and its time, in microseconds. */
  function age(store: string, seconds: number): void {
    for (const name of fs.readdirSync(retiredIn(store))) {
      const older = name.replace(/\d+$/, (time) => String(Number(time) - seconds * 1e6));
      fs.renameSync(join(retiredIn(store), name), join(retiredIn(store), older));
    }
  }

  test("loses no name under a reader that has it open, through merges and splits", async (context) => {
    const store = await syncTo(4);
    const folder = join(store, "execution/blocks");
    const opened: { path: string; names: string[] }[] = [];
    for (const work of [() => syncTo(16, store), () => reprocess(store, 4), () => syncTo(32, store)]) {
      const descriptor = fs.openSync(folder, "r");
      context.after(() => fs.closeSync(descriptor));
      opened.push({ path: `/proc/self/fd/${descriptor}`, names: fs.readdirSync(folder) });
      await work();
      for (const { path, names } of opened)
        assert.deepEqual(new Set(names).difference(new Set(fs.readdirSync(path))), new Set());
    }
    assert.ok(
      opened.some(({ names }) => names.some((name) => !fs.existsSync(join(folder, name)))),
      "no file was removed",
    );
    await assertHoldsChain(store, chain);
  });

  test("is used again once it has rested, and is removed when it has long been unused", async () => {
    const store = await syncTo(16);
    await reprocess(store, 4);
    const copies = () => fs.globSync("blocks.*", { cwd: retiredIn(store) }).length;
    const before = copies();
    assert.ok(before >= 4, `there are ${before} retired folders`);
    age(store, 120);
    await assertHoldsChain(await syncTo(32, store), chain);
    assert.equal(copies(), before);

    age(store, 3600);
    await runSuccessfully(["migrate", "--store", store]);
    assert.deepEqual(fs.readdirSync(retiredIn(store)), []);
    await assertHoldsChain(store, chain);
  });
});
