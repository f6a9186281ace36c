// Reads a ClickHouse store as a user would: through its views, over HTTP.

import { askClickHouse } from "../../../tools/databases/clickhouse-client.ts";
import { type Engine, parseRows } from "./engine.ts";
import { schemaName } from "./stores.ts";

const AS_JSON = {
  default_format: "JSONEachRow",
  date_time_output_format: "iso",
  output_format_json_quote_64bit_integers: "0",
};

export const CLICKHOUSE: Engine = {
  // All others are views that apply FINAL themselves.
  tableSource: (store, table, schema) =>
    `${schemaName(store, schema)}.${table}${table === "transformer_progress" ? " FINAL" : ""}`,
  selectAll: (store, statements) =>
    Promise.all(statements.map(async (sql) => parseRows(await askClickHouse(store, sql, AS_JSON)))),
  async columns(store, schema) {
    const sql = `
      SELECT table AS table_name, name AS column_name, type FROM system.columns
      WHERE database = '${schemaName(store, schema)}' AND default_kind != 'MATERIALIZED'
      ORDER BY table, position`;
    return (await this.selectAll(store, [sql])).flat();
  },
};
