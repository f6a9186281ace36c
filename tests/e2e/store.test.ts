// What a reader finds in a store besides the blocks: its bookkeeping, its network, and files that any tool reads.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { SHORT_HEAD_SLOT } from "../../tools/devnet/devnet.ts";
import { load, type Range, sync, within } from "./support/commands.ts";
import { assertCoverageFitsChunks } from "./support/coverage.ts";
import { query, queryAll, tableSource } from "./support/duckdb.ts";
import { CONSENSUS } from "./support/follow-layers.ts";
import { runProgram } from "./support/program.ts";
import { hex, POSITION_COLUMNS, type Row, timestamp } from "./support/rows.ts";
import { tableNames } from "./support/store-files.ts";
import { readTable, readTables } from "./support/tables.ts";
import { startTestbed } from "./support/testbed.ts";

const { devnet, oracle } = await startTestbed({ headSlot: SHORT_HEAD_SLOT });

// With a gap, a part that is only loaded, and a range that ends on the missed slot 21. One worker commits in order.
const store = await sync(devnet, { ...within([3, 12]), "chunk-size": 10, workers: 1 });
await load(devnet, { ...within([12, 15]), store });
await sync(devnet, { ...within([20, 22]), store });

const select = (columns: string, table: string): Promise<Row[]> =>
  query(`SELECT ${columns} FROM ${tableSource(store, table)} ORDER BY start_slot`);

function rootBefore(slot: number): string {
  return hex((devnet.blocks.findLast((block) => block.slot < slot) ?? assert.fail(`nothing before ${slot}`)).root);
}

/** These are for Gloas and for other loaders. */
const UNUSED = { parent_payload_hash: null, last_payload_hash: null, snapshots: null, validator_filter: null };

function completed([start, end]: Range): Row {
  const edges = { parent_hash: rootBefore(start), last_hash: rootBefore(end) };
  return { start_slot: start, end_slot: end - 1, status: "completed", error_message: null, ...edges, ...UNUSED };
}

test("load_state_chunks has a row for each chunk that is loaded, with the roots at its edges", async () => {
  const row = ([start, end]: Range) => ({
    ...completed([start, end]),
    chunk_id: `blocks_${start}_${end - 1}`,
    loader_name: "blocks",
    raw_kept: true,
  });
  const rows = await select("* EXCLUDE (created_at, updated_at, worker_id)", "load_state_chunks");
  assert.deepEqual(rows, [row([3, 10]), row([10, 15]), row([20, 22])]);
});

test("transformer_progress has a row for each chunk that is derived", async () => {
  const row = ([start, end]: Range) => ({
    ...completed([start, end]),
    raw_table_name: "raw_blocks",
    processed_count: end - start,
    failed_count: 0,
    senders: true,
    input_digest: null,
  });
  const rows = await select("* EXCLUDE (processed_at, loader_version, worker_id)", "transformer_progress");
  assert.deepEqual(rows, [row([3, 10]), row([10, 12]), row([20, 22])]);
});

test("coverage has a row for each run of chunks that are alike", async () => {
  const run = (stage: string, [start, end]: Range) => ["blocks", stage, start, end - 1, "completed"];
  const rows = await readTable(store, "coverage");
  assert.deepEqual(
    rows.map((row) => [row.loader_name, row.stage, row.start_slot, row.end_slot, row.status]),
    [
      run("load", [3, 15]),
      run("load", [20, 22]),
      ["blocks", "plan", 15, 19, "left_out"],
      run("transform", [3, 12]),
      run("transform", [20, 22]),
    ],
  );
  await assertCoverageFitsChunks(CONSENSUS, store);
});

test("checkpoints stops at the first gap of each stage", async () => {
  assert.deepEqual(await readTable(store, "checkpoints"), [
    { loader_name: "blocks", start_slot: 3, next_slot: 12, next_raw_slot: 15, finalized_slot: devnet.finalizedSlot },
  ]);
});

