// Followers that last no longer than the test that starts them.

import { afterTest } from "./cleanup.ts";
import { type Flags, fetchArguments } from "./commands.ts";
import type { Chain } from "./follow-chains.ts";
import { startWorkload, type Workload } from "./operating/workload.ts";
import { scratchDirectory } from "./scratch.ts";

export type Source = Pick<Chain, "layer" | "url">;

export interface Follower extends Workload {
  store: string;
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
  const workload = startWorkload([...verb, ...fetchArguments([], settings)], { env: { METRICS_PORT: "0", ...env } });
  afterTest(workload[Symbol.asyncDispose]);
  return { ...workload, store };
}
