// What a follower costs to start, after a clean stop and after a kill.

import { readFileSync, watch } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type Cost, type Figure, FLAT, medianCost, repeat } from "../figure.ts";
import { Follower } from "../follower.ts";
import type { Subject } from "../subject.ts";

const TRIES_TO_HIT_A_COMMIT = 20;

/** A new block is waiting in each layer. */
async function start(subject: Subject): Promise<{ stored: Cost; ready: Cost }> {
  const head = subject.chain.grow(1);
  const serverBefore = await subject.serverMs();
  await using follower = new Follower(subject);
  const soFar = async () => ({ ms: await follower.cpuMs(), serverMs: (await subject.serverMs()) - serverBefore });
  await follower.untilStored(head);
  const stored = await soFar();
  await follower.untilReady();
  const ready = await soFar();
  await follower.stop();
  return { stored, ready };
}

export async function restart(subject: Subject, runs: number): Promise<Figure[]> {
  const starts = await repeat(runs, () => start(subject));
  return [
    { name: "Restart, to the first block", ...medianCost(starts.map(({ stored }) => stored)), target: FLAT },
    { name: "Restart, until `/ready`", ...medianCost(starts.map(({ ready }) => ready)), target: FLAT },
  ];
}

function holdsWriteLock(pid: number): boolean {
  return new RegExp(`^\\d+: FLOCK +\\w+ +WRITE +${pid} `, "m").test(readFileSync("/proc/locks", "utf8"));
}

/** Pauses the follower when a commit swaps a layer's folder, and leaves it paused if the commit still has its lock. */
async function pauseInCommit({ store, chain }: Subject, follower: Follower): Promise<void> {
  for (let tries = 0; tries < TRIES_TO_HIT_A_COMMIT; tries++) {
    const { promise: paused, resolve } = Promise.withResolvers<boolean>();
    const watcher = watch(store, () => {
      watcher.close();
      resolve(process.kill(follower.pid, "SIGSTOP"));
    });
    const head = chain.grow(1);
    await Promise.race([paused, follower.untilStored(head).then(() => paused)]).finally(() => watcher.close());
    // A thread stops only once its system call is over.
    await sleep(50);
    if (holdsWriteLock(follower.pid)) return;
    process.kill(follower.pid, "SIGCONT");
    await follower.untilStored(head);
  }
  throw new Error("the follower was never caught inside a commit");
}

/** A database undoes an unfinished commit itself, and the next start would only wait 20 s for the dead one's claim. */
export async function startAfterKill(subject: Subject): Promise<Figure[]> {
  const hitsCommit = subject.kind === "parquet";
  {
    await using doomed = new Follower(subject);
    await doomed.untilReady();
    if (hitsCommit) await pauseInCommit(subject, doomed);
    else await doomed.untilQuiet();
  }
  const { ready } = await start(subject);
  return [{ name: `First start after \`kill -9\` ${hitsCommit ? "in a commit" : "between commits"}`, ...ready }];
}
