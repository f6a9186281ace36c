// A folder with a `.env` that was written for beacon-indexer, and its commands run from there.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { runChainkeep, runSuccessfully } from "../chainkeep.ts";
import type { Node } from "../commands.ts";
import { assertSameTables, BLOCK_TABLES } from "../rows.ts";
import { scratchDirectory } from "../scratch.ts";
import { kindOf, partsOf, schemaName } from "../stores.ts";
import { readTables } from "../tables.ts";
import { startWorkload } from "./workload.ts";

export const LOADERS = ["blocks", "validators", "rewards", "data_column_sidecars"];
export const SLOT_DELAY = 4;

function storeLines(store: string): string[] {
  if (kindOf(store) === "parquet") return ["STORAGE_BACKEND=parquet", `PARQUET_OUTPUT_DIR="${store}"`];
  if (kindOf(store) === "postgres") {
    const url = partsOf(store).location;
    return ["STORAGE_BACKEND=postgres", `DATABASE_URL=${url}`, `CONSENSUS_SCHEMA=${schemaName(store)}`];
  }
  const { hostname, port, username, password, protocol } = new URL(store);
  return [
    "STORAGE_BACKEND=clickhouse",
    `CLICKHOUSE_HOST = ${hostname}`,
    `CLICKHOUSE_PORT=${port}   # HTTP`,
    `CLICKHOUSE_USER=${decodeURIComponent(username)}`,
    `CLICKHOUSE_PASSWORD='${decodeURIComponent(password)}'`,
    `export CLICKHOUSE_DATABASE="${schemaName(store)}"`,
    `CLICKHOUSE_SECURE=${protocol === "clickhouses:" ? "True" : "False"}`,
    "PARQUET_OUTPUT_DIR=./parquet_data",
  ];
}

function dotenv(node: Node, store: string): string {
  const lines = [
    `export BEACON_NODE_URL="${node.url}"`,
    "BEACON_API_KEY=",
    "# BEACON_API_KEY_PARAM=key",
    "",
    ...storeLines(store),
    "PARQUET_COMPRESSION=snappy",
    `ENABLED_LOADERS=specs,genesis,${LOADERS}`,
    "VALIDATOR_MODE='daily'",
    "START_SLOT=0",
    "END_SLOT=",
    "BACKFILL_WORKERS=2",
    "CHUNK_SIZE=100",
    `REALTIME_SLOT_DELAY=${SLOT_DELAY} `,
    "ELECTRA_START_SLOT=0",
    "TRANSFORM_CHUNKS_PER_BATCH=1 # or it runs out of memory",
    "METRICS_ENABLED=True",
    "METRICS_PORT=0",
    "LOG_LEVEL=INFO",
  ];
  return `\uFEFF${lines.join("\r\n")}`;
}

export function deploymentOf(node: Node, store: string) {
  const cwd = scratchDirectory();
  writeFileSync(join(cwd, ".env"), dotenv(node, store));
  return {
    start: (command: string) => startWorkload(command.split(" "), { cwd }),
    attempt: (command: string) => runChainkeep(command.split(" "), { cwd }),
    run: (command: string) => runSuccessfully(command.split(" "), { cwd }),
    /** The job overrides one variable, as a CronJob does. */
    runDailyJob: () => runSuccessfully(["load", "backfill"], { cwd, env: { ENABLED_LOADERS: "validators" } }),
  };
}

export async function assertSameDerivedRows(store: string, clean: string): Promise<void> {
  const tables = [...new Set([...BLOCK_TABLES, ...LOADERS])];
  const [actual, expected] = await Promise.all([readTables(store, tables), readTables(clean, tables)]);
  for (const table of LOADERS) assert.notDeepEqual(expected[table], [], `the clean run has no ${table}`);
  assertSameTables(actual, expected);
}
