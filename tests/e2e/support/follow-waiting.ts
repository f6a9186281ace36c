// Waits for conditions, so that no test depends on how fast the machine is.

import { setTimeout as sleep } from "node:timers/promises";

/** Only a test that fails waits this long. */
const DEADLINE_MS = 180_000;
const LEAST_PAUSE_MS = 5;
const MOST_PAUSE_MS = 500;

/** Repeats `attempt` until it does not throw. At the deadline, its last error is the test's. */
export async function eventually<Result>(attempt: () => Result | Promise<Result>): Promise<Result> {
  const deadline = performance.now() + DEADLINE_MS;
  for (;;) {
    const started = performance.now();
    try {
      return await attempt();
    } catch (error) {
      if (started > deadline) throw error;
    }
    // A costly look would take the processor from what is waited for, so it gets half of the time.
    await sleep(Math.min(Math.max(performance.now() - started, LEAST_PAUSE_MS), MOST_PAUSE_MS));
  }
}
