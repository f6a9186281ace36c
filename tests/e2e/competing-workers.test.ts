// Processes that run the same command share the work, and one that dies or wakes up late spoils nothing.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import type { ProxyRequest } from "../../tools/devnet/proxy.ts";
import { startChainkeep } from "./support/chainkeep.ts";
import { slotsWritten } from "./support/changes.ts";
import { afterTest } from "./support/cleanup.ts";
import { fetchArguments, slotsIn } from "./support/commands.ts";
import { relayTo, STEPS } from "./support/relay.ts";
import { anyBlock, slotsAskedOf, subjectOf } from "./support/rules.ts";
import { proxyTo } from "./support/servers.ts";
import { slotsMarked } from "./support/staking/checks.ts";
import { SIDE_BY_SIDE, startStores } from "./support/store-servers.ts";
import { startTestbed } from "./support/testbed.ts";

const [{ devnet, finalizedRange, assertHolds }, { stores }] = await Promise.all([startTestbed(), startStores()]);

const CHUNK_SIZE = 2;

/** Where in its second commit's work a worker gets a signal: at a request to the node, or at a statement. */
type Moment = "fetching" | RegExp;

async function startWorker(store: string, onRequest: (request: ProxyRequest) => unknown) {
  const node = await proxyTo(devnet, async (request, forward) => {
    await onRequest(request);
    return forward();
  });
  const flags = { store, "chunk-size": CHUNK_SIZE, workers: 1, "retry-for": 60, timeout: 120 };
  const running = startChainkeep(["sync", ...fetchArguments(node, flags)]);
  afterTest(() => running.child.kill("SIGKILL"));
  return { ...running, node };
}

async function startVictim(store: string, signal: NodeJS.Signals, moment: Moment) {
  const hit = Promise.withResolvers<void>();
  let countdown = moment === "fetching" ? CHUNK_SIZE + 2 : 3;
  const count = (matches: boolean): undefined => {
    if (!matches || --countdown !== 0) return;
    worker.child.kill(signal);
    hit.resolve();
  };
  const worker =
    moment === "fetching"
      ? await startWorker(store, (request) => count(anyBlock(request)))
      : await startWorker(await relayTo(store, (sent) => count(moment.test(sent))), () => {});
  return { ...worker, hit: Promise.race([hit.promise, worker.finished]) };
}

async function runThreeWorkers(store: string, stoppedAt: Moment): Promise<void> {
  const killed = await startVictim(store, "SIGKILL", "fetching");
  const stopped = await startVictim(store, "SIGSTOP", stoppedAt);
  let completed: Promise<number[]> | undefined;
  // Held back, or it might do all the work before the others have any.
  const survivor = await startWorker(store, async (request) => {
    if (!anyBlock(request)) return;
    completed ??= Promise.all([killed.hit, stopped.hit]).then(() => slotsMarked(store, "blocks", "completed"));
    await completed;
  });

  const survived = await survivor.finished;
  assert.equal(survived.code, 0, `the survivor did not finish the others' work:\n${survived.stderr}`);
  assert.equal((await killed.finished).signal, "SIGKILL");
  await assertHolds(store, finalizedRange);

  assert.ok(stopped.child.kill("SIGCONT"), "the worker had ended before it could be stopped");
  const resumed = await stopped.finished;
  assert.equal(resumed.code, 0, resumed.stderr);
  await assertHolds(store, finalizedRange);
  assert.deepEqual(await slotsWritten(store), slotsIn(finalizedRange));

  const fetchedAgain = new Set(slotsAskedOf(survivor.node)).intersection(new Set(await completed));
  assert.deepEqual([...fetchedAgain], [], "the survivor fetched what the others had completed");
  const claimed = Number(subjectOf(survivor.node.requests.find(anyBlock) ?? assert.fail()).id);
  assert.ok(!slotsAskedOf(stopped.node).includes(claimed), `two workers with live claims fetched slot ${claimed}`);
}

describe("of three workers, one is killed, and one is stopped until past its lease", SIDE_BY_SIDE, () => {
  for (const { kind, newStore } of stores) {
    test(`${kind}, while it fetches`, () => runThreeWorkers(newStore(), "fetching"));
    if (kind === "parquet") continue;
    test(`${kind}, inside a commit`, () => runThreeWorkers(newStore(), STEPS[kind].rows));
  }
});
