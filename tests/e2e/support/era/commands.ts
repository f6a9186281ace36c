// Imports era files, and reads what the run and `status` say of them.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { EraFile } from "../../../../tools/era/e2store.ts";
import { type RunResult, runChainkeep } from "../chainkeep.ts";
import { type Flags, fetchArguments, type Range } from "../commands.ts";
import { scratchDirectory } from "../scratch.ts";
import { type Schema, storeArguments } from "../stores.ts";

export interface Import extends RunResult {
  store: string;
}

export function folderWith(files: readonly EraFile[]): string {
  const folder = scratchDirectory();
  for (const { name, bytes } of files) writeFileSync(join(folder, name), bytes, { flag: "wx" });
  return folder;
}

/** Imports a path or a folder of these files, by default into a new store, however that ends. */
export async function tryImport(from: string | readonly EraFile[], flags: Flags = {}): Promise<Import> {
  const store = flags.store ?? scratchDirectory();
  const path = typeof from === "string" ? from : folderWith(from);
  const rest = fetchArguments([], { loaders: undefined, ...flags, store });
  return { store, ...(await runChainkeep(["import", "--from", path, ...rest])) };
}

/** Must succeed. */
export async function importFiles(...args: Parameters<typeof tryImport>): Promise<Import> {
  const result = await tryImport(...args);
  assert.equal(result.code, 0, result.stderr);
  return result;
}

export function warningsOf({ stderr }: RunResult, { name }: EraFile): string[] {
  return stderr.split("\n").filter((line) => /\bwarn/i.test(line) && line.includes(name));
}

/** One warning names the file, and has each of these in the rest of its text. */
export function assertWarnedOnce(result: RunResult, file: EraFile, ...patterns: RegExp[]): void {
  const warnings = warningsOf(result, file);
  assert.equal(warnings.length, 1, `warnings about ${file.name}:\n${warnings.join("\n") || result.stderr}`);
  for (const pattern of patterns) assert.match(warnings[0].replace(file.name, ""), pattern);
}

export async function unlinkedIn(store: string, schema: Schema): Promise<Range[]> {
  const { stdout, stderr } = await runChainkeep(["status", "--json", ...storeArguments(store)]);
  assert.notEqual(stdout, "", stderr);
  const { unlinked } = JSON.parse(stdout)[schema].loaders.find(({ name }: { name: string }) => name === "blocks");
  return unlinked.map(({ start, end }: { start: number; end: number }) => [start, end]);
}
