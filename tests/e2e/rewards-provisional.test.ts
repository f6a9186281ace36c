// What a node works out at its head may be wrong next to an empty or replaced slot, or may not be ready yet.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import type { Rule } from "../../tools/devnet/proxy.ts";
import { type Range, slotsIn, sync, trySync, within } from "./support/commands.ts";
import { beaconReplica } from "./support/endpoints/replicas.ts";
import { idsAsked } from "./support/endpoints/requests.ts";
import { warningsIn } from "./support/endpoints/runs.ts";
import { gatewayTo } from "./support/follow-gateway.ts";
import { follow } from "./support/follow-process.ts";
import { untilFileEndsAt } from "./support/follow-store.ts";
import { eventually } from "./support/follow-waiting.ts";
import { untilProbe } from "./support/operating/metrics.ts";
import { idsOf, when } from "./support/rules.ts";
import { proxyTo } from "./support/servers.ts";
import { assertStakingRows, slotsMarked } from "./support/staking/checks.ts";
import { keepDevnet, refusing, rewriting } from "./support/staking/nodes.ts";
import { readTable } from "./support/tables.ts";

const SLOTS_PER_EPOCH = 8;
const BLOCK_REWARDS = "rewards/blocks";
const EPOCH_REWARDS = "rewards/attestations";

/** The devnet misses slot 21, and none of the others in these tests' ranges. */
const AFTER_EMPTY = 22;
const START = 18;
const LATER = AFTER_EMPTY + 6;

const devnet = await keepDevnet({ headSlot: 41 });

type Amounts = Record<string, string>;

/** Too little for the votes, in a reply that still adds up. */
const underpaying = rewriting(({ total, attestations, ...rest }: Amounts) => ({
  ...rest,
  total: String(Number(total) - 1000),
  attestations: String(Number(attestations) - 1000),
}));

/** A node with its head at `slot`, which answers for that block by `rule` until the head moves on. */
async function nodeAt(slot: number, rule: Rule = underpaying) {
  const chain = await beaconReplica(devnet.blocks, slot);
  const idsAt = (position: number) => idsOf(chain.devnet.chain.atOrBefore(position)).map(String);
  const isAtHead = (path: string) =>
    chain.devnet.headSlot === slot && idsAt(slot).some((id) => path.endsWith(`${BLOCK_REWARDS}/${id}`));
  const node = await gatewayTo(
    chain,
    when(({ path }) => isAtHead(path), rule),
  );
  return {
    chain,
    node,
    timesAsked: (position: number) => idsAsked(node, BLOCK_REWARDS).filter((id) => idsAt(position).includes(id)).length,
    assertRight: (store: string, end: number) => assertStakingRows(chain.devnet, store, ["rewards"], [START, end]),
  };
}

function untilRewarded(store: string, slot: number): Promise<void> {
  return eventually(async () => assert.ok((await readTable(store, "rewards")).some((row) => row.slot === slot)));
}

async function replacementsIn(store: string, loader: string) {
  return (await readTable(store, "changes")).filter((row) => row.loader_name === loader && row.kind === "replaced");
}

describe("the reward of a block that follows an empty slot, fetched at the head,", () => {
  const flags = { loaders: "rewards", "start-slot": START };

  for (const [outcome, isWrong] of Object.entries({ "replaced if it differs": true, "left alone if not": false })) {
    test(`is asked for once more, as no other is, and ${outcome}`, async () => {
      const { chain, node, timesAsked, assertRight } = await nodeAt(
        AFTER_EMPTY,
        isWrong ? underpaying : (_, forward) => forward(),
      );
      const { store, stop } = follow(node, flags);
      await untilRewarded(store, AFTER_EMPTY);
      chain.advanceTo(LATER);
      await eventually(() => assert.ok(timesAsked(AFTER_EMPTY) > 1, "it was not asked for again"));
      chain.advanceTo(LATER + 6);
      await eventually(() => assertRight(store, LATER + 7));
      await stop();

      const slots = devnet.blocks.map(({ slot }) => slot).filter((slot) => slot >= START && slot <= LATER + 6);
      assert.deepEqual(
        slots.map(timesAsked),
        slots.map((slot) => (slot === AFTER_EMPTY ? 2 : 1)),
      );
      assert.equal((await replacementsIn(store, "rewards")).length > 0, isWrong);
    });
  }

  test("is corrected by the next follower after a kill", async () => {
    const { chain, node, assertRight } = await nodeAt(AFTER_EMPTY);
    const { store, kill } = follow(node, flags);
    await untilRewarded(store, AFTER_EMPTY);
    await kill();
    chain.advanceTo(LATER);
    follow(node, { ...flags, store });
    await eventually(() => assertRight(store, LATER + 1));
  });

  test("is corrected by the next sync, and by that one alone", async () => {
    const { chain, node, timesAsked, assertRight } = await nodeAt(AFTER_EMPTY);
    const store = await sync(node, { ...flags, "end-slot": AFTER_EMPTY + 1 });
    for (const head of [LATER, LATER + 6]) {
      chain.advanceTo(head);
      await sync(node, { ...flags, "end-slot": head + 1, store });
      await assertRight(store, head + 1);
      assert.equal(timesAsked(AFTER_EMPTY), 2, `the requests for it once the head is at ${head}`);
    }
  });
});

