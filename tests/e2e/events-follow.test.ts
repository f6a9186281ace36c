// A follower's event rows are those of the node's chain, whatever that does.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { LogChain } from "./support/events/chain.ts";
import { assertEvents, untilEvents } from "./support/events/checks.ts";
import { followEvents, syncEvents } from "./support/events/commands.ts";
import type { Contracts } from "./support/events/contracts.ts";
import { MARKET, marketLogs, OTHER_TOKEN, TOKEN, TRANSFERS, transfer } from "./support/events/market.ts";
import { type LogNode, serveLogs } from "./support/events/node.ts";
import { expectedEvents } from "./support/events/oracle.ts";
import { EXECUTION } from "./support/follow-layers.ts";
import { type Follower, follow } from "./support/follow-process.ts";
import { eventually } from "./support/follow-waiting.ts";
import { assertSound } from "./support/repair/findings.ts";
import { column } from "./support/rows.ts";
import { seededBy } from "./support/seeds.ts";
import { FULL_SIZE, SIDE_BY_SIDE, startStores } from "./support/store-servers.ts";
import { readExecutionTables } from "./support/tables.ts";

const { stores } = await startStores();
const { setting, seededBelow } = seededBy("REORG_SEED");

const FINALIZED = 90;
const startNode = (logsAt = marketLogs()) => serveLogs(new LogChain({ logsAt }), { head: 125, finalized: FINALIZED });

/** Replaces the last `depth` blocks with `length` others. */
function reorg(node: LogNode, depth: number, length: number, logsAt = marketLogs(node.calls.length)): void {
  node.chain = node.chain.forkedAt(node.head - depth + 1, logsAt);
  node.head += length - depth;
}

/** Rows that were finalized when they were fetched may have come by eth_getLogs. */
async function untilLevel(follower: Follower, node: LogNode, contracts: Contracts = MARKET): Promise<void> {
  const expected = expectedEvents(node.chain, contracts, [0, node.head + 1]);
  await untilEvents(follower, expected, (block) => block > node.finalized || undefined);
  await eventually(async () => {
    const { checkpoints } = await readExecutionTables(follower.store, ["checkpoints"]);
    assert.equal(checkpoints.find(({ loader_name }) => loader_name === "events")?.next_block, node.head + 1);
  });
}

async function untilBlocksLevel(store: string, node: LogNode): Promise<void> {
  await eventually(async () => {
    const { blocks } = await readExecutionTables(store, ["blocks"]);
    assert.deepEqual([blocks.length, blocks.at(-1)?.block_hash], [node.head + 1, node.chain.hashOf(node.head)]);
  });
}

/** The first takes a pool away with the block that made it, and the last crosses the end of a chunk. */
async function assertFollowsReorgs(follower: Follower, node: LogNode): Promise<void> {
  await untilLevel(follower, node);
  for (const [depth, length] of [
    [6, 8],
    [1, 1],
    [32, 33],
  ]) {
    reorg(node, depth, length);
    await untilLevel(follower, node);
  }
  Object.assign(node, { head: node.head + 15, finalized: node.head });
  await untilLevel(follower, node);
}

for (const { kind, newStore } of stores) {
  // ClickHouse takes many seconds to follow blocks.
  const withBlocks = { skip: kind === "clickhouse" && !FULL_SIZE };

  describe(`on ${kind}, reorgs replace rows and children`, () => {
    test("of contracts alone, and are logged", async () => {
      const node = await startNode();
      const follower = followEvents(node, MARKET, { store: newStore() });
      await assertFollowsReorgs(follower, node);
      await follower.stop();
      const { reorgs } = await readExecutionTables(follower.store, ["reorgs"]);
      assert.deepEqual(column(reorgs, "loader_name"), ["events", "events", "events"]);
      assert.deepEqual(column(reorgs, "end_block"), [125, 127, 127]);
      await assertSound(follower.store);
    });

    test("with blocks followed in the same run", withBlocks, async () => {
      const node = await startNode();
      const follower = followEvents(node, MARKET, { store: newStore(), loaders: "blocks,events", "start-block": 0 });
      await assertFollowsReorgs(follower, node);
      await untilBlocksLevel(follower.store, node);
      await follower.stop();
      await assertSound(follower.store);
    });

    test("beside another process that follows blocks", withBlocks, async () => {
      const node = await startNode();
      const ofBlocks = follow({ layer: EXECUTION, url: node.url }, { store: newStore(), "start-block": 0 });
      await untilBlocksLevel(ofBlocks.store, node);
      const follower = followEvents(node, MARKET, { store: ofBlocks.store, loaders: "events" });
      await assertFollowsReorgs(follower, node);
      await untilBlocksLevel(follower.store, node);
      await Promise.all([follower.stop(), ofBlocks.stop()]);
      await assertSound(follower.store);
    });
  });
}

