// A reorg replaces the orphans' rows in every table, and the store's logs say what happened.

import assert from "node:assert/strict";
import { after, afterEach, describe, type TestContext, test } from "node:test";
import { startDevnet } from "../../tools/devnet/devnet.ts";
import { runChainkeep, runSuccessfully } from "./support/chainkeep.ts";
import {
  assertFailed,
  type Flags,
  fetchArguments,
  type Node,
  type Range,
  slotsIn,
  sync,
  trySync,
  within,
} from "./support/commands.ts";
import {
  beaconChainOf,
  CHAIN_STARTERS,
  executionChainAt,
  type LiveChain,
  type Reorg,
  startBeaconChain,
} from "./support/follow-chains.ts";
import { gatewayTo } from "./support/follow-gateway.ts";
import { endingAt, follow, nodeFlag, startingAt } from "./support/follow-process.ts";
import { assertReaches, changesIn, read, readAll, untilStored } from "./support/follow-store.ts";
import { answeringWith, blockOrHeader, when } from "./support/rules.ts";
import { proxyTo } from "./support/servers.ts";

/** After the merge, so that orphans have rows in the tables of payloads too. */
const HEAD = 50;
const STORED_BLOCKS = 8;

const SHAPES: Record<string, Reorg> = {
  "a longer": { depth: 2, length: 4 },
  "an equal": { depth: 3, length: 3 },
  "a shorter": { depth: 4, length: 1 },
};

/** A follower that has stored the last blocks of `chain`, and can tell whether it then mends `reorg`. */
async function followUpTo(chain: LiveChain, reorg: Reorg, flags: Flags = {}) {
  const start = (await chain.head(STORED_BLOCKS - 1)).position;
  const [ancestor, oldHead] = [await chain.head(reorg.depth), await chain.head()];
  const node = await gatewayTo(chain);
  const { store, kill } = follow(node, { ...startingAt(chain, start), ...flags });
  await untilStored(chain, store, oldHead);
  const earlierChanges = (await read(chain, store, ["changes"])).changes.length;

  async function assertMended(): Promise<void> {
    const stored = await assertReaches(chain, store, start);
    const [first, newHead] = [Math.max(start, ancestor.position + 1), await chain.head()];
    assert.deepEqual(
      stored.reorgs.map(({ detected_at: _time, loader_name: _loader, ...row }) => row),
      [
        {
          reorg_id: 1,
          [`start_${chain.layer.unit}`]: first,
          [`end_${chain.layer.unit}`]: oldHead.position,
          depth: oldHead.position - first + 1,
          ancestor_hash: reorg.depth > STORED_BLOCKS ? null : ancestor.hash,
          old_head_hash: oldHead.hash,
          new_head_hash: newHead.hash,
        },
      ],
    );

    const changes = changesIn(chain, stored).slice(earlierChanges);
    const positionsOf = (wanted: string) =>
      slotsIn(...changes.filter(({ kind }) => kind === wanted).map(({ first, last }): Range => [first, last + 1]));
    const [oldEnd, newEnd] = [oldHead.position + 1, newHead.position + 1];
    const sharedEnd = Math.min(oldEnd, newEnd);
    assert.deepEqual(positionsOf("replaced"), slotsIn([first, sharedEnd]));
    assert.deepEqual(positionsOf("rolled_back"), slotsIn([sharedEnd, oldEnd]));
    assert.deepEqual(positionsOf("appended"), slotsIn([sharedEnd, newEnd]));
  }

  return { store, kill, assertMended, reorgLive: () => node.atOnce(() => chain.reorg(reorg)) };
}

async function assertMendedLive(chain: LiveChain, reorg: Reorg, flags: Flags = {}): Promise<string> {
  const { store, reorgLive, assertMended } = await followUpTo(chain, reorg, flags);
  await reorgLive();
  await assertMended();
  return store;
}

for (const [name, startChain] of CHAIN_STARTERS) {
  describe(name, async () => {
    const chain = await startChain({ head: HEAD });
    after(() => chain.close());
    // Shorter chains would add up, and bring the head down to the finalized block.
    afterEach(() => chain.grow(1));

    const restarts = {
      "following again": (store: string) => follow(chain, { store }),
      "a plain sync": async (store: string) =>
        sync([], { ...nodeFlag(chain), ...endingAt(chain, (await chain.head()).position + 1), store }),
    };
    for (const [shape, reorg] of Object.entries(SHAPES)) {
      test(`a reorg to ${shape} chain is mended live`, async () => {
        await assertMendedLive(chain, reorg);
      });

      for (const [way, restart] of Object.entries(restarts)) {
        test(`a reorg to ${shape} chain while the process was down is mended by ${way}`, async () => {
          const { store, kill, assertMended } = await followUpTo(chain, reorg);
          await kill();
          await chain.reorg(reorg);
          await restart(store);
          await assertMended();
        });
      }
    }

    test("a reorg crosses the edges of chunks", async () => {
      await assertMendedLive(chain, { depth: 6, length: 7 }, { "chunk-size": 3 });
    });

    test("a reorg is deeper than the store's first block", async () => {
      await assertMendedLive(chain, { depth: STORED_BLOCKS + 2, length: STORED_BLOCKS + 3 });
    });

    test("a chain that differs below the finalized block is refused, and nothing changes", async (context) => {
      const rival = await startChain({ head: 12 });
      context.after(() => rival.close());
      await rival.reorg({ depth: 2, length: (await chain.finalized()) - 8 });
      const { store, stop } = follow(chain, startingAt(chain, 8));
      await untilStored(chain, store, await chain.head());
      await stop();
      const before = await readAll(chain, store);

      const reason = /chain differs from the store's at (slot|block) \d+.*finalized; nothing was changed/;
      assertFailed(await follow(rival, { store }).finished, reason);
      assertFailed(await trySync([], { ...nodeFlag(rival), store }), reason);
      assert.deepEqual(await readAll(chain, store), before);
    });
  });
}