test("the reward of a block whose parent took an orphan's slot is asked for once more", async () => {
  const child = 27;
  const chain = await beaconReplica(devnet.blocks, child - 1);
  const node = await gatewayTo(chain);
  const { store } = follow(node, { loaders: "rewards", "start-slot": child - 3 });
  await untilRewarded(store, child - 1);

  await node.atOnce(async () => {
    await chain.devnet.reorg({ depth: 1, length: 2 });
    const ids = idsOf(chain.devnet.chain.head);
    node.rule = when(({ path }) => ids.some((id) => path.endsWith(`${BLOCK_REWARDS}/${id}`)), underpaying);
  });
  await untilRewarded(store, child);
  await node.atOnce(async () => {
    node.rule = (_, forward) => forward();
    await chain.devnet.addSlots(6);
  });
  await eventually(() => assertStakingRows(chain.devnet, store, ["rewards"], [child - 3, child + 7]));
});

test("the rewards of an epoch with an empty slot are asked for once more, and those of a full one are not", async () => {
  const chain = await beaconReplica(devnet.blocks, 32);
  const noHeadVotes = rewriting((data: { total_rewards: Amounts[] }) => ({
    ...data,
    total_rewards: data.total_rewards.map((reward) => ({ ...reward, head: "0" })),
  }));
  const node = await proxyTo(
    chain,
    when(({ path }) => path.endsWith(`${EPOCH_REWARDS}/2`) && chain.devnet.headSlot === 32, noHeadVotes),
  );
  const loaders = "blocks,attestation_rewards";
  const store = await sync(node, within([16, 33]));
  await sync(node, { ...within([16, 24]), loaders, store });
  assert.deepEqual(idsAsked(node, EPOCH_REWARDS), ["2"]);

  chain.advanceTo(40);
  await sync(node, { ...within([16, 41]), store });
  await sync(node, { ...within([16, 32]), loaders, store });
  await assertStakingRows(devnet, store, ["attestation_rewards"], [16, 32]);
  assert.deepEqual(idsAsked(node, EPOCH_REWARDS).toSorted(), ["2", "2", "3"]);
});

test("a reward that is fetched after finality is asked for once, even next to an empty slot", async () => {
  const { chain, node, timesAsked, assertRight } = await nodeAt(40);
  const flags = { loaders: "rewards", "start-slot": START };
  const store = await sync(node, { ...flags, "end-slot": AFTER_EMPTY + 1 });
  chain.advanceTo(41);
  await sync(node, { ...flags, "end-slot": 42, store });
  await assertRight(store, 42);
  assert.equal(timesAsked(AFTER_EMPTY), 1);
});

describe("attestation rewards that are a 404 until the head is two epochs on", () => {
  const TOO_SOON = refusing(404, "Attestation rewards are available after two epoch transitions");
  const RANGE: Range = [16, 32];

  async function strictNodeAt(head: number) {
    const chain = await beaconReplica(devnet.blocks, head);
    const readyAt = (path: string) => (Number(path.split(`${EPOCH_REWARDS}/`)[1]) + 2) * SLOTS_PER_EPOCH;
    return {
      chain,
      node: await gatewayTo(
        chain,
        when(({ path }) => chain.devnet.headSlot < readyAt(path), TOO_SOON),
      ),
    };
  }

  test("are not marked unavailable by a sync in the slot before", async () => {
    const { chain, node } = await strictNodeAt(39);
    const store = await sync(node, within([RANGE[0], 40]));
    const flags = { ...within(RANGE), loaders: "blocks,attestation_rewards", store };
    await trySync(node, flags);
    assert.deepEqual(await slotsMarked(store, "attestation_rewards", "unavailable"), []);
    chain.advanceTo(40);
    await assertStakingRows(devnet, await sync(node, flags), ["attestation_rewards"], RANGE);
  });

  test("are waited for by a follower, which logs no warning", async () => {
    const { chain, node } = await strictNodeAt(37);
    const follower = follow(node, { loaders: "blocks,attestation_rewards", "start-slot": RANGE[0] });
    await untilProbe(follower, "ready", 200);
    for (const slot of slotsIn([38, 42])) {
      chain.advanceTo(slot);
      await untilFileEndsAt(chain, follower.store, slot);
      await node.untilLooked(10);
      assert.deepEqual(warningsIn(follower.log()), []);
    }
    await eventually(() => assertStakingRows(devnet, follower.store, ["attestation_rewards"], RANGE));
    await follower.stop();
    assert.deepEqual(await slotsMarked(follower.store, "attestation_rewards", "unavailable"), []);
    assert.deepEqual(warningsIn(follower.log()), []);
  });
});
