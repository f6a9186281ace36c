// Reads a Parquet store as a user would: with the DuckDB command line and a plain glob.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import {
  BLOCK_TABLES,
  type BlockTable,
  EXECUTION_POSITION_COLUMNS,
  EXECUTION_TABLES,
  type ExecutionTable,
  integer,
  POSITION_COLUMNS,
  type Row,
} from "./rows.ts";

const END_OF_RESULT = "end-of-result";
const MAX_OUTPUT_BYTES = 512 * 1024 * 1024;

/** `JSON.parse` alone would round integers above 2^53. DuckDB writes every double with a point or an exponent. */
function keepIntegersExact(_key: string, value: unknown, context?: { source?: string }): unknown {
  const source = context?.source ?? "";
  return typeof value === "number" && /^-?\d+$/.test(source) ? integer(BigInt(source)) : value;
}

function parseRows(lines: string): Row[] {
  return lines
    .split("\n")
    .filter((line) => line !== "")
    .map((line) => JSON.parse(line, keepIntegersExact));
}

/** Runs `SELECT` statements in one DuckDB process, and gives the rows of each. */
export async function queryAll(statements: readonly string[]): Promise<Row[][]> {
  const script = statements.map((sql) => `SELECT to_json(result) FROM (${sql}) result; SELECT '${END_OF_RESULT}';`);
  const { stdout } = await promisify(execFile)(
    "duckdb",
    ["-no-init", "-bail", "-list", "-noheader", "-c", script.join("\n")],
    { env: { ...process.env, TZ: "UTC" }, maxBuffer: MAX_OUTPUT_BYTES },
  );
  return stdout.split(new RegExp(`^${END_OF_RESULT}$`, "m"), statements.length).map(parseRows);
}

export async function query(sql: string): Promise<Row[]> {
  return (await queryAll([sql])).flat();
}

/** A table as it goes in a `FROM` clause. */
export function tableSource(store: string, table: string, schema: "consensus" | "execution" = "consensus"): string {
  return `read_parquet('${join(store, schema, table, "*.parquet").replaceAll("'", "''")}')`;
}

function selectInOrder(store: string, table: string): string {
  const position = POSITION_COLUMNS[table as BlockTable];
  const order = position === undefined ? "ALL" : ["slot", position].filter(Boolean).join(", ");
  return `SELECT * FROM ${tableSource(store, table)} ORDER BY ${order}`;
}

function selectExecutionInOrder(store: string, table: string): string {
  const position = EXECUTION_POSITION_COLUMNS[table as ExecutionTable];
  const order = position === undefined ? "ALL" : ["block_number", ...position].join(", ");
  return `SELECT * FROM ${tableSource(store, table, "execution")} ORDER BY ${order}`;
}

async function queryEach<Table extends string>(
  tables: readonly Table[],
  select: (table: Table) => string,
): Promise<Record<Table, Row[]>> {
  const results = await queryAll(tables.map(select));
  return Object.fromEntries(tables.map((table, index) => [table, results[index]])) as Record<Table, Row[]>;
}

/** Whole tables, by default all that come from blocks. Those are in the oracle's order, others by every column. */
export function readTables<Table extends string = BlockTable>(
  store: string,
  tables: readonly Table[] = BLOCK_TABLES as Table[],
): Promise<Record<Table, Row[]>> {
  return queryEach(tables, (table) => selectInOrder(store, table));
}

/** As `readTables`, in the `execution` schema. */
export function readExecutionTables<Table extends string = ExecutionTable>(
  store: string,
  tables: readonly Table[] = EXECUTION_TABLES as Table[],
): Promise<Record<Table, Row[]>> {
  return queryEach(tables, (table) => selectExecutionInOrder(store, table));
}

export function readTable(store: string, table: string): Promise<Row[]> {
  return query(selectInOrder(store, table));
}
