// A store's files, as opposed to its rows.

import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { globSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Range } from "./commands.ts";
import { runProgram } from "./program.ts";
import { scratchDirectory } from "./scratch.ts";
import type { Schema } from "./stores.ts";

export function tableNames(store: string): string[] {
  return readdirSync(join(store, "consensus"));
}

/** A digest of each file that a reader can see; the store's hidden working folder is left out. */
export function fingerprint(store: string): Record<string, string> {
  const files = globSync("**", { cwd: store }).filter((path) => statSync(join(store, path)).isFile());
  return Object.fromEntries(files.map((path) => [path, hash("sha256", readFileSync(join(store, path)))]));
}

/** DuckDB would make every column nullable. The write is in place, as a failing disk's, so every hard link sees it. */
const WRITE_WITH_OWN_SCHEMA = `
import sys, pyarrow.parquet as pq
for file, edited in zip(sys.argv[1::2], sys.argv[2::2]):
    rows = pq.ParquetFile(edited).read().cast(pq.read_schema(file))
    with open(file, "wb") as out: pq.write_table(rows, out, compression="zstd")`;

export function filesOf(store: string, table: string, schema: Schema = "consensus"): string[] {
  return globSync(join(store, schema, table, "*.parquet")).sort();
}

/** The positions or ids that each of a table's files is named by, in order, by the file's path. */
export function rangesOfFiles(store: string, table: string, schema?: Schema): Map<string, Range> {
  const named = filesOf(store, table, schema).filter((file) => basename(file) !== "base.parquet");
  return new Map(
    named.map((file) => {
      const [first, last] = basename(file, ".parquet").split("-").map(Number);
      return [file, [first, last + 1]];
    }),
  );
}

/** Overwrites each file with the result of its `select`, which reads it as `original`. */
export async function rewriteFiles(edits: { file: string; select: string }[]): Promise<void> {
  const folder = scratchDirectory();
  const edited = (index: number) => join(folder, `${index}.parquet`);
  const copies = edits.map(
    ({ file, select }, index) => `COPY (WITH original AS (FROM '${file}') ${select}) TO '${edited(index)}';`,
  );
  for (const [program, ...args] of [
    ["duckdb", "-no-init", "-bail", "-c", copies.join("\n")],
    ["python", "-c", WRITE_WITH_OWN_SCHEMA, ...edits.flatMap(({ file }, index) => [file, edited(index)])],
  ] as const) {
    const { code, stderr } = await runProgram(program, args);
    assert.equal(code, 0, stderr);
  }
}

/** As `rewriteFiles`, for all of a table's files. */
export function tamperWith(store: string, table: string, select: string, schema?: Schema): Promise<void> {
  return rewriteFiles(filesOf(store, table, schema).map((file) => ({ file, select })));
}
