// What the three query engines have in common.

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { integer, type Row } from "./rows.ts";
import type { Schema } from "./stores.ts";

export interface Engine {
  /** A table as it goes in a `FROM` clause. */
  tableSource(store: string, table: string, schema: Schema): string;
  /** Runs `SELECT` statements, and gives the rows of each. */
  selectAll(store: string, statements: readonly string[]): Promise<Row[][]>;
  /** Each column of a layer in order, as `table_name`, `column_name` and `type`. None if there is no such layer. */
  columns(store: string, schema: Schema): Promise<Row[]>;
}

const END_OF_RESULT = "end-of-result";
const MAX_OUTPUT_BYTES = 512 * 1024 * 1024;

/** `JSON.parse` alone would round integers above 2^53. */
function keepIntegersExact(_key: string, value: unknown, context?: { source?: string }): unknown {
  const source = context?.source ?? "";
  return typeof value === "number" && /^-?\d+$/.test(source) ? integer(BigInt(source)) : value;
}

export function parseRows(lines: string): Row[] {
  return lines
    .split("\n")
    .filter((line) => line !== "")
    .map((line) => JSON.parse(line, keepIntegersExact));
}

export async function runClient(program: string, args: readonly string[]): Promise<string> {
  const env = { ...process.env, TZ: "UTC", PGTZ: "UTC", PGCLIENTENCODING: "UTF8" };
  return (await promisify(execFile)(program, args, { env, maxBuffer: MAX_OUTPUT_BYTES })).stdout;
}

/** Runs all statements in one script, in the SQL that DuckDB and PostgreSQL share. */
export async function selectAsJson(
  statements: readonly string[],
  run: (script: string) => Promise<string>,
): Promise<Row[][]> {
  const script = statements.map((sql) => `SELECT to_json(result) FROM (${sql}) result; SELECT '${END_OF_RESULT}';`);
  const output = await run(script.join("\n"));
  return output.split(new RegExp(`^${END_OF_RESULT}$`, "m"), statements.length).map(parseRows);
}