test("changes numbers the ranges that were appended or replaced", async () => {
  const widened = await sync(devnet, { ...within([3, 12]), "skip-senders": true });
  await sync(devnet, { ...within([3, 12]), store: widened, senders: true });
  await load(devnet, { ...within([12, 15]), store: widened });
  assert.deepEqual(await query(`SELECT * EXCLUDE (changed_at) FROM ${tableSource(widened, "changes")} ORDER BY 1`), [
    { change_id: 1, loader_name: "blocks", stage: "transform", kind: "appended", start_slot: 3, end_slot: 11 },
    { change_id: 2, loader_name: "blocks", stage: "transform", kind: "replaced", start_slot: 3, end_slot: 11 },
    { change_id: 3, loader_name: "blocks", stage: "load", kind: "appended", start_slot: 12, end_slot: 14 },
  ]);
});

test("genesis, specs, time_helpers and their raw forms hold what the node says", async () => {
  const ask = async (path: string) => (await fetch(`${devnet.url}/eth/v1/${path}`)).text();
  const [genesisReply, specReply] = await Promise.all([ask("beacon/genesis"), ask("config/spec")]);
  const genesis = JSON.parse(genesisReply).data;
  const spec = JSON.parse(specReply).data;
  const tables = await readTables(store, ["genesis", "specs", "time_helpers", "raw_genesis", "raw_specs"]);

  assert.deepEqual(tables.genesis, [{ ...genesis, genesis_time: timestamp(Number(genesis.genesis_time)) }]);
  const asText = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));
  assert.deepEqual(
    new Map(tables.specs.map((row) => [row.parameter_name, row.parameter_value])),
    new Map(Object.entries(spec).map(([name, value]) => [name, asText(value)])),
  );
  assert.deepEqual(tables.time_helpers, [
    {
      genesis_time_unix: Number(genesis.genesis_time),
      seconds_per_slot: spec.SLOT_DURATION_MS / 1000,
      slots_per_epoch: Number(spec.SLOTS_PER_EPOCH),
      slot_duration_ms: Number(spec.SLOT_DURATION_MS),
    },
  ]);
  const payloads = [...tables.raw_genesis, ...tables.raw_specs].map((row) => row.payload);
  assert.deepEqual(payloads, [genesisReply, specReply]);
});

test("files are sorted by key, even when a chunk is filled from its end", async () => {
  const backwards = await sync(devnet, within([20, 32]));
  await sync(devnet, { ...within([0, 20]), store: backwards });
  for (const [table, position] of Object.entries(POSITION_COLUMNS)) {
    const key = position ? ["slot", position] : ["slot"];
    const expected = oracle[table as keyof typeof oracle]
      .filter(({ slot }) => Number(slot) < 32)
      .map((row) => Object.fromEntries(key.map((column) => [column, row[column]])));
    assert.deepEqual(await query(`SELECT ${key} FROM ${tableSource(backwards, table)}`), expected, table);
  }
});

const PANDAS_SHAPES = `
import json, sys, pandas
print(json.dumps([pandas.read_parquet(folder).shape for folder in sys.argv[1:]]))`;

test("DuckDB and pandas read every table alike, empty ones too", async () => {
  const tables = tableNames(store);
  const counts = (source: string) =>
    `SELECT (SELECT count(*) FROM ${source}) AS height, (SELECT count(*) FROM (DESCRIBE FROM ${source})) AS width`;
  const shapes = (await queryAll(tables.map((table) => counts(tableSource(store, table))))).flat();
  assert.ok(shapes.some(({ height }) => height === 0));

  const folders = tables.map((table) => join(store, "consensus", table));
  const { code, stdout, stderr } = await runProgram("python", ["-c", PANDAS_SHAPES, ...folders]);
  assert.equal(code, 0, stderr);
  assert.deepEqual(JSON.parse(stdout), shapes.map(Object.values));
});
