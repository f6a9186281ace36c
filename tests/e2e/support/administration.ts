// Statements that a database's administrator would run beside chainkeep.

import { askClickHouse } from "../../../tools/databases/clickhouse-client.ts";
import { psql } from "./postgres.ts";
import { tamperWith } from "./store-files.ts";
import { kindOf, type Schema, schemaName } from "./stores.ts";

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
export async function setFormatVersion(store: string, version: number, layer: Schema = "consensus"): Promise<void> {
  const schema = schemaName(store, layer);
  const row = "name = 'format_version'";
  if (kindOf(store) === "parquet") {
    const select = `SELECT name, if(${row}, '${version}', value) AS value FROM original`;
    return tamperWith(store, "store_info", select, layer);
  }
  await (kindOf(store) === "postgres"
    ? psql(store, `UPDATE ${schema}.store_info SET value = '${version}' WHERE ${row}`)
    : askClickHouse(store, `ALTER TABLE ${schema}_data.ledger UPDATE value = '${version}' WHERE ${row}`, {
        mutations_sync: "2",
      }));
}
