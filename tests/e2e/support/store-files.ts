// A store's files, as opposed to its rows.

import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { globSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runProgram } from "./program.ts";
import { scratchDirectory } from "./scratch.ts";

export function tableNames(store: string): string[] {
  return readdirSync(join(store, "consensus"));
}

/** A digest of each file that a reader can see; the store's hidden working folder is left out. */
export function fingerprint(store: string): Record<string, string> {
  const files = globSync("**", { cwd: store }).filter((path) => statSync(join(store, path)).isFile());
  return Object.fromEntries(files.map((path) => [path, hash("sha256", readFileSync(join(store, path)))]));
}

/** Overwrites each of a table's files with the result of `select`, which reads it as `original`. */
export async function tamperWith(store: string, table: string, select: string): Promise<void> {
  const edited = join(scratchDirectory(), "edited.parquet");
  for (const file of globSync(join(store, "consensus", table, "*.parquet"))) {
    const copy = `COPY (WITH original AS (FROM '${file}') ${select}) TO '${edited}' (COMPRESSION zstd)`;
    const { code, stderr } = await runProgram("duckdb", ["-no-init", "-c", copy]);
    assert.equal(code, 0, stderr);
    // In place, as a failing disk would do it, so that every hard link sees the change.
    writeFileSync(file, readFileSync(edited));
  }
}
