// Reads a Parquet store as a user would: with the DuckDB command line and a plain glob.

import { globSync } from "node:fs";
import { join } from "node:path";
import { type Engine, runClient, selectAsJson } from "./engine.ts";
import type { Row } from "./rows.ts";
import type { Schema } from "./stores.ts";

/** Runs `SELECT` statements in one DuckDB process, and gives the rows of each. */
export function queryAll(statements: readonly string[]): Promise<Row[][]> {
  return selectAsJson(statements, (sql) => runClient("duckdb", ["-no-init", "-bail", "-list", "-noheader", "-c", sql]));
}

export async function query(sql: string): Promise<Row[]> {
  return (await queryAll([sql])).flat();
}

export function tableSource(store: string, table: string, schema: Schema = "consensus"): string {
  return `read_parquet('${join(store, schema, table, "*.parquet").replaceAll("'", "''")}')`;
}

export const DUCKDB: Engine = {
  tableSource,
  selectAll: (_store, statements) => queryAll(statements),
  async columns(store, schema) {
    const describe = (table: string) =>
      `SELECT '${table}' AS table_name, column_name, column_type AS type
       FROM (DESCRIBE FROM ${tableSource(store, table, schema)})`;
    const tables = globSync("*", { cwd: join(store, schema) });
    return tables.length === 0 ? [] : (await queryAll(tables.map(describe))).flat();
  },
};
