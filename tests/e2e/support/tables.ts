// Reads a store of any kind with its own engine, into rows that compare with the oracles'.

import { isDeepStrictEqual } from "node:util";
import { CLICKHOUSE } from "./clickhouse.ts";
import { DUCKDB } from "./duckdb.ts";
import type { Engine } from "./engine.ts";
import { POSTGRES } from "./postgres.ts";
import {
  BLOCK_TABLES,
  type BlockTable,
  EXECUTION_TABLES,
  type ExecutionTable,
  type Row,
  timestamp,
  type Value,
} from "./rows.ts";
import { documented } from "./schema-page.ts";
import { kindOf, type Schema } from "./stores.ts";

/** For the types that the engines write differently in JSON. */
const COMMON_FORMS: Record<string, (value: Value) => Value> = {
  uint256: String,
  float64: Number,
  timestamp: (value) => timestamp(Date.parse(String(value)) / 1000),
};

export function engineOf(store: string): Engine {
  return { parquet: DUCKDB, postgres: POSTGRES, clickhouse: CLICKHOUSE }[kindOf(store)];
}

/** A table as it goes in a `FROM` clause. */
export function sourceOf(store: string, table: string, schema: Schema = "consensus"): string {
  return engineOf(store).tableSource(store, table, schema);
}

export async function select(store: string, sql: string): Promise<Row[]> {
  return (await engineOf(store).selectAll(store, [sql])).flat();
}

/** The name and type of each column, by table. Empty if the store has no such layer. */
export async function readColumns(store: string, schema: Schema = "consensus"): Promise<Record<string, Value[][]>> {
  const tables = Map.groupBy(await engineOf(store).columns(store, schema), (row) => String(row.table_name));
  return Object.fromEntries(
    [...tables].map(([table, rows]) => [table, rows.map((row) => [row.column_name ?? null, row.type ?? null])]),
  );
}

export function inCommonForm(rows: Row[], schema: Schema, table: string): Row[] {
  for (const { name, type } of documented(schema, table).columns) {
    const convert = COMMON_FORMS[type];
    if (!convert) continue;
    for (const row of rows) if (row[name] !== null && row[name] !== undefined) row[name] = convert(row[name]);
  }
  return rows;
}

/** Whole tables, each in the order of its key, which is the oracles'. */
export async function readLayer<Table extends string>(
  store: string,
  schema: Schema,
  tables: readonly Table[],
): Promise<Record<Table, Row[]>> {
  const statements = tables.map(
    (table) => `SELECT * FROM ${sourceOf(store, table, schema)} ORDER BY ${documented(schema, table).key}`,
  );
  const results = await engineOf(store).selectAll(store, statements);
  const entries = tables.map((table, index) => [table, inCommonForm(results[index] ?? [], schema, table)]);
  return Object.fromEntries(entries);
}

/** By default all that come from blocks. */
export function readTables<Table extends string = BlockTable>(
  store: string,
  tables: readonly Table[] = BLOCK_TABLES as Table[],
): Promise<Record<Table, Row[]>> {
  return readLayer(store, "consensus", tables);
}

/** As `readTables`, in the `execution` schema. */
export function readExecutionTables<Table extends string = ExecutionTable>(
  store: string,
  tables: readonly Table[] = EXECUTION_TABLES as readonly string[] as Table[],
): Promise<Record<Table, Row[]>> {
  return readLayer(store, "execution", tables);
}

export async function readTable(store: string, table: string): Promise<Row[]> {
  return Object.values(await readTables(store, [table])).flat();
}

/** A database may finish a commit after its client was killed. So this reads again if one landed meanwhile. */
export async function betweenCommits<Result>(
  store: string,
  schema: Schema,
  read: () => Promise<Result>,
): Promise<Result> {
  if (kindOf(store) === "parquet") return read();
  const changes = () => readLayer(store, schema, ["changes"]);
  for (;;) {
    const before = await changes();
    const result = await read();
    if (isDeepStrictEqual(await changes(), before)) return result;
  }
}
