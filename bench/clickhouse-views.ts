// What ClickHouse's views cost over the plain tables of a large store: `node bench/clickhouse-views.ts [--chunks N]`.

import { parseArgs } from "node:util";
import { sync } from "../tests/e2e/support/commands.ts";
import { newStoreIn, schemaName } from "../tests/e2e/support/stores.ts";
import { startClickHouse } from "../tools/databases/clickhouse.ts";
import { askClickHouse } from "../tools/databases/clickhouse-client.ts";
import { SHORT_HEAD_SLOT, startDevnet } from "../tools/devnet/devnet.ts";
import { median } from "./median.ts";

const CHUNK_SIZE = 100;
const SECONDS_PER_SLOT = 12;
const SLOTS_PER_DAY = 86_400 / SECONDS_PER_SLOT;
const FIRST_DAY = "toDateTime64('2030-01-01', 0, 'UTC')";
const RUNS = 7;
/** As many superseded chunks as a worker lets gather before it deletes their rows. */
const HIDDEN_CHUNKS = 64;

const { values } = parseArgs({ options: { chunks: { type: "string", default: "300000" } } });
const chunks = Number(values.chunks);

const clickhouse = await startClickHouse();
const store = newStoreIn(clickhouse);
const views = schemaName(store);
const data = `${views}_data`;
const run = (sql: string) => askClickHouse(store, sql, { max_partitions_per_insert_block: "0" });

/** An attempt is a time in microseconds, and the table refuses old ones. */
const firstAttempt = (Date.now() + 3_600_000) * 1000;
const DEADLINE = "toUnixTimestamp(now()) + 3600";

/** chainkeep makes the tables and the first chunk. The others are made up, each as if from a commit of its own. */
async function fill(): Promise<void> {
  const devnet = await startDevnet({ headSlot: SHORT_HEAD_SLOT });
  await sync(devnet, { store }).finally(devnet.close);
  await run(`
    INSERT INTO ${data}.slots (slot, slot_timestamp, epoch, status, block_root, proposer_index, attempt)
    SELECT number, ${FIRST_DAY} + number * ${SECONDS_PER_SLOT}, intDiv(number, 32), 'proposed',
      '0x' || lower(hex(SHA256(toString(number)))), cityHash64(number) % 1000000,
      ${firstAttempt} + intDiv(number, ${CHUNK_SIZE})
    FROM numbers(${CHUNK_SIZE}, ${(chunks - 1) * CHUNK_SIZE})`);
  for (const entry of ["load_state_chunks", "transformer_progress", "changes"]) {
    await run(`
      INSERT INTO ${data}.ledger (entry, text_key, number_key, sequence, deadline, start_slot, end_slot, status)
      SELECT '${entry}', 'blocks', number * ${CHUNK_SIZE} AS first, number, ${DEADLINE}, first,
        first + ${CHUNK_SIZE - 1}, 'completed'
      FROM numbers(1, ${chunks - 1})`);
  }
}

/** As in a busy store: one commit is under way, and some rows wait for their deletion. */
function hideRows(): Promise<string> {
  const mark = (chunk: string) =>
    `[${firstAttempt} + ${chunk}, ${chunk} * ${CHUNK_SIZE}, (${chunk} + 1) * ${CHUNK_SIZE}, 0]`;
  return run(`
    INSERT INTO ${data}.ledger (entry, sequence, deadline, open_attempts, superseded)
    SELECT 'head', max(sequence) + 1, ${DEADLINE}, [${mark(String(chunks - 1))}],
      arrayMap(chunk -> ${mark("chunk")}, range(1, ${HIDDEN_CHUNKS + 1}))
    FROM ${data}.ledger`);
}

async function measure(sql: string): Promise<{ ms: number; rowsRead: number }> {
  const runs: { elapsed: number; rows_read: number }[] = [];
  while (runs.length < RUNS) runs.push(JSON.parse(await run(`${sql} FORMAT JSON`)).statistics);
  return {
    ms: Math.round(1000 * median(runs.map(({ elapsed }) => elapsed))),
    rowsRead: median(runs.map(({ rows_read }) => rows_read)),
  };
}

async function compare(title: string): Promise<void> {
  const day = `${FIRST_DAY} + INTERVAL ${Math.floor((chunks * CHUNK_SIZE) / SLOTS_PER_DAY / 2)} DAY`;
  const onSlots = (select: string, filter = "") =>
    [views, data].map((database) => `SELECT ${select} FROM ${database}.slots ${filter}`);
  const lastCompleted = "SELECT count(), maxIf(end_slot, status = 'completed') FROM";
  const queries = {
    "one slot": onSlots("block_root", `WHERE slot = ${(chunks * CHUNK_SIZE) / 2}`),
    "scan of a number": onSlots("sum(proposer_index)"),
    "scan of all columns": onSlots("sum(cityHash64(slot, slot_timestamp, epoch, status, block_root, proposer_index))"),
    [`one day (${SLOTS_PER_DAY} rows)`]: onSlots(
      "sum(proposer_index)",
      `WHERE slot_timestamp >= ${day} AND slot_timestamp < ${day} + INTERVAL 1 DAY`,
    ),
    "state table": [
      `${lastCompleted} ${views}.load_state_chunks`,
      `${lastCompleted} ${data}.ledger WHERE entry = 'load_state_chunks'`,
    ],
  };
  const results: Record<string, object> = {};
  for (const [name, [onView = "", onTable = ""]] of Object.entries(queries)) {
    const [view, table] = [await measure(onView), await measure(onTable)];
    results[name] = {
      "view ms": view.ms,
      "table ms": table.ms,
      "view rows": view.rowsRead,
      "table rows": table.rowsRead,
    };
  }
  console.log(`${chunks} chunks, ${title}; the rows are those read, and each figure is the median of ${RUNS}`);
  console.table(results);
}

try {
  await fill();
  await compare("nothing hidden");
  await hideRows();
  await compare(`${HIDDEN_CHUNKS} chunks superseded and one open`);
} finally {
  for (const database of [views, data]) await run(`DROP DATABASE IF EXISTS ${database}`);
  await clickhouse.close();
}
