// Waits for conditions, so that no test depends on how fast the machine is.

import { setTimeout as sleep } from "node:timers/promises";

/** Well past the end of a dead worker's lease. */
const DEADLINE_MS = 60_000;
const PAUSE_MS = 5;

/** Repeats `attempt` until it does not throw. At the deadline, its last error is the test's. */
export async function eventually<Result>(attempt: () => Result | Promise<Result>): Promise<Result> {
  const deadline = Date.now() + DEADLINE_MS;
  for (; ; await sleep(PAUSE_MS)) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
