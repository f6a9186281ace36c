// Followers that last no longer than the test that starts them.

import assert from "node:assert/strict";
import { type RunResult, startChainkeep } from "./chainkeep.ts";
import { afterTest } from "./cleanup.ts";
import { type Flags, fetchArguments } from "./commands.ts";
import type { Chain } from "./follow-chains.ts";
import { scratchDirectory } from "./scratch.ts";

export type Source = Pick<Chain, "layer" | "url">;

export interface Follower {
  store: string;
  finished: Promise<RunResult>;
  /** With SIGTERM, which must end it with exit code 0. */
  stop(): Promise<void>;
  /** With SIGKILL, which must find it still running. */
  kill(): Promise<void>;
}

export function nodeFlag({ layer, url }: Source): Flags {
  return { [layer.nodeFlag]: url };
}

export function startingAt({ layer }: Source, position: number): Flags {
  return { [`start-${layer.unit}`]: position };
}

export function endingAt({ layer }: Source, position: number): Flags {
  return { [`end-${layer.unit}`]: position };
}

/** By default into a new store. A chain that moves makes requests fail, so these are retried. */
export function follow(source: Source, flags: Flags = {}, { verb = ["sync", "--follow"], env = {} } = {}): Follower {
  const store = flags.store ?? scratchDirectory();
  const settings = { ...nodeFlag(source), "poll-ms": 20, "retry-for": 60, ...flags, store };
  const { child, finished } = startChainkeep([...verb, ...fetchArguments([], settings)], { env });
  afterTest(() => {
    child.kill("SIGKILL");
    return finished;
  });

  async function endWith(signal: NodeJS.Signals, expected: Pick<RunResult, "code" | "signal">): Promise<void> {
    assert.ok(child.kill(signal), "the follower had already ended");
    const result = await finished;
    assert.deepEqual({ code: result.code, signal: result.signal }, expected, result.stderr);
  }
  return {
    store,
    finished,
    stop: () => endWith("SIGTERM", { code: 0, signal: null }),
    kill: () => endWith("SIGKILL", { code: null, signal: "SIGKILL" }),
  };
}
