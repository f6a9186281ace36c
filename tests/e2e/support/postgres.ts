// Reads a PostgreSQL store as a user would: with psql.

import { type Engine, runClient, selectAsJson } from "./engine.ts";
import { partsOf, schemaName } from "./stores.ts";

/** Runs the commands on one connection. Gives the rows as bare text. */
export function psql(store: string, ...commands: string[]): Promise<string> {
  const flags = ["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1"];
  return runClient("psql", [...flags, ...commands.map((sql) => `--command=${sql}`), partsOf(store).location]);
}

export const POSTGRES: Engine = {
  tableSource: (store, table, schema) => `${schemaName(store, schema)}.${table}`,
  selectAll: (store, statements) => selectAsJson(statements, (script) => psql(store, script)),
  async columns(store, schema) {
    const sql = `
      SELECT relname AS table_name, attname AS column_name,
        format_type(atttypid, atttypmod) || CASE WHEN attnotnull THEN '' ELSE ' NULL' END AS type
      FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace n ON n.oid = relnamespace
      WHERE nspname = '${schemaName(store, schema)}' AND relkind IN ('r', 'p') AND NOT relispartition AND attnum > 0
      ORDER BY relname, attnum`;
    return (await this.selectAll(store, [sql])).flat();
  },
};
