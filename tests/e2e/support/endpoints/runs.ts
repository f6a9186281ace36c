// Runs against any number of endpoints of either layer, and what they leave in the store.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { RunResult } from "../chainkeep.ts";
import { type Flags, fetchArguments, type Node, type Range, trySync } from "../commands.ts";
import { rpcArguments, trySyncRpc } from "../execution/commands.ts";
import type { Chain } from "../follow-chains.ts";
import { CONSENSUS, type Layer, type Link, linksOf } from "../follow-layers.ts";
import { type Follower, follow } from "../follow-process.ts";
import { assertBlocks, readAll } from "../follow-store.ts";

type Run = RunResult & { store: string };

export function covering({ unit }: Layer, [start, end]: Range): Flags {
  return { [`start-${unit}`]: start, [`end-${unit}`]: end };
}

export function argumentsFor(layer: Layer, nodes: Node[], flags: Flags): string[] {
  return (layer === CONSENSUS ? fetchArguments : rpcArguments)(nodes, flags);
}

export function trySyncFrom(layer: Layer, nodes: Node[], flags: Flags = {}): Promise<Run> {
  return (layer === CONSENSUS ? trySync : trySyncRpc)(nodes, flags);
}

/** Must succeed. */
export async function syncFrom(layer: Layer, nodes: Node[], flags: Flags = {}): Promise<Run> {
  const run = await trySyncFrom(layer, nodes, flags);
  assert.equal(run.code, 0, run.stderr);
  return run;
}

export function followAll(layer: Layer, nodes: Node[], flags: Flags = {}): Follower {
  const others = nodes.slice(0, -1).flatMap(({ url }) => [`--${layer.nodeFlag}`, url]);
  return follow({ layer, url: nodes[nodes.length - 1].url }, flags, { verb: ["sync", "--follow", ...others] });
}

export function warningsIn(log: string): string[] {
  return log.split("\n").filter((line) => /^\S+ +(warning|error)\b/.test(line));
}

/** None, if the run ended before it made the store. */
export async function storedLinks(layer: Layer, store: string): Promise<Link[]> {
  if (!existsSync(join(store, layer.schema, "blocks"))) return [];
  return linksOf(layer, (await layer.read(store, ["blocks"])).blocks);
}

export async function assertStored(chain: Chain, store: string, range: Range): Promise<void> {
  assertBlocks(chain, await readAll(chain, store), await chain.expected(range));
}

/** Whatever is stored is of this chain. Gives that. */
export async function assertNothingBut(chain: Chain, store: string): Promise<Link[]> {
  const { blocks } = await chain.expected([0, (await chain.head()).position + 1]);
  const hashes = new Set(linksOf(chain.layer, blocks).map(({ hash }) => hash));
  const stored = await storedLinks(chain.layer, store);
  const strangers = stored.filter(({ hash }) => !hashes.has(hash)).map(({ position }) => position);
  assert.deepEqual(strangers, [], `blocks of another chain are stored at ${strangers}`);
  return stored;
}
