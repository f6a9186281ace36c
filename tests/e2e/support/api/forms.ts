// Turns the API's rows, in JSON or Arrow, into the form of the oracles'.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseRows, runClient } from "../engine.ts";
import { integer, type Row, timestamp, type Value } from "../rows.ts";
import { documented } from "../schema-page.ts";
import { scratchDirectory } from "../scratch.ts";
import type { Schema } from "../stores.ts";

export type TableName = `${Schema}.${string}`;

const SCHEMA_PAGE = readFileSync(join(import.meta.dirname, "../../../../docs/schema.md"), "utf8");

export const DOCUMENTED_TABLES = SCHEMA_PAGE.match(/(?<=^## )(consensus|execution)\.\w+$/gm) as TableName[];

const READ_STREAMS = `
import json, sys, pyarrow.ipc
for path in sys.argv[1:]:
    table = pyarrow.ipc.open_stream(path).read_all()
    table.validate(full=True)
    print(json.dumps({"columns": table.column_names, "rows": table.to_pylist()}, default=str))
`;

const READ_CSV = `
import csv, json, sys
for path in sys.argv[1:]:
    print(json.dumps({"rows": list(csv.DictReader(open(path, newline="", encoding="utf-8"), strict=True))}))
`;

export function describeTable(table: TableName) {
  return documented(...(table.split(".") as [Schema, string]));
}

export function pathOf(table: TableName): string {
  return `/v1/tables/${table.replace(".", "/")}`;
}

/** A number that JSON has rounded stays rounded, and so differs from the oracle's. */
function inOracleForm(value: Value, type = ""): Value {
  if (value === null) return null;
  if (type === "timestamp") return timestamp(Date.parse(String(value)) / 1000);
  if (type === "float64") return Number(value);
  return /^u?int(32|64)\*?$/.test(type) && typeof value === "string" ? integer(BigInt(value)) : value;
}

export function asOracleRows(table: TableName, rows: Row[]): Row[] {
  const types = new Map(describeTable(table).columns.map(({ name, type }) => [name, type]));
  const convert = ([name, value]: [string, Value]) => [name, inOracleForm(value, types.get(name))];
  return rows.map((row) => Object.fromEntries(Object.entries(row).map(convert)));
}

async function readInPython(script: string, streams: readonly Buffer[]): Promise<never> {
  const folder = scratchDirectory();
  const paths = streams.map((_, index) => join(folder, String(index)));
  for (const [index, path] of paths.entries()) writeFileSync(path, streams[index] ?? "");
  return parseRows(await runClient("python3", ["-c", script, ...paths])) as never;
}

/** With pyarrow, in one process. */
export function readArrowStreams(streams: readonly Buffer[]): Promise<{ columns: string[]; rows: Row[] }[]> {
  return readInPython(READ_STREAMS, streams);
}

export async function readCsv(files: readonly Buffer[]): Promise<Record<string, string>[][]> {
  const read: { rows: Record<string, string>[] }[] = await readInPython(READ_CSV, files);
  return read.map(({ rows }) => rows);
}
