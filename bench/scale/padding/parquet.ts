import { copyFileSync, linkSync, rmSync } from "node:fs";
import { join } from "node:path";
import { tableSource } from "../../../tests/e2e/support/duckdb.ts";
import { runClient } from "../../../tests/e2e/support/engine.ts";
import { BLOCK_TABLES, EXECUTION_TABLES } from "../../../tests/e2e/support/rows.ts";
import { scratchDirectory } from "../../../tests/e2e/support/scratch.ts";
import type { Schema } from "../../../tests/e2e/support/stores.ts";
import { readColumns } from "../../../tests/e2e/support/tables.ts";
import { CHUNK_SIZE, type Layout } from "../layout.ts";
import type { Subject } from "../subject.ts";
import {
  CHANGES_PER_FILE,
  checkpointValues,
  chunkRows,
  type Dialect,
  type RowSeries,
  selectSeries,
  UNITS,
  UPGRADE_MARK,
} from "./rows.ts";

export const CHUNKS_PER_FILE = 250;
export const CHUNKS_PER_RAW_BLOCKS_FILE = 10;
/** As in src/store/parquet/state_files.cpp. */
const CHUNKS_PER_STATE_FILE = 200;
/** ext4 gives a file 65,000 names at most, and chainkeep adds several for each of ours. */
const LINKS_PER_COPY = 100;

const STAKING_TABLES = ["rewards", "validators", "validator_changes"];
const RAW_STAKING_TABLES = ["raw_rewards", "raw_validators", "raw_validator_parts"];

/** Those of the default loaders. */
const DATA_TABLES: Record<Schema, string[]> = {
  consensus: [...new Set(["raw_blocks", ...BLOCK_TABLES, ...STAKING_TABLES, ...RAW_STAKING_TABLES])],
  execution: ["raw_blocks", ...EXECUTION_TABLES],
};

const DUCKDB: Dialect = {
  numbers: (from, to) => `range(${from}, ${to}) AS series(n)`,
  md5: (text) => `md5(${text})`,
};

/** Fills the padding's range with files that have the table's schema and no rows. */
function addEmptyFiles(folder: string, { paddingStart, paddingEnd }: Layout, chunksPerFile: number): void {
  const size = chunksPerFile * CHUNK_SIZE;
  const digits = (position: number) => String(position).padStart(12, "0");
  let original = "";
  for (let start = paddingStart, count = 0; start < paddingEnd; count++) {
    const end = Math.min(start - (start % size) + size, paddingEnd);
    const path = join(folder, `${digits(start)}-${digits(end - 1)}.parquet`);
    if (count % LINKS_PER_COPY === 0) {
      copyFileSync(join(folder, "base.parquet"), path);
      original = path;
    } else {
      linkSync(original, path);
    }
    start = end;
  }
}

/** Replaces the table's files. `paging` is the rest of the arguments of `write-table.py`. */
async function rewrite(folder: string, select: string, paging: readonly string[] = []): Promise<void> {
  const rows = join(scratchDirectory(), "rows.parquet");
  await runClient("duckdb", ["-no-init", "-bail", "-c", `COPY (${select}) TO '${rows}'`]);
  await runClient("python3", [join(import.meta.dirname, "write-table.py"), rows, folder, ...paging]);
  rmSync(rows);
}

export async function padParquet(subject: Subject, layer: Schema, changes: RowSeries): Promise<void> {
  const { store, layout } = subject;
  const folderOf = (table: string) => join(store, layer, table);
  const realRows = (table: string) => tableSource(store, table, layer);
  const columns = await readColumns(store, layer);
  const all = [...chunkRows(subject, layer, DUCKDB), changes];
  const padded = (table: string): string => {
    const names = (columns[table] ?? []).map(([name]) => String(name));
    const added = all.filter((series) => series.table === table);
    const selects = added.map((series) => selectSeries(series, names, realRows(table), DUCKDB));
    return [`SELECT * FROM ${realRows(table)}`, ...selects].join(" UNION ALL ");
  };

  const start = `start_${UNITS[layer]}`;
  const page = CHUNKS_PER_STATE_FILE * CHUNK_SIZE;
  const rewritePages = (table: string, owner: string) =>
    rewrite(folderOf(table), `FROM (${padded(table)}) ORDER BY ${start} // ${page}, ${owner}, ${start}`, [
      start,
      String(page),
    ]);
  const moved = Object.entries(checkpointValues(subject, layer)).map(([column, value]) => `${value} AS ${column}`);
  await Promise.all([
    rewritePages("load_state_chunks", "loader_name"),
    rewritePages("transformer_progress", "raw_table_name"),
    rewrite(folderOf("changes"), `FROM (${padded("changes")}) ORDER BY change_id`, [
      "change_id",
      String(CHANGES_PER_FILE),
      "--exact-names",
    ]),
    rewrite(folderOf("checkpoints"), `SELECT * REPLACE (${moved.join(", ")}) FROM ${realRows("checkpoints")}`),
    rewrite(folderOf("store_info"), `FROM ${realRows("store_info")} UNION ALL SELECT ${UPGRADE_MARK} ORDER BY name`),
  ]);

  for (const table of DATA_TABLES[layer]) {
    addEmptyFiles(folderOf(table), layout, table === "raw_blocks" ? CHUNKS_PER_RAW_BLOCKS_FILE : CHUNKS_PER_FILE);
  }
  // Or the first fsync of a measurement would wait for all of this.
  await runClient("sync", ["--file-system", store]);
}
