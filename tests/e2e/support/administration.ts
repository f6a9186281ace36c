// Statements that a database's administrator would run beside chainkeep.

import { askClickHouse } from "../../../tools/databases/clickhouse-client.ts";
import { psql } from "./postgres.ts";
import { kindOf, schemaName } from "./stores.ts";

/** Makes the store's consensus schema, with a table of someone else's in it. */
export async function createForeignTable(store: string, table: string): Promise<void> {
  const schema = schemaName(store);
  const rows = "AS SELECT 'precious' AS note";
  if (kindOf(store) === "postgres") {
    await psql(store, `CREATE SCHEMA ${schema}`, `CREATE TABLE ${schema}.${table} ${rows}`);
  } else {
    await askClickHouse(store, `CREATE DATABASE ${schema}`);
    await askClickHouse(store, `CREATE TABLE ${schema}.${table} ENGINE = MergeTree ORDER BY note ${rows}`);
  }
}

export const FOREIGN_ROWS = [{ note: "precious" }];

/** As a later chainkeep would leave it. */
export async function setFormatVersion(store: string, version: number): Promise<void> {
  const schema = schemaName(store);
  const row = "name = 'format_version'";
  await (kindOf(store) === "postgres"
    ? psql(store, `UPDATE ${schema}.store_info SET value = '${version}' WHERE ${row}`)
    : askClickHouse(store, `ALTER TABLE ${schema}_data.ledger UPDATE value = '${version}' WHERE ${row}`, {
        mutations_sync: "2",
      }));
}
