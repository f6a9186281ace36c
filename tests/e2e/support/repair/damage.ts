// Deletes and changes a store's rows behind chainkeep's back, with the store's own tools.

import { statSync, truncateSync } from "node:fs";
import { askClickHouse } from "../../../../tools/databases/clickhouse-client.ts";
import { psql } from "../postgres.ts";
import { filesOf, rewriteFiles } from "../store-files.ts";
import { kindOf, type Schema, schemaName } from "../stores.ts";

export interface Damage {
  /** Such as `consensus.blocks`. */
  table: `${Schema}.${string}`;
  where: string;
  /** Without it, the rows are deleted. */
  set?: [column: string, value: string];
  /** On ClickHouse, `transformer_progress` is both rows of the ledger and a table. By default both are damaged. */
  only?: "ledger" | "table";
}

const STATE_TABLES = ["load_state_chunks", "transformer_progress"];

const partsOf = (table: string) => table.split(".") as [Schema, string];

function damageFiles(store: string, damages: Damage[]): Promise<void> {
  const edit = (rows: string, { where, set }: Damage) =>
    set
      ? `SELECT * REPLACE (if(${where}, ${set[1]}, ${set[0]}) AS ${set[0]}) FROM (${rows})`
      : `FROM (${rows}) WHERE NOT (${where})`;
  const edits = [...Map.groupBy(damages, ({ table }) => table)].flatMap(([name, ofTable]) => {
    const [schema, table] = partsOf(name);
    return filesOf(store, table, schema).map((file) => ({ file, select: ofTable.reduce(edit, "FROM original") }));
  });
  return rewriteFiles(edits);
}

function forPostgres(store: string, { table: name, where, set }: Damage): string {
  const [schema, table] = partsOf(name);
  const target = `${schemaName(store, schema)}.${table}`;
  return set ? `UPDATE ${target} SET ${set.join(" = ")} WHERE ${where}` : `DELETE FROM ${target} WHERE ${where}`;
}

function forClickHouse(store: string, { table: name, where, set, only }: Damage): string[] {
  const [schema, table] = partsOf(name);
  const database = schemaName(store, schema);
  const alter = (target: string, rows = where) =>
    `ALTER TABLE ${target} ${set ? `UPDATE ${set.join(" = ")}` : "DELETE"} WHERE ${rows}`;
  if (!STATE_TABLES.includes(table)) return [alter(`${database}_data.${table}`)];
  return [
    ...(only === "table" ? [] : [alter(`${database}_data.ledger`, `entry = '${table}' AND ${where}`)]),
    ...(only === "ledger" || table === "load_state_chunks" ? [] : [alter(`${database}.${table}`)]),
  ];
}

export async function damage(store: string, ...damages: Damage[]): Promise<void> {
  switch (kindOf(store)) {
    case "parquet":
      return damageFiles(store, damages);
    case "postgres":
      return void (await psql(store, ...damages.map((one) => forPostgres(store, one))));
    case "clickhouse":
      for (const sql of damages.flatMap((one) => forClickHouse(store, one))) {
        await askClickHouse(store, sql, { mutations_sync: "2" });
      }
  }
}

const startOf = (schema: Schema) => (schema === "consensus" ? "start_slot" : "start_block");

/** Drops the row that says that the chunk at `start` is loaded. */
export function loadRowOf(schema: Schema, loader: string, start: number): Damage {
  return { table: `${schema}.load_state_chunks`, where: `loader_name = '${loader}' AND ${startOf(schema)} = ${start}` };
}

/** Drops the row that says that the chunk at `start` is derived. */
export function progressRowOf(schema: Schema, loader: string, start: number): Damage {
  const where = `raw_table_name = 'raw_${loader}' AND ${startOf(schema)} = ${start}`;
  return { table: `${schema}.transformer_progress`, where };
}

/** Changes the last digit of `text` wherever a raw table's column has it. */
export function changingDigit(column: string, text: string): Damage["set"] {
  return [column, `replace(${column}, '${text}', '${text.slice(0, -1)}${text.endsWith("0") ? 1 : 0}')`];
}

export function cutInHalf(file: string): void {
  truncateSync(file, Math.floor(statSync(file).size / 2));
}