test("a reorg puts a block into a slot that was stored as missed", async (context) => {
  const chain = await startBeaconChain({ head: 12 });
  context.after(() => chain.close());
  await chain.devnet.addSlot({ missed: true });
  await chain.grow(1);

  const store = await assertMendedLive(chain, { depth: 1, length: 2 });
  const { slots } = await read(chain, store, ["slots"]);
  assert.equal(slots.find(({ slot }) => slot === 13)?.status, "proposed");
});

test("reorgs back to back, over missed slots, are mended whatever depth their events give", async (context) => {
  const chain = await startBeaconChain({ head: 12 });
  context.after(() => chain.close());
  const node = await gatewayTo(chain);
  const { store } = follow(node, { ...startingAt(chain, 0), "poll-ms": 3_600_000 });
  await untilStored(chain, store, await chain.head());

  const ancestor = await chain.head(4);
  await node.atOnce(async () => {
    await chain.devnet.reorg({ depth: 4, length: 3, missedSlots: 2 });
    await chain.devnet.reorg({ depth: 1, length: 1, missedSlots: 1 });
  });
  const { reorgs } = await assertReaches(chain, store, 0);
  assert.deepEqual(
    reorgs.map((row) => row.ancestor_hash),
    [ancestor.hash],
  );
});

test("one process follows both layers of the joined devnet through a reorg", async (context) => {
  const devnet = await startDevnet({ joined: true, headSlot: HEAD });
  context.after(() => devnet.close());
  const [beacon, execution] = [beaconChainOf(devnet), executionChainAt(devnet.rpc)];
  const { store, stop } = follow(beacon, { ...nodeFlag(execution), "start-slot": 30, "start-block": 1 });
  for (const chain of [beacon, execution]) await untilStored(chain, store, await chain.head());

  await beacon.reorg({ depth: 3, length: 4 });
  const layers = [await assertReaches(beacon, store, 30), await assertReaches(execution, store, 1)];
  assert.deepEqual(
    layers.map(({ reorgs }) => reorgs.length),
    [1, 1],
  );
  await stop();
});

describe("orphans that are stored when the chain finalizes past them", () => {
  const STORED: Range = [8, 13];
  const finalizing = (node: Node, slot: number) =>
    proxyTo(node, when(blockOrHeader(["finalized"]), answeringWith(slot)));

  async function storeWithOrphans(context: TestContext, calledFinalized: number) {
    const chain = await startBeaconChain({ head: 12 });
    context.after(() => chain.close());
    const store = await sync(await finalizing(chain, calledFinalized), within(STORED));
    await chain.reorg({ depth: 2, length: 6 });
    const assertCanonical = async () =>
      assert.deepEqual((await read(chain, store, ["blocks"])).blocks, (await chain.expected(STORED)).blocks);
    return { chain, store, assertCanonical };
  }

  test("are mended though a lagging backend gives a head from before them", async (context) => {
    const { chain, store, assertCanonical } = await storeWithOrphans(context, 8);
    const lagging = await proxyTo(await finalizing(chain, 15), when(blockOrHeader(["head"]), answeringWith(9)));
    await sync(lagging, { ...within(STORED), store });
    await assertCanonical();
  });

  test("and that a node had called finalized are replaced only by force", async (context) => {
    const { chain, store, assertCanonical } = await storeWithOrphans(context, 12);
    assertFailed(await trySync(chain, { ...within(STORED), store }), /maintain fix --force --start-slot 8 --store /);
    const elsewhere = fetchArguments(chain, { ...within([8, 10]), store });
    assertFailed(await runChainkeep(["maintain", "fix", "--force", ...elsewhere]), /nothing was changed/);
    await runSuccessfully(["maintain", "fix", "--force", ...fetchArguments(chain, { "start-slot": 9, store })]);
    await assertCanonical();
    await sync(chain, { ...within(STORED), store });
  });
});
