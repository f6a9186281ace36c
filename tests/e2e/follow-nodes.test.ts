// Following a node that lags, vanishes or knows less than it should. None of that is a reorg.

import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { DROP, jsonReply, type Rule } from "../../tools/devnet/proxy.ts";
import { CHAIN_STARTERS, type LiveChain, startBeaconChain } from "./support/follow-chains.ts";
import { asksForFinalized, asksForHead, gatewayTo, HONEST, relayingTo, rpcError } from "./support/follow-gateway.ts";
import { follow, startingAt } from "./support/follow-process.ts";
import { assertReaches, checkpointIn, readAll, untilStored } from "./support/follow-store.ts";
import { eventually } from "./support/follow-waiting.ts";
import { hiding, NOT_FOUND, subjectOf, when } from "./support/rules.ts";

const HEAD = 36;
const START = 8;

/** A follower that has caught up with `chain`, through a node that has been honest so far. */
async function caughtUp(chain: LiveChain) {
  const node = await gatewayTo(chain);
  const { store, stop } = follow(node, startingAt(chain, START));
  const before = await assertReaches(chain, store, START);
  return {
    node,
    store,
    async assertUnchanged(): Promise<void> {
      await node.untilLooked(3);
      assert.deepEqual(await readAll(chain, store), before);
    },
    async assertRecovers(): Promise<void> {
      node.rule = HONEST;
      await chain.grow(1);
      assert.deepEqual((await assertReaches(chain, store, START)).reorgs, []);
      await stop();
    },
  };
}

for (const [name, startChain] of CHAIN_STARTERS) {
  describe(name, async () => {
    const [chain, lagging] = [await startChain({ head: HEAD }), await startChain({ head: START + 4 })];
    after(() => Promise.all([chain.close(), lagging.close()]));

    test("a node that is syncing, from below the finalized block on, changes nothing", async () => {
      const { node, assertUnchanged, assertRecovers } = await caughtUp(chain);
      node.rule = relayingTo(lagging);
      for (const blocks of [0, 15]) {
        await lagging.grow(blocks);
        await assertUnchanged();
      }
      await assertRecovers();
    });

    test("a head that goes backwards, and a block under the head that is not there yet, change nothing", async () => {
      const { node, assertUnchanged, assertRecovers } = await caughtUp(chain);
      node.rule = when(asksForHead, relayingTo(lagging));
      await assertUnchanged();

      node.rule = when(asksForHead, HONEST, relayingTo(lagging));
      await node.atOnce(() => chain.grow(2));
      await assertUnchanged();
      await assertRecovers();
    });

    test("a node goes away, and comes back with more blocks", async () => {
      const { node, assertRecovers } = await caughtUp(chain);
      let dropped = 0;
      node.rule = () => {
        dropped++;
        return DROP;
      };
      await chain.grow(3);
      await eventually(() => assert.ok(dropped >= 5, "the follower stopped trying"));
      await assertRecovers();
    });

    test("a chain with no finalized block is followed from its head, and through a reorg", async () => {
      const refusal: Rule = (request) => (name === "anvil" ? rpcError(request, "invalid block tag") : NOT_FOUND);
      const start = await chain.head();
      const { store } = follow(await gatewayTo(chain, when(asksForFinalized, refusal)));
      await untilStored(chain, store, start);
      await chain.grow(3);
      await untilStored(chain, store, await chain.head());
      await chain.reorg({ depth: 2, length: 3 });

      const stored = await assertReaches(chain, store, start.position);
      assert.equal(stored.reorgs.length, 1);
      assert.equal(checkpointIn(chain, stored).finalized, null);
    });
  });
}

describe("beacon nodes", async () => {
  const chain = await startBeaconChain({ head: HEAD });
  after(() => chain.close());

  test("a head that gives 404 when asked for by slot is stored, and not as missed", async () => {
    const { node, store } = await caughtUp(chain);
    await node.atOnce(async () => {
      await chain.grow(1);
      node.rule = hiding([chain.devnet.headSlot]);
    });
    await assertReaches(chain, store, START);
  });

  /** Each block and header says `flag(slot)` of itself. `undefined` leaves the flag out. */
  const flaggingOptimistic = (flag: (slot: number) => boolean | undefined): Rule =>
    when(
      (request) => subjectOf(request).resource !== undefined,
      async (_, forward) => {
        const reply = await forward();
        if (reply.status !== 200) return reply;
        const json = JSON.parse(String(reply.body));
        const { slot } = (json.data.header ?? json.data).message;
        return jsonReply(200, { ...json, execution_optimistic: flag(Number(slot)) }, reply.headers);
      },
    );

  test("optimistic blocks wait until the node vouches for them", async () => {
    const { node, assertUnchanged, assertRecovers } = await caughtUp(chain);
    const { headSlot } = chain.devnet;
    node.rule = flaggingOptimistic((slot) => slot > headSlot);
    await node.atOnce(() => chain.grow(1));
    await assertUnchanged();
    await assertRecovers();
  });

  test("a block with no execution_optimistic flag is not optimistic", async () => {
    const silent = flaggingOptimistic(() => undefined);
    const { store } = follow(await gatewayTo(chain, silent), startingAt(chain, START));
    await assertReaches(chain, store, START);
  });
});
