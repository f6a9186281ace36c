// Following a chain that only grows: where it begins, how near the head it goes, and how it ends.

import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { refuseEvents } from "../../tools/devnet/proxy.ts";
import { CHAIN_STARTERS, startBeaconChain } from "./support/follow-chains.ts";
import { gatewayTo } from "./support/follow-gateway.ts";
import { linksOf } from "./support/follow-layers.ts";
import { endingAt, follow, startingAt } from "./support/follow-process.ts";
import {
  assertBlocks,
  assertReaches,
  changesIn,
  checkpointIn,
  read,
  readAll,
  untilStored,
} from "./support/follow-store.ts";
import { eventually } from "./support/follow-waiting.ts";
import { block, when } from "./support/rules.ts";

const HEAD = 50;

for (const [name, startChain] of CHAIN_STARTERS) {
  describe(name, async () => {
    const chain = await startChain({ head: HEAD });
    after(() => chain.close());

    test("a new store begins at the finalized block, commits each new block, and ends well on SIGTERM", async () => {
      const start = await chain.finalized();
      const { store, stop } = follow(chain);
      await untilStored(chain, store, await chain.head());

      const appended = [];
      for (let added = 0; added < 3; added++) {
        await chain.grow(1);
        const [parent, head] = [await chain.head(1), await chain.head()];
        appended.push({ kind: "appended", first: parent.position + 1, last: head.position });
        await untilStored(chain, store, head);
      }
      await eventually(async () => {
        assert.equal(checkpointIn(chain, await read(chain, store, ["checkpoints"])).finalized, await chain.finalized());
      });
      await stop();

      const stored = await assertReaches(chain, store, start);
      assert.deepEqual(changesIn(chain, stored).slice(-appended.length), appended);
      assert.deepEqual(stored.reorgs, []);
    });

    test("with a start far back, the head is stored while history is still missing", async () => {
      const released = Promise.withResolvers<void>();
      const slowHistory = when(
        (request) => block([3])(request) || request.body.includes('["0x3",true]'),
        (_, forward) => released.promise.then(() => forward()),
      );
      const { store } = follow(await gatewayTo(chain, slowHistory), { ...startingAt(chain, 1), "chunk-size": 10 });
      const head = await chain.head();

      const early = await eventually(async () => {
        const tables = await read(chain, store, ["blocks", "checkpoints"]);
        assert.deepEqual(linksOf(chain.layer, tables.blocks).at(-1), head);
        return tables;
      });
      assert.equal(checkpointIn(chain, early).next, 1);
      released.resolve();
      await assertReaches(chain, store, 1);
    });

    test("load realtime fills only the raw table", async () => {
      const start = await chain.finalized();
      const { store, stop } = follow(chain, {}, { verb: ["load", "realtime"] });
      await untilStored(chain, store, await chain.head(), "raw_blocks");
      await chain.grow(2);
      const head = await chain.head();
      await untilStored(chain, store, head, "raw_blocks");
      await stop();

      const [stored, { blocks }] = [await readAll(chain, store), await chain.expected([start, head.position + 1])];
      assert.deepEqual(linksOf(chain.layer, stored.raw_blocks), linksOf(chain.layer, blocks));
      for (const table of chain.layer.derivedTables) assert.deepEqual(stored[table], [], table);
      assert.equal(checkpointIn(chain, stored).next, start);
    });

    test("with an end beyond the head, it waits for that block and exits 0", async () => {
      const [start, head] = [await chain.finalized(), await chain.head()];
      const end = head.position + 3;
      const { store, finished } = follow(chain, endingAt(chain, end));
      await untilStored(chain, store, head);
      await chain.grow(5);

      const { code, stderr } = await finished;
      assert.equal(code, 0, stderr);
      await assertStopsAt(store, start, end);
    });

    async function assertStopsAt(store: string, start: number, end: number): Promise<void> {
      await eventually(async () => {
        assert.equal(checkpointIn(chain, await read(chain, store, ["checkpoints"])).next, end);
      });
      assertBlocks(chain, await readAll(chain, store), await chain.expected([start, end]));
    }

    const behindHead = (distance: number) => async () => (await chain.head()).position - distance;
    const distances = [
      { setting: "--finalized-only", flags: { "finalized-only": true } as const, last: () => chain.finalized() },
      { setting: "--confirmations", flags: { confirmations: 4 }, last: behindHead(4) },
      // The delay counts slots, so it leaves the execution layer alone.
      { setting: "REALTIME_SLOT_DELAY", env: { REALTIME_SLOT_DELAY: "3" }, last: behindHead(name === "anvil" ? 0 : 3) },
    ];
    for (const { setting, flags, env, last } of distances) {
      test(`${setting} keeps its distance as the chain grows`, async () => {
        const [node, start] = [await gatewayTo(chain), await chain.finalized()];
        const { store } = follow(node, flags, { env });
        for (const blocks of [0, 9]) {
          await chain.grow(blocks);
          await node.untilLooked(4);
          await assertStopsAt(store, start, (await last()) + 1);
        }
      });
    }

    test("two followers on one store leave the rows of one, and log each reorg once", async () => {
      const start = await chain.finalized();
      const nodes = [await gatewayTo(chain), await gatewayTo(chain)] as const;
      const first = follow(nodes[0], startingAt(chain, start));
      const second = follow(nodes[1], { ...startingAt(chain, start), store: first.store });
      await Promise.all(nodes.map((node) => node.untilLooked()));

      // The two race for each reorg, and it takes several for the slower one to be caught half way.
      const orphanedHeads = [];
      for (let round = 0; round < 8; round++) {
        const head = await chain.head();
        await untilStored(chain, first.store, head);
        await chain.reorg({ depth: 3, length: 4 });
        orphanedHeads.push(head.hash);
      }
      const { reorgs } = await assertReaches(chain, first.store, start);
      assert.deepEqual(
        reorgs.map((row) => row.old_head_hash),
        orphanedHeads,
      );

      await first.stop();
      await chain.grow(1);
      await assertReaches(chain, second.store, start);
      await second.stop();
    });
  });
}

describe("what wakes a beacon follower", async () => {
  const chain = await startBeaconChain({ head: 3 });
  after(() => chain.close());

  const wakers = {
    "events do, when the next poll is an hour away": { rule: undefined, flags: { "poll-ms": 3_600_000 } },
    "polling does, when the node has no events": { rule: refuseEvents, flags: {} },
  };
  for (const [situation, { rule, flags }] of Object.entries(wakers)) {
    test(situation, async () => {
      const { store, stop } = follow(await gatewayTo(chain, rule), { ...startingAt(chain, 0), ...flags });
      for (let added = 0; added < 3; added++) {
        await untilStored(chain, store, await chain.head());
        await chain.grow(1);
      }
      await assertReaches(chain, store, 0);
      await stop();
    });
  }
});
