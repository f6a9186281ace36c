// Command lines that name execution nodes.

import assert from "node:assert/strict";
import { type RunOptions, type RunResult, runChainkeep } from "../chainkeep.ts";
import { type Flags, fetchArguments, type Node, type Range } from "../commands.ts";
import { scratchDirectory } from "../scratch.ts";
import { type ExecutionChain, numberOf } from "./made-up-chain.ts";
import { serveExecution } from "./node.ts";

export const PATIENT: Flags = { "retry-for": 10 };

export function withinBlocks([start, end]: Range): Flags {
  return { "start-block": start, "end-block": end };
}

export function rpcArguments(nodes: Node | Node[], flags: Flags): string[] {
  return [...[nodes].flat().flatMap(({ url }) => ["--rpc", url]), ...fetchArguments([], flags)];
}

/** Syncs, by default into a new store, however that ends. */
export async function trySyncRpc(
  nodes: Node | Node[],
  flags: Flags = {},
  options: RunOptions = {},
): Promise<RunResult & { store: string }> {
  const store = flags.store ?? scratchDirectory();
  return { store, ...(await runChainkeep(["sync", ...rpcArguments(nodes, { ...flags, store })], options)) };
}

/** Must succeed. Gives the store, by default a new one. */
export async function syncRpc(nodes: Node | Node[], flags: Flags = {}, options: RunOptions = {}): Promise<string> {
  const { code, stderr, store } = await trySyncRpc(nodes, flags, options);
  assert.equal(code, 0, stderr);
  return store;
}

/** Syncs all of a chain in memory, however that ends. */
export async function trySyncChain(told: ExecutionChain, flags: Flags = {}): ReturnType<typeof trySyncRpc> {
  return trySyncRpc(await serveExecution(told), { "start-block": numberOf(told.blocks[0]), ...flags });
}

/** Must succeed. Gives the store, by default a new one. */
export async function syncChain(told: ExecutionChain, flags: Flags = {}): Promise<string> {
  return syncRpc(await serveExecution(told), { "start-block": numberOf(told.blocks[0]), ...flags });
}
