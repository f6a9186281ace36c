// Whenever the process ends, a reader finds each block whole or absent, and the same command finishes the job.

import assert from "node:assert/strict";
import { describe, type TestContext, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { HANG, type ProxyRequest, type Rule } from "../../tools/devnet/proxy.ts";
import { type RunResult, startChainkeep } from "./support/chainkeep.ts";
import { assertFailed, fetchArguments, slotsIn, sync } from "./support/commands.ts";
import { anyBlock, block, delayedBy, when } from "./support/rules.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { seededBy } from "./support/seeds.ts";
import { proxyTo } from "./support/servers.ts";
import { SIDE_BY_SIDE, type StoreMaker, sizeFor, startStores } from "./support/store-servers.ts";
import { readColumns } from "./support/tables.ts";
import { startTestbed } from "./support/testbed.ts";

const { devnet, finalizedRange, assertHolds, assertWhole } = await startTestbed();
const { stores } = await startStores();
const { setting, seededBelow } = seededBy("CRASH_SEED");

const CHUNK_SIZE = 2;
const WORKERS = 3;
/** Beyond the first jobs, which a slow node makes longer. */
const MIDWAY = 70;

/** Far longer than a test may last, so that only the signal can end a wait for the node. */
const ENDLESS_SECONDS = 3600;

interface Interruption {
  signal: NodeJS.Signals;
  /** Counting from a request, and not from the start, lands alike on slow and fast machines. */
  at: (request: ProxyRequest) => boolean;
  delayMs: number;
}

async function interruptedSync(store: string, rule: Rule, { signal, at, delayMs }: Interruption): Promise<RunResult> {
  const reached = Promise.withResolvers<void>();
  const node = await proxyTo(devnet, (request, forward) => {
    if (at(request)) reached.resolve();
    return rule(request, forward);
  });
  const flags = { store, "chunk-size": CHUNK_SIZE, workers: WORKERS, timeout: ENDLESS_SECONDS };
  const { child, finished } = startChainkeep(["sync", ...fetchArguments(node, flags)]);
  await Promise.race([reached.promise.then(() => sleep(delayMs)), finished]);
  child.kill(signal);
  return finished;
}

/** Every other kill is aimed past a commit: at more blocks than the workers hold with a chunk each. */
function momentOf(kill: number): Interruption["at"] {
  const afterCommit = kill % 2 === 0;
  let left = (afterCommit ? WORKERS * CHUNK_SIZE + 1 : 4) + seededBelow(afterCommit ? 12 : 36, `request ${kill}`);
  return (request) => (!afterCommit || anyBlock(request)) && --left === 0;
}

/** `store_info` is the last table to be created. */
async function isCreated(store: string): Promise<boolean> {
  return "store_info" in (await readColumns(store));
}

async function killRepeatedly(context: TestContext, { newStore }: StoreMaker, kills: number): Promise<void> {
  context.diagnostic(setting);
  const total = slotsIn(finalizedRange).length;
  let store = newStore();
  let covered: number[] = [];
  let killsAmidCommits = 0;

  // Where a kill lands depends on the machine, so they go on until enough have landed between a run's commits.
  for (let kill = 0; kill < kills || killsAmidCommits < kills / 3; kill++) {
    assert.ok(kill < 10 * kills, `only ${killsAmidCommits} of ${kill} kills came between a run's commits`);
    if (covered.length === total) [store, covered] = [newStore(), []];
    const at = momentOf(kill);
    const delayMs = seededBelow(30, `delay ${kill}`);
    const result = await interruptedSync(store, delayedBy(3), { signal: "SIGKILL", at, delayMs });
    assert.ok(result.signal === "SIGKILL" || result.code === 0, result.stderr);

    const before = covered;
    covered = (await isCreated(store)) ? await assertWhole(store) : [];
    assert.ok(new Set(covered).isSupersetOf(new Set(before)), "completed slots were lost");
    if (covered.length > before.length && covered.length < total) killsAmidCommits++;
  }

  await assertHolds(await sync(devnet, { store }), finalizedRange);
}

describe("SIGKILL at random moments leaves each block whole or absent", SIDE_BY_SIDE, () => {
  for (const maker of stores) {
    const kills = sizeFor(maker.kind, { full: 30, reduced: 5 });
    test(`${maker.kind}, ${kills} times`, (context) => killRepeatedly(context, maker, kills));
  }
});

for (const signal of ["SIGTERM", "SIGINT"] as const) {
  const nodes = { "is slow": delayedBy(10), hangs: when(block(slotsIn([MIDWAY, MIDWAY + 10])), () => HANG) };
  for (const [behaviour, rule] of Object.entries(nodes)) {
    test(`${signal} while the node ${behaviour} ends the run in good order`, async () => {
      const store = scratchDirectory();
      // A process that had to end itself by force would print no reason.
      assertFailed(await interruptedSync(store, rule, { signal, at: block([MIDWAY]), delayMs: 0 }), /interrupted/i);
      const covered = await assertWhole(store);
      assert.ok(covered.length > 0 && !covered.includes(devnet.finalizedSlot));
    });
  }
}
