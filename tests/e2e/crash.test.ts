// Whenever the process ends, a reader finds each block whole or absent, and the same command finishes the job.

import assert from "node:assert/strict";
import { hash, randomInt } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { HANG, type ProxyRequest, type Rule } from "../../tools/devnet/proxy.ts";
import { type RunResult, startChainkeep } from "./support/chainkeep.ts";
import { assertFailed, fetchArguments, slotsIn, sync } from "./support/commands.ts";
import { block, delayedBy, when } from "./support/rules.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { proxyTo } from "./support/servers.ts";
import { startTestbed } from "./support/testbed.ts";

const { devnet, finalizedRange, assertHolds, assertWhole } = await startTestbed();

const KILLS = 30;
const SEED = process.env.CRASH_SEED ?? String(randomInt(2 ** 32));

/** Far longer than a test may last, so that only the signal can end a wait for the node. */
const ENDLESS_SECONDS = 3600;

function seededBelow(limit: number, label: string): number {
  return hash("sha256", `${SEED} ${label}`, "buffer").readUInt32BE() % limit;
}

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
  const flags = { store, "chunk-size": 2, workers: 3, timeout: ENDLESS_SECONDS };
  const { child, finished } = startChainkeep(["sync", ...fetchArguments(node, flags)]);
  await Promise.race([reached.promise.then(() => sleep(delayMs)), finished]);
  child.kill(signal);
  return finished;
}

test(`SIGKILL at ${KILLS} random moments leaves each block whole or absent`, async (context) => {
  context.diagnostic(`CRASH_SEED=${SEED}`);
  const total = slotsIn(finalizedRange).length;
  let store = scratchDirectory();
  let covered: number[] = [];
  let killsAmidCommits = 0;

  for (let kill = 0; kill < KILLS; kill++) {
    if (covered.length === total) [store, covered] = [scratchDirectory(), []];
    let requestsLeft = 4 + seededBelow(36, `request ${kill}`);
    const at = () => --requestsLeft === 0;
    const delayMs = seededBelow(30, `delay ${kill}`);
    const result = await interruptedSync(store, delayedBy(3), { signal: "SIGKILL", at, delayMs });
    assert.ok(result.signal === "SIGKILL" || result.code === 0, result.stderr);

    const before = covered;
    covered = existsSync(join(store, "consensus", "slots")) ? await assertWhole(store) : [];
    assert.ok(new Set(covered).isSupersetOf(new Set(before)), "completed slots were lost");
    if (covered.length > before.length && covered.length < total) killsAmidCommits++;
  }

  assert.ok(killsAmidCommits >= KILLS / 3, `only ${killsAmidCommits} kills came between a run's commits`);
  await assertHolds(await sync(devnet, { store }), finalizedRange);
});

for (const signal of ["SIGTERM", "SIGINT"] as const) {
  const nodes = { "is slow": delayedBy(10), hangs: when(block(slotsIn([20, 30])), () => HANG) };
  for (const [behaviour, rule] of Object.entries(nodes)) {
    test(`${signal} while the node ${behaviour} ends the run in good order`, async () => {
      const store = scratchDirectory();
      // A process that had to end itself by force would print no reason.
      assertFailed(await interruptedSync(store, rule, { signal, at: block([20]), delayMs: 0 }), /interrupted/i);
      const covered = await assertWhole(store);
      assert.ok(covered.length > 0 && !covered.includes(devnet.finalizedSlot));
    });
  }
}
