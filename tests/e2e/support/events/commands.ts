// Command lines that index contracts.

import assert from "node:assert/strict";
import type { RunResult } from "../chainkeep.ts";
import type { Flags, Node } from "../commands.ts";
import { trySyncRpc } from "../execution/commands.ts";
import { EXECUTION } from "../follow-layers.ts";
import { type Follower, follow } from "../follow-process.ts";
import { type Contracts, contractsFile } from "./contracts.ts";

export type Run = RunResult & { store: string };

/** With no contracts, the store's own are meant. The loaders are left to chainkeep. */
export function eventFlags(contracts?: Contracts, flags: Flags = {}): Flags {
  return { loaders: undefined, contracts: contracts && contractsFile(contracts), ...flags };
}

/** By default into a new store, however that ends. */
export function trySyncEvents(nodes: Node | Node[], contracts?: Contracts, flags: Flags = {}): Promise<Run> {
  return trySyncRpc(nodes, eventFlags(contracts, flags));
}

/** Must succeed. */
export async function syncEvents(nodes: Node | Node[], contracts?: Contracts, flags: Flags = {}): Promise<Run> {
  const run = await trySyncEvents(nodes, contracts, flags);
  assert.equal(run.code, 0, run.stderr);
  return run;
}

export function followEvents({ url }: Node, contracts?: Contracts, flags: Flags = {}): Follower {
  return follow({ layer: EXECUTION, url }, eventFlags(contracts, flags));
}
