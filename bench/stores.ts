// A fresh store for each run, and what it holds afterwards.

import { cpSync, rmSync } from "node:fs";
import { runClient } from "../tests/e2e/support/engine.ts";
import { scratchDirectory } from "../tests/e2e/support/scratch.ts";
import { kindOf, newStoreIn, type StoreKind, schemaName } from "../tests/e2e/support/stores.ts";
import { select } from "../tests/e2e/support/tables.ts";
import { startClickHouse } from "../tools/databases/clickhouse.ts";
import { startPostgres } from "../tools/databases/postgres.ts";

export const STORE_NAMES = { parquet: "Parquet", postgres: "PostgreSQL", clickhouse: "ClickHouse" };

export type RowCounts = Record<string, number>;

export async function inFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = scratchDirectory();
  return work(folder).finally(() => rmSync(folder, { recursive: true }));
}

export function inCopyOf<Result>(original: string, work: (folder: string) => Promise<Result>): Promise<Result> {
  return inFolder(async (folder) => {
    cpSync(original, folder, { recursive: true, verbatimSymlinks: true });
    // Or the run's first fsync would wait for the copy.
    await runClient("sync", ["--file-system", folder]);
    return work(folder);
  });
}

/** A server lasts for one run, so that its merges and vacuums take nothing from the next. */
export async function inStore<Result>(kind: StoreKind, work: (store: string) => Promise<Result>): Promise<Result> {
  if (kind === "parquet") return inFolder(work);
  const server = await (kind === "postgres" ? startPostgres() : startClickHouse());
  return work(newStoreIn(server)).finally(() => server.close());
}

export async function selectNumber(store: string, expression: string, source: string): Promise<number> {
  const [row] = await select(store, `SELECT ${expression} AS total FROM ${source}`);
  return Number(row?.total);
}

export async function countRows(
  store: string,
  tables: readonly string[],
  sourceOf: (table: string) => string,
): Promise<RowCounts> {
  const counts: RowCounts = {};
  for (const table of tables) counts[table] = await selectNumber(store, "count(*)", sourceOf(table));
  return counts;
}

export async function bytesStored(store: string): Promise<number> {
  const name = schemaName(store);
  switch (kindOf(store)) {
    case "parquet":
      return Number.parseInt(await runClient("du", ["--summarize", "--bytes", store]), 10);
    case "postgres":
      return selectNumber(
        store,
        "sum(pg_total_relation_size(oid))",
        `pg_class WHERE relkind = 'r' AND starts_with(relnamespace::regnamespace::text, '${name}')`,
      );
    case "clickhouse":
      return selectNumber(store, "sum(bytes_on_disk)", `system.parts WHERE active AND startsWith(database, '${name}')`);
  }
}
