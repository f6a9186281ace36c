// A command that runs until it is stopped, and whose log can be read meanwhile.

import assert from "node:assert/strict";
import { type RunOptions, type RunResult, startChainkeep } from "../chainkeep.ts";
import { eventually } from "../follow-waiting.ts";

export interface Workload extends AsyncDisposable {
  finished: Promise<RunResult>;
  /** Its stderr so far. */
  log(): string;
  /** Where it serves the metrics and probes, once it has said so. */
  address(): Promise<string>;
  /** With SIGTERM, which must end it with exit code 0. */
  stop(): Promise<void>;
  /** With SIGKILL, which must find it still running. */
  kill(): Promise<void>;
}

export function startWorkload(args: readonly string[], options: RunOptions = {}): Workload {
  const { child, finished } = startChainkeep(args, options);
  let log = "";
  child.stderr?.on("data", (bytes) => {
    log += bytes;
  });

  async function endWith(signal: NodeJS.Signals, expected: Pick<RunResult, "code" | "signal">): Promise<void> {
    assert.ok(child.kill(signal), `it had already ended:\n${log}`);
    const result = await finished;
    assert.deepEqual({ code: result.code, signal: result.signal }, expected, log);
  }
  return {
    finished,
    log: () => log,
    address: () => eventually(() => log.match(/metrics are at (\S+)\/metrics/)?.[1] ?? assert.fail(log)),
    stop: () => endWith("SIGTERM", { code: 0, signal: null }),
    kill: () => endWith("SIGKILL", { code: null, signal: "SIGKILL" }),
    async [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      await finished;
    },
  };
}
