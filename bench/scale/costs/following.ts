// A follower's finality steps, and a reader beside it.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { send, startServer } from "../../../tests/e2e/support/api/server.ts";
import { storeArguments } from "../../../tests/e2e/support/stores.ts";
import { SLOTS_PER_EPOCH } from "../../chain/beacon-block.ts";
import { cpuMsOf } from "../cpu.ts";
import { costOf, type Figure, FLAT, medianCost, repeat } from "../figure.ts";
import { Follower } from "../follower.ts";
import { restSpareCopies } from "../spare-copies.ts";
import type { Subject } from "../subject.ts";

const LATEST = "/v1/execution/blocks/latest";
/** Long enough for each of a follower's loops to have seen the new finality. */
export const STEP_MS = 750;

/** Each request follows a commit, which is the dearest case. */
export async function latestBlock(subject: Subject, runs: number): Promise<Figure[]> {
  await using follower = new Follower(subject);
  await follower.untilReady();
  const server = await startServer(["serve", ...storeArguments(subject.store)]);
  const askAfterCommit = async () => {
    const before = await cpuMsOf(server.pid);
    const head = subject.chain.grow(1);
    await follower.untilStored(head);
    return costOf(subject, async () => {
      const { status, bytes } = await send(server, LATEST);
      assert.ok(
        status === 200 && bytes.includes(subject.chain.newest.hashAt("execution", head)),
        `${LATEST}: ${bytes}`,
      );
      return (await cpuMsOf(server.pid)) - before;
    });
  };
  const [, ...costs] = await repeat(1 + runs, askAfterCommit).finally(server.stop);
  await follower.stop();
  return [{ name: "`blocks/latest` beside a follower", ...medianCost(costs), target: FLAT }];
}

export async function finalityStep(subject: Subject, runs: number): Promise<Figure[]> {
  const { chain } = subject;
  const head = chain.grow(runs * SLOTS_PER_EPOCH);
  restSpareCopies(subject);
  await using follower = new Follower(subject);
  await follower.untilStored(head);
  await follower.untilReady();
  await follower.untilQuiet();
  const step = async () => {
    const before = await follower.cpuMs();
    chain.tips.finalized += SLOTS_PER_EPOCH;
    await Promise.all([follower.untilStored(chain.grow(1)), sleep(STEP_MS)]);
    await follower.untilQuiet();
    return (await follower.cpuMs()) - before;
  };
  const costs = await repeat(runs, () => costOf(subject, step));
  await follower.stop();
  return [{ name: "A finality step", ...medianCost(costs), target: FLAT }];
}
