// A chain that has been reset is no reorg: the rows stay until the user runs the command that we print.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import type { RunResult } from "./support/chainkeep.ts";
import { assertFailed } from "./support/commands.ts";
import { BOTH_LAYERS, emptyBlocks, FINALIZED, PARTING } from "./support/endpoints/branches.ts";
import { executionReplica } from "./support/endpoints/replicas.ts";
import { assertNothingBut, assertStored, covering, syncFrom, trySyncFrom } from "./support/endpoints/runs.ts";
import type { Chain } from "./support/follow-chains.ts";
import { gatewayTo, relayingTo } from "./support/follow-gateway.ts";
import { CONSENSUS, EXECUTION } from "./support/follow-layers.ts";
import { follow, startingAt } from "./support/follow-process.ts";
import { assertReaches } from "./support/follow-store.ts";
import { assertSound, runPrinted } from "./support/repair/findings.ts";

const COMMAND = /chainkeep maintain fix --force .*$/;

async function runItsCommand(run: RunResult, store: string, { layer, url }: Chain): Promise<void> {
  const commands = [...(run.stderr.trimEnd().match(COMMAND) ?? [])];
  assert.match(commands[0], /--store /);
  // An empty variable counts as unset.
  await runPrinted(store, { ...run, findings: [], commands }, layer === CONSENSUS ? { url } : { url: "", rpc: url });
}

describe("a chain with no finality", () => {
  const RESETS = {
    "starts again from another genesis, and is shorter": { oldHead: 30, parting: -1, newHead: 12 },
    "starts again from another genesis, and is longer": { oldHead: 30, parting: -1, newHead: 40 },
    "starts again from the same genesis, hundreds of blocks back": { oldHead: 270, parting: 0, newHead: 280 },
  };
  for (const [reset, { oldHead, parting, newHead }] of Object.entries(RESETS)) {
    const chains = Promise.all([emptyBlocks([0, oldHead + 1]), emptyBlocks([0, newHead + 1], { parting })]);
    const startNodes = async () => {
      const [before, after] = await chains;
      return Promise.all([executionReplica(before, oldHead), executionReplica(after, newHead)]);
    };

    async function assertKeptUntilFixed(run: RunResult, store: string, before: Chain, after: Chain): Promise<void> {
      assertFailed(run, COMMAND);
      await assertStored(before, store, [0, oldHead + 1]);
      await runItsCommand(run, store, after);
      // The repair covers what was stored, and the next sync goes on from there.
      await assertStored(after, store, [0, Math.min(oldHead, newHead) + 1]);
      await syncFrom(EXECUTION, [after], { store });
      await assertStored(after, store, [0, newHead + 1]);
      await assertSound(store);
    }

    test(`that ${reset}, stops a sync, whose command starts over`, async () => {
      const [before, after] = await startNodes();
      const { store } = await syncFrom(EXECUTION, [before]);
      await assertKeptUntilFixed(await trySyncFrom(EXECUTION, [after], { store }), store, before, after);
    });

    test(`that ${reset}, stops a follower, whose command starts over`, async () => {
      const [before, after] = await startNodes();
      const node = await gatewayTo(before);
      const { store, finished } = follow(node, startingAt(before, 0));
      await assertReaches(before, store, 0);
      node.rule = relayingTo(after);
      await assertKeptUntilFixed(await finished, store, before, after);
    });
  }
});

for (const { layer, main, fork } of BOTH_LAYERS) {
  test(`${layer.schema}: a node that lost finalized blocks and has made fewer since is followed after the printed repair`, async () => {
    const newHead = PARTING + 4;
    const [before, after] = [await main(), await fork(newHead)];
    const { store } = await syncFrom(layer, [before], { "chunk-size": 4 });

    const run = await trySyncFrom(layer, [after], { store });
    assertFailed(run, COMMAND);
    await assertStored(before, store, [0, FINALIZED + 1]);
    await runItsCommand(run, store, after);
    await assertNothingBut(after, store);

    await syncFrom(layer, [after], { store });
    after.advanceTo(FINALIZED + 4);
    await syncFrom(layer, [after], { ...covering(layer, [0, FINALIZED + 5]), store });
    await assertStored(after, store, [0, FINALIZED + 5]);
    await assertSound(store);
  });
}
