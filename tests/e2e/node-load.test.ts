// The node that we read may be the one that validates, so it is never given more than it was promised.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { type Flags, type Range, sync, within } from "./support/commands.ts";
import { BOTH_LAYERS, FINALIZED, HEAD, mainBlocks, TIP } from "./support/endpoints/branches.ts";
import { gaugeBefore } from "./support/endpoints/load.ts";
import { beaconReplica } from "./support/endpoints/replicas.ts";
import { needsState } from "./support/endpoints/requests.ts";
import { followAll } from "./support/endpoints/runs.ts";
import { gatewayTo } from "./support/follow-gateway.ts";
import { CONSENSUS } from "./support/follow-layers.ts";
import { follow, startingAt } from "./support/follow-process.ts";
import { assertReaches, untilFileEndsAt } from "./support/follow-store.ts";
import { eventually } from "./support/follow-waiting.ts";
import { untilProbe } from "./support/operating/metrics.ts";
import { column } from "./support/rows.ts";
import { changingSpec, idsOf, when } from "./support/rules.ts";
import { assertStakingRows } from "./support/staking/checks.ts";
import { rewriting } from "./support/staking/nodes.ts";
import { expectedStakingTables } from "./support/staking/oracle.ts";
import { SIDE_BY_SIDE } from "./support/store-servers.ts";
import { readTable } from "./support/tables.ts";

const TABLES = ["rewards", "sync_committee_rewards", "attestation_rewards", "proposer_duties", "committees"] as const;
const MANY_THREADS: Flags = { workers: 4, "chunk-size": 8 };
const FROM_STATES: Flags = { loaders: [...TABLES, "sync_committees", "validators"].join(), "validator-mode": "epoch" };
const RANGE: Range = [16, 32];

for (const { layer, main } of BOTH_LAYERS) {
  for (const cap of [1, 4]) {
    test(`${layer.schema}: a follower that catches up keeps to --max-in-flight ${cap} over all its threads`, async () => {
      const chain = await main();
      const node = await gaugeBefore(chain);
      const loaders = layer === CONSENSUS ? FROM_STATES : {};
      const follower = followAll(layer, [node], {
        ...startingAt(chain, 0),
        ...MANY_THREADS,
        ...loaders,
        "max-in-flight": cap,
      });
      await untilProbe(follower, "ready", 200);
      chain.advanceTo(TIP);
      await assertReaches(chain, follower.store, 0);
      assert.ok(node.peak() <= cap, `${node.peak()} requests were under way at once`);
      const hasStream = node.requests.some(({ path }) => path.includes("/events"));
      assert.equal(hasStream, layer === CONSENSUS && cap >= 4, "the event stream needs room beside the requests");
    });
  }
}

describe("requests that need a state", () => {
  async function peakWith(flags: Flags): Promise<number> {
    const chain = await beaconReplica(await mainBlocks(), TIP);
    const node = await gaugeBefore(chain, needsState);
    // The last epoch's rewards wait for the blocks of the next.
    const store = await sync(chain, { ...within([RANGE[0], TIP + 1]), ...MANY_THREADS });
    await sync(node, { ...within(RANGE), ...MANY_THREADS, ...FROM_STATES, ...flags, store });
    await assertStakingRows(chain.devnet, store, TABLES, RANGE);
    return node.peak();
  }

  test("go one at a time", async () => {
    assert.equal(await peakWith({}), 1);
  });

  test("go as many at a time as --max-state-requests allows", async () => {
    assert.equal(await peakWith({ "max-state-requests": 2 }), 2);
  });
});

describe("a node whose head has fallen behind the clock", SIDE_BY_SIDE, () => {
  const STUCK_AT = 32;

  /** By the clock it is now slot `HEAD`. That moves every slot's time, which the rows are not compared on. */
  async function nodeBehindTheClock(slotSeconds: number) {
    const chain = await beaconReplica(await mainBlocks(), STUCK_AT);
    const genesis_time = String(Math.floor(Date.now() / 1000) - HEAD * slotSeconds);
    const rule = when(
      ({ path }) => path.endsWith("/genesis"),
      rewriting((genesis: object) => ({ ...genesis, genesis_time })),
      changingSpec({ SECONDS_PER_SLOT: String(slotSeconds), SLOT_DURATION_MS: String(slotSeconds * 1000) }),
    );
    async function assertRewarded(store: string, [startSlot, endSlot]: Range): Promise<void> {
      const { rewards } = await expectedStakingTables(chain.devnet, { startSlot, endSlot });
      assert.deepEqual(column(await readTable(store, "rewards"), "total"), column(rewards, "total"));
    }
    return { chain, node: await gatewayTo(chain, rule), assertRewarded };
  }

  test("is asked for no old state until it has caught up", async () => {
    // Four such slots are more than even a busy machine needs to reach the head.
    const { chain, node, assertRewarded } = await nodeBehindTheClock(8);
    const { store } = follow(node, { loaders: "rewards", "start-slot": RANGE[0], "chunk-size": 8 });
    await untilFileEndsAt(chain, store, STUCK_AT);
    await node.untilLooked(30);
    const history = (await mainBlocks()).filter(({ slot }) => slot <= FINALIZED).flatMap(idsOf);
    const early = node.requests.filter(needsState).filter(({ path }) => history.some((id) => path.endsWith(`/${id}`)));
    assert.deepEqual(
      early.map(({ path }) => path),
      [],
    );

    chain.advanceTo(TIP);
    await eventually(() => assertRewarded(store, [RANGE[0], TIP + 1]));
  });

  test("is asked all the same if it never catches up", async () => {
    const { node, assertRewarded } = await nodeBehindTheClock(1);
    await assertRewarded(await sync(node, { ...within([16, 17]), loaders: "rewards" }), [16, 17]);
  });
});