test("a reorg takes the rows of blocks whose replacements have none, and fills blocks that had none", async () => {
  const contracts = { token: TRANSFERS };
  const everywhere = (number: number) => [transfer(TOKEN, number)];
  const node = await startNode(everywhere);
  const follower = followEvents(node, contracts);
  await untilLevel(follower, node, contracts);
  reorg(node, 10, 12, () => []);
  await untilLevel(follower, node, contracts);
  reorg(node, 5, 6, everywhere);
  await untilLevel(follower, node, contracts);
});

test("a reorg while nothing ran is mended by the next sync, though finality has passed it", async () => {
  const node = await startNode();
  const follower = followEvents(node, MARKET);
  await untilLevel(follower, node);
  await follower.stop();
  reorg(node, 20, 100);
  node.finalized = node.head;
  await syncEvents(node, undefined, { store: follower.store });
  await assertEvents(follower.store, expectedEvents(node.chain, MARKET, [0, node.head + 1]));
  await assertSound(follower.store);
});

test("stored blocks that a reorg has orphaned give no events", async () => {
  const node = await startNode();
  const ofBlocks = follow({ layer: EXECUTION, url: node.url }, { "start-block": 0 });
  await untilBlocksLevel(ofBlocks.store, node);
  await ofBlocks.stop();
  reorg(node, 20, 30);
  node.finalized = node.head;
  await syncEvents(node, MARKET, { store: ofBlocks.store, loaders: "events" });
  await assertEvents(ofBlocks.store, expectedEvents(node.chain, MARKET, [0, node.head + 1]));
});

test("a follower takes up a contract that another command adds", async () => {
  const node = await startNode();
  const follower = followEvents(node, MARKET);
  await untilLevel(follower, node);
  const other = { ...TRANSFERS, address: OTHER_TOKEN };
  await syncEvents(node, { other }, { store: follower.store });
  node.head += 10;
  await untilLevel(follower, node, { ...MARKET, other });
  reorg(node, 15, 16);
  await untilLevel(follower, node, { ...MARKET, other });
});

describe("a follower that is killed amid reorgs ends with the chain's rows", SIDE_BY_SIDE, () => {
  for (const { kind, newStore } of stores) {
    // On a database a kill may cost the wait for a lease to end, which one test of kills has had already.
    test(`on ${kind}`, { skip: kind !== "parquet" && !FULL_SIZE }, async (context) => {
      context.diagnostic(setting);
      const [node, store] = [await startNode(), newStore()];
      for (let round = 0; round < (FULL_SIZE && kind === "parquet" ? 40 : 6); round++) {
        const follower = followEvents(node, MARKET, { store });
        await untilLevel(follower, node);
        const depth = 1 + seededBelow(25, `depth ${round}`);
        const killAt = node.calls.length + 1 + seededBelow(3 * depth, `kill ${round}`);
        reorg(node, depth, depth + seededBelow(20, `growth ${round}`));
        node.finalized = Math.max(node.finalized, node.head - 30);
        await eventually(() => assert.ok(node.calls.length >= killAt));
        await follower.kill();
      }
      const follower = followEvents(node, undefined, { store });
      await untilLevel(follower, node);
      await follower.stop();
      await assertSound(store);
    });
  }
});
