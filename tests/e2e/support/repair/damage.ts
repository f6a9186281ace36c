// Deletes and changes a store's rows behind chainkeep's back, with the store's own tools.

import { statSync, truncateSync } from "node:fs";
import { askClickHouse } from "../../../../tools/databases/clickhouse-client.ts";
import type { Range } from "../commands.ts";
import type { Stage } from "../coverage.ts";
import { psql } from "../postgres.ts";
import { documented } from "../schema-page.ts";
import { filesOf, rewriteFiles, tamperWith } from "../store-files.ts";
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

const STATE_TABLES = ["load_state_chunks", "transformer_progress", "coverage"];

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
    ...(only === "ledger" || table !== "transformer_progress" ? [] : [alter(`${database}.${table}`)]),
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

/** Makes a gap of all that lies between a layer's stored ranges, as it is in a store of format 1. */
export const forgetRequests = (store: string, schema: Schema = "consensus"): Promise<void> =>
  damage(store, { table: `${schema}.coverage`, where: "stage = 'plan'" });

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

export interface CoverageDamage {
  schema: Schema;
  loader: string;
  stage: Stage;
  /** It must lie within one run. */
  range: Range;
  /** Without it, the range is left uncovered. */
  set?: Damage["set"];
}

/** Cuts a range out of its run in `coverage`, on Parquet or PostgreSQL, as a commit to that range would. */
export async function damageCoverage(store: string, { schema, loader, stage, range, set }: CoverageDamage) {
  const [start, end] = [startOf(schema), startOf(schema).replace("start", "end")];
  const [first, last] = [range[0], range[1] - 1];
  const isCut = `loader_name = '${loader}' AND stage = '${stage}' AND ${start} <= ${first} AND ${last} <= ${end}`;
  const { columns, key } = documented(schema, "coverage");
  const part = (where: string, values: Record<string, string | number> = {}) =>
    `SELECT ${columns.map(({ name }) => `${values[name] ?? name} AS ${name}`)} FROM original WHERE ${where}`;
  const parts = [
    part(`NOT (${isCut})`),
    part(`${isCut} AND ${start} < ${first}`, { [end]: first - 1 }),
    part(`${isCut} AND ${last} < ${end}`, { [start]: last + 1 }),
    ...(set ? [part(isCut, { [start]: first, [end]: last, [set[0]]: set[1] })] : []),
  ];
  const select = `${parts.join(" UNION ALL ")} ORDER BY ${key}`;
  if (kindOf(store) === "parquet") return tamperWith(store, "coverage", select, schema);
  const table = `${schemaName(store, schema)}.coverage`;
  await psql(store, `WITH original AS (DELETE FROM ${table} RETURNING *) INSERT INTO ${table} ${select}`);
}

/** As if another version of `blocks` had derived this chunk. `version` is SQL. */
export async function setLoaderVersion(store: string, schema: Schema, chunk: Range, version: string): Promise<void> {
  const set: Damage["set"] = ["loader_version", version];
  await damage(store, { ...progressRowOf(schema, "blocks", chunk[0]), set });
  await damageCoverage(store, { schema, loader: "blocks", stage: "transform", range: chunk, set });
}

/** Changes the last digit of `text` wherever a raw table's column has it. */
export function changingDigit(column: string, text: string): Damage["set"] {
  return [column, `replace(${column}, '${text}', '${text.slice(0, -1)}${text.endsWith("0") ? 1 : 0}')`];
}

export function cutInHalf(file: string): void {
  truncateSync(file, Math.floor(statSync(file).size / 2));
}
