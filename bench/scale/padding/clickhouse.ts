import assert from "node:assert/strict";
import { eventually } from "../../../tests/e2e/support/follow-waiting.ts";
import { type Schema, schemaName } from "../../../tests/e2e/support/stores.ts";
import { readColumns } from "../../../tests/e2e/support/tables.ts";
import { askClickHouse } from "../../../tools/databases/clickhouse-client.ts";
import { selectNumber } from "../../stores.ts";
import type { Subject } from "../subject.ts";
import {
  checkpointValues,
  chunkRows,
  type Dialect,
  type RowSeries,
  selectSeries,
  UNITS,
  UPGRADE_MARK,
} from "./rows.ts";

const CLICKHOUSE: Dialect = {
  numbers: (from, to) => `(SELECT toInt64(number) AS n FROM numbers(${from}, ${to - from})) AS series`,
  md5: (text) => `lower(hex(MD5(${text})))`,
};

/** The ledger refuses a row whose deadline has passed. */
const DEADLINE = "toUnixTimestamp(now()) + 3600";

const SETTINGS = { insert_deduplicate: "0", insert_allow_materialized_columns: "1" };

/** All state tables are rows of the ledger. The padding becomes one more entry of it. */
export async function padClickHouse(subject: Subject, layer: Schema, changes: RowSeries): Promise<void> {
  const { store } = subject;
  const views = schemaName(store, layer);
  const ledger = `${views}_data.ledger`;
  const run = (sql: string) => askClickHouse(store, sql, SETTINGS);
  const entryOf = (table: string) => `(SELECT * FROM ${ledger} FINAL WHERE entry = '${table}')`;
  const columns = await readColumns(store, layer);
  const namesOf = (table: string) => (columns[table] ?? []).map(([name]) => String(name));
  const sequence = 1 + (await selectNumber(store, "max(sequence)", ledger));
  const stamp = { sequence: String(sequence), written_at: String(Date.now() * 1000), deadline: DEADLINE };

  for (const series of [...chunkRows(subject, layer, CLICKHOUSE), changes]) {
    const key = series.values.change_id ?? series.values[`start_${UNITS[layer]}`] ?? assert.fail();
    const stamped = { ...series, values: { ...series.values, ...stamp, number_key: key } };
    const names = [...namesOf(series.table), ...Object.keys(stamp), "entry", "text_key", "number_key"];
    const rows = selectSeries(stamped, names, entryOf(series.table), CLICKHOUSE);
    await run(`INSERT INTO ${ledger} (${names.join(", ")}) ${rows}`);
  }

  const replace = (entry: string, values: Record<string, string>) => {
    const replaced = Object.entries({ ...values, ...stamp }).map(([column, value]) => `${value} AS ${column}`);
    return run(`INSERT INTO ${ledger} SELECT * REPLACE (${replaced.join(", ")}) FROM ${entryOf(entry)}`);
  };
  await replace("checkpoints", checkpointValues(subject, layer));
  await run(`
    INSERT INTO ${ledger} (entry, text_key, name, value, ${Object.keys(stamp).join(", ")})
    SELECT 'store_info', 'upgrade_steps_done', ${UPGRADE_MARK}, ${Object.values(stamp).join(", ")}`);
  await replace("head", { last_change: String(changes.range[1] - 1) });

  // Users read a copy of this table, which chainkeep writes after each commit.
  const progress = namesOf("transformer_progress").join(", ");
  await run(`
    INSERT INTO ${views}.transformer_progress (${progress}, version, sequence, deleted)
    SELECT ${progress}, written_at, sequence, deleted FROM ${ledger}
    WHERE entry = 'transformer_progress' AND sequence = ${sequence}`);

  // The merges of the new parts would else fall into the measurements.
  await eventually(async () => assert.equal(await selectNumber(store, "count()", "system.merges"), 0));
}
