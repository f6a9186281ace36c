// Command lines for the verbs that fetch, and what a failed run must look like.

import assert from "node:assert/strict";
import { type RunResult, runChainkeep, runSuccessfully } from "./chainkeep.ts";
import { scratchDirectory } from "./scratch.ts";
import { storeArguments } from "./stores.ts";

/** A flag's name without its dashes, and its value. `true` is a flag that takes none; `undefined` leaves it out. */
export type Flags = { store?: string } & Record<string, string | number | true | undefined>;

/** As on the command line, the end is exclusive. */
export type Range = readonly [start: number, end: number];

export interface Node {
  readonly url: string;
}

export const WIRES = ["json", "ssz"] as const;

export const FAILURE = 1;
export const BAD_USAGE = 2;

export function within([start, end]: Range): Flags {
  return { "start-slot": start, "end-slot": end };
}

export function slotsIn(...ranges: Range[]): number[] {
  return ranges.flatMap(([start, end]) => Array.from({ length: end - start }, (_, offset) => start + offset));
}

/** Nothing is retried, so that a fault cannot pass unnoticed, and no other loader adds requests or rows. */
const DEFAULT_FLAGS: Flags = { "retry-for": 0, loaders: "blocks" };

export function fetchArguments(nodes: Node | Node[], { store, ...flags }: Flags): string[] {
  const settings = Object.entries({ ...DEFAULT_FLAGS, ...flags })
    .filter(([, value]) => value !== undefined)
    .flatMap(([name, value]) => (value === true ? [`--${name}`] : [`--${name}`, String(value)]));
  return [
    ...[nodes].flat().flatMap(({ url }) => ["--beacon", url]),
    ...settings,
    ...(store === undefined ? [] : storeArguments(store)),
  ];
}

/** Syncs, by default into a new store, however that ends. */
export async function trySync(nodes: Node | Node[], flags: Flags = {}): Promise<RunResult & { store: string }> {
  const store = flags.store ?? scratchDirectory();
  return { store, ...(await runChainkeep(["sync", ...fetchArguments(nodes, { ...flags, store })])) };
}

async function fill(verb: string[], nodes: Node | Node[], flags: Flags): Promise<string> {
  const store = flags.store ?? scratchDirectory();
  await runSuccessfully([...verb, ...fetchArguments(nodes, { ...flags, store })]);
  return store;
}

/** Must succeed. Gives the store, by default a new one. */
export function sync(nodes: Node | Node[], flags: Flags = {}): Promise<string> {
  return fill(["sync"], nodes, flags);
}

/** Must succeed. Gives the store, by default a new one. */
export function load(nodes: Node | Node[], flags: Flags = {}): Promise<string> {
  return fill(["load", "backfill"], nodes, { "metrics-port": 0, ...flags });
}

/** The run ended with `code`, and its last line, after any log, says why. */
export function assertFailed(result: RunResult, reason: RegExp, code = FAILURE): void {
  assert.equal(result.code, code, `expected exit code ${code}, not ${result.signal ?? result.code}:\n${result.stderr}`);
  assert.match(result.stderr.trimEnd().split("\n").at(-1) ?? "", reason);
}

/** The run failed, and printed nothing but the line that says why. */
export function assertRefused(result: RunResult, reason: RegExp, code = FAILURE): void {
  assertFailed(result, reason, code);
  assert.match(result.stderr, /^chainkeep: .+\n$/);
  assert.equal(result.stdout, "");
}
