// Reads a lake in DuckDB, with the statements of the manual.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runClient, selectAsJson } from "../engine.ts";
import type { Row } from "../rows.ts";

export const MANIFEST = "_manifest.json";

const manual = readFileSync(new URL("../../../../docs/export.md", import.meta.url), "utf8");
const VIEW = manual.match(/(?<=```sql\n)[^`]+/)?.[0] ?? assert.fail("the manual has no SQL");

export interface Extent {
  start: number;
  end: number;
}

export interface Manifest {
  ranges: Extent[];
  stale: Extent[];
  files: (Extent & { name: string; rows: number; bytes: number; full: boolean })[];
}

/** `table` is such as `execution.logs`. */
export const folderOf = (lake: string, table: string): string => join(lake, ...table.split("."));

export function manifestOf(lake: string, table: string): Manifest {
  return JSON.parse(readFileSync(join(folderOf(lake, table), MANIFEST), "utf8"));
}

export const namesIn = ({ files }: Manifest): string[] => files.map(({ name }) => name);

/** In the order of the files, and of the rows in each. */
export async function readLake(lake: string, table: string): Promise<Row[]> {
  const view = VIEW.replaceAll("mainnet/execution/logs", folderOf(lake, table));
  const run = (sql: string) => runClient("duckdb", ["-no-init", "-bail", "-list", "-noheader", "-c", view + sql]);
  return (await selectAsJson(["FROM logs"], run)).flat();
}

/** The table's folder has the manifest, its files and `others`, and nothing else. */
export function assertTidy(lake: string, table: string, others: string[] = []): void {
  const expected = [MANIFEST, ...namesIn(manifestOf(lake, table)), ...others];
  assert.deepEqual(readdirSync(folderOf(lake, table)).sort(), expected.sort());
}
