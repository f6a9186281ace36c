// Command lines of `chainkeep export`.

import assert from "node:assert/strict";
import { type RunOptions, type RunResult, runChainkeep } from "../chainkeep.ts";
import { FAILURE, type Flags, fetchArguments } from "../commands.ts";
import { type Nodes, runPrinted } from "../repair/findings.ts";

export function exportArguments(store: string, tables: string, flags: Flags = {}): string[] {
  const names = tables ? tables.split(" ") : [];
  return ["export", ...names, ...fetchArguments([], { loaders: undefined, ...flags, store })];
}

/** `tables` are apart by spaces. */
export function tryExport(store: string, tables: string, flags?: Flags, options?: RunOptions): Promise<RunResult> {
  return runChainkeep(exportArguments(store, tables, flags), options);
}

/** Must succeed. */
export async function exportTables(...args: Parameters<typeof tryExport>): Promise<RunResult> {
  const result = await tryExport(...args);
  assert.equal(result.code, 0, result.stderr);
  return result;
}

/** The export has written nothing, and says why. */
export function assertGap({ code, stdout, stderr }: RunResult, gap: RegExp): void {
  assert.deepEqual({ code, stdout }, { code: FAILURE, stdout: "" }, stderr);
  assert.match(stderr, gap);
}

/** Runs the commands that an export has printed. */
export function fillGaps(store: string, result: RunResult, nodes: Nodes): Promise<void> {
  const commands = result.stderr.match(/(?<=^ {4})chainkeep .*/gm) ?? [];
  return runPrinted(store, { ...result, findings: [], commands }, nodes);
}
