// Endpoints that are on a dead fork or of another network, or that serve orphans.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { FAILURE, type Range } from "./support/commands.ts";
import { BOTH_LAYERS, emptyBlocks, FINALIZED, HEAD, mainBlocks, PARTING, TIP } from "./support/endpoints/branches.ts";
import { beaconReplica, executionReplica, type Replica } from "./support/endpoints/replicas.ts";
import { asksForBlocks, positionsIn } from "./support/endpoints/requests.ts";
import {
  assertNothingBut,
  assertStored,
  covering,
  followAll,
  syncFrom,
  trySyncFrom,
  warningsIn,
} from "./support/endpoints/runs.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { CHAIN_IDS } from "./support/execution/made-up-chain.ts";
import { serveExecution } from "./support/execution/node.ts";
import { gatewayTo, HONEST, relayingTo } from "./support/follow-gateway.ts";
import { CONSENSUS, EXECUTION } from "./support/follow-layers.ts";
import { follow, startingAt } from "./support/follow-process.ts";
import { assertReaches, readAll } from "./support/follow-store.ts";
import { eventually } from "./support/follow-waiting.ts";
import { probe, untilProbe } from "./support/operating/metrics.ts";
import { orphanedBranch, servingAsFinalized } from "./support/orphans.ts";
import { when } from "./support/rules.ts";
import { proxyTo } from "./support/servers.ts";
import { refusing } from "./support/staking/nodes.ts";

const FINAL: Range = [0, FINALIZED];

/** A follower of `ours` keeps its store as it is while its URL serves `theirs`, and then carries on. */
async function assertWaitsOut(ours: Replica, theirs: Replica): Promise<void> {
  const node = await gatewayTo(ours);
  const follower = follow(node, startingAt(ours, 0));
  const before = await assertReaches(ours, follower.store, 0);

  node.rule = relayingTo(theirs);
  await eventually(async () => {
    const { code, reason } = await probe(follower, "ready");
    assert.match(`${code} ${reason}`, /^503 .*another network/, follower.log());
  });
  assert.deepEqual(await readAll(ours, follower.store), before);

  node.rule = HONEST;
  ours.advanceTo(TIP);
  assert.deepEqual((await assertReaches(ours, follower.store, 0)).reorgs, []);
  await untilProbe(follower, "ready", 200);
  await follower.stop();
}

for (const { layer, main, fork, foreign } of BOTH_LAYERS) {
  describe(`${layer.schema}: an endpoint on a dead fork`, () => {
    for (const [which, forkHead] of Object.entries({ lower: HEAD - 4, higher: TIP })) {
      test(`with a ${which} head gives no block and is named, whichever comes first`, async () => {
        const [good, bad] = [await main(), await proxyTo(await fork(forkHead))];
        for (const nodes of [
          [good, bad],
          [bad, good],
        ]) {
          const { store, stderr } = await syncFrom(layer, nodes, { ...covering(layer, FINAL), "chunk-size": 4 });
          await assertStored(good, store, FINAL);
          assert.ok(
            warningsIn(stderr).some((line) => line.includes(bad.url)),
            `no warning names it:\n${stderr}`,
          );
        }
        assert.deepEqual(
          bad.requests.flatMap(positionsIn).filter((position) => position > PARTING),
          [],
        );
      });
    }

    test("does not lead a follower to its higher head", async () => {
      const good = await main();
      const { store } = followAll(layer, [await fork(TIP), good], startingAt(good, 0));
      await assertReaches(good, store, 0);
      good.advanceTo(HEAD + 2);
      assert.deepEqual((await assertReaches(good, store, 0)).reorgs, []);
    });

    test("does not stand in when the good one fails", async () => {
      const good = await main();
      const failing = await proxyTo(good, when(asksForBlocks, refusing(503, "overloaded")));
      const flags = { ...covering(layer, FINAL), "retry-for": 1 };
      const { code, stderr, store } = await trySyncFrom(layer, [failing, await fork(HEAD - 4)], flags);
      await assertNothingBut(good, store);
      assert.equal(code, FAILURE, stderr);
    });

    const LATER_RUNS: Record<string, { first: Range; second: Range }> = {
      above: { first: [0, 4], second: [4, FINALIZED] },
      below: { first: [FINALIZED - 2, FINALIZED + 1], second: [0, FINALIZED - 4] },
    };
    for (const [where, ranges] of Object.entries(LATER_RUNS)) {
      test(`adds no orphans under the finalized mark, ${where} what the good one gave`, async () => {
        const good = await main();
        const { store } = await syncFrom(layer, [good], { ...covering(layer, ranges.first), "chunk-size": 4 });
        const { code, stderr } = await trySyncFrom(layer, [await fork()], { ...covering(layer, ranges.second), store });
        await assertNothingBut(good, store);
        assert.equal(code, FAILURE, stderr);
      });
    }
  });

  describe(`${layer.schema}: a URL that starts to serve another network`, () => {
    test("gives a follower nothing, which is not ready until the right node is back", async () => {
      await assertWaitsOut(await main(), await foreign(TIP));
    });

    test("gives a backfill nothing", async () => {
      const ours = await main();
      let switched = false;
      const node = await proxyTo(
        ours,
        when((request) => (switched ||= positionsIn(request).includes(FINALIZED / 2)), relayingTo(await foreign())),
      );
      const flags = { ...covering(layer, FINAL), "chunk-size": 4, workers: 1 };
      const { code, stderr, store } = await trySyncFrom(layer, [node], flags);
      await assertNothingBut(ours, store);
      assert.equal(code, FAILURE, stderr);

      await syncFrom(layer, [ours], { ...flags, store });
      await assertStored(ours, store, FINAL);
    });
  });
}

test("a pruned node of another network, whose blocks cannot be held against ours, gives a follower nothing", async () => {
  const [ours, theirs] = [
    await emptyBlocks([0, TIP + 1]),
    await emptyBlocks([9000, 9020], { id: CHAIN_IDS.unknown + 1 }),
  ];
  await assertWaitsOut(
    await executionReplica(ours, HEAD, () => FINALIZED),
    await executionReplica(theirs, 9019, (head) => head),
  );
});

describe("orphans in a row, served by position at the end of a range, are not stored:", () => {
  const END = 12;
  const BRANCHES = {
    "the last block and the one after it": [END - 1, END],
    "the last two blocks and the one after them": [END - 2, END - 1, END],
    "the last block and the two after it": [END - 1, END, END + 1],
  };
  for (const [which, positions] of Object.entries(BRANCHES)) {
    const parent = positions[0] - 1;

    test(`consensus: ${which}`, async () => {
      const good = await beaconReplica(await mainBlocks(), HEAD);
      const orphans = await orphanedBranch(good.devnet.chain.atOrBefore(parent), positions);
      const node = await proxyTo(good, servingAsFinalized(orphans));
      await assertStored(good, (await syncFrom(CONSENSUS, [node], covering(CONSENSUS, [0, END]))).store, [0, END]);
    });

    test(`execution: ${which}, far below the finalized block`, async () => {
      const chain = await emptyBlocks([0, 120]);
      const { blocks } = await emptyBlocks([0, parent + 1 + positions.length], { parting: parent });
      // Of two blocks with one number the later is served, and both are known by hash.
      const node = await serveExecution({
        ...chain,
        blocks: chain.blocks.toSpliced(-1, 0, ...blocks.slice(parent + 1)),
      });
      const { store } = await syncFrom(EXECUTION, [node], covering(EXECUTION, [0, END]));
      await assertHoldsChain(store, chain, { ranges: [[0, END]] });
    });
  }
});
