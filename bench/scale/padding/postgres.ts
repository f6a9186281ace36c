import { psql } from "../../../tests/e2e/support/postgres.ts";
import { type Schema, schemaName } from "../../../tests/e2e/support/stores.ts";
import { readColumns } from "../../../tests/e2e/support/tables.ts";
import type { Subject } from "../subject.ts";
import { checkpointValues, chunkRows, type Dialect, type RowSeries, selectSeries, UPGRADE_MARK } from "./rows.ts";

const POSTGRES: Dialect = {
  numbers: (from, to) => `generate_series(${from}::bigint, ${to - 1}) AS n`,
  md5: (text) => `md5(${text})`,
};

export async function padPostgres(subject: Subject, layer: Schema, changes: RowSeries): Promise<void> {
  const { store } = subject;
  const schema = schemaName(store, layer);
  const columns = await readColumns(store, layer);
  const all = [...chunkRows(subject, layer, POSTGRES), changes];
  const fill = (table: string) => {
    const names = (columns[table] ?? []).map(([name]) => String(name));
    const inserts = all
      .filter((series) => series.table === table)
      .map((series) => `INSERT INTO ${schema}.${table} ${selectSeries(series, names, `${schema}.${table}`, POSTGRES)}`);
    // The server's own vacuum of so many new rows would else fall into the measurements.
    const noAutovacuum = `ALTER TABLE ${schema}.${table} SET (autovacuum_enabled = false)`;
    return psql(store, noAutovacuum, ...inserts, `VACUUM ANALYZE ${schema}.${table}`);
  };
  await Promise.all([...new Set(all.map(({ table }) => table))].map(fill));
  const moved = Object.entries(checkpointValues(subject, layer)).map(([column, value]) => `${column} = ${value}`);
  await psql(
    store,
    `UPDATE ${schema}.checkpoints SET ${moved.join(", ")}`,
    `INSERT INTO ${schema}.store_info VALUES (${UPGRADE_MARK})`,
    "CHECKPOINT",
  );
}
