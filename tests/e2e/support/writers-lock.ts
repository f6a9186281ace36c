// The lock that each commit to a Parquet store holds, which is a flock on the store's folder.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { afterTest } from "./cleanup.ts";
import { runProgram } from "./program.ts";

/** Waits for the end of the commit that is under way, if there is one. */
export async function untilUnlocked(store: string): Promise<void> {
  const { code, stderr } = await runProgram("flock", [store, "true"]);
  assert.equal(code, 0, stderr);
}

/** As a writer that is paused inside a commit does. It lasts as long as the test. */
export async function holdWritersLock(store: string): Promise<void> {
  const holder = spawn("flock", [store, "sh", "-c", "echo && cat"]);
  afterTest(() => holder.stdin.end());
  await once(holder.stdout, "data");
}
