// The rows that pad a layer's state tables, as SQL that all three engines take.

import type { Schema } from "../../../tests/e2e/support/stores.ts";
import { CHUNK_SIZE, SLOTS_PER_DAY } from "../layout.ts";
import type { Subject } from "../subject.ts";

export const LOADERS: Record<Schema, string[]> = {
  consensus: ["blocks", "rewards", "validator_changes", "validators"],
  execution: ["blocks"],
};

export const UNITS: Record<Schema, string> = { consensus: "slot", execution: "block" };

/** The ids of `changes` that a Parquet file holds. */
export const CHANGES_PER_FILE = 1000;

/** A row for each number `n` of a range. Columns that `values` does not name are copied from a real row. */
export interface RowSeries {
  table: "load_state_chunks" | "transformer_progress" | "changes";
  /** Picks the real row. */
  like: string;
  /** The least `n`, and one more than the greatest. */
  range: [number, number];
  /** Leaves some numbers out. */
  where?: string;
  values: Record<string, string>;
}

/** What the engines spell differently. */
export interface Dialect {
  /** A table with the column `n`. */
  numbers(from: number, to: number): string;
  /** 32 hex digits. */
  md5(text: string): string;
}

/** Of `blocks`: each chunk links to the one before, and the two ends link to the real blocks. */
function edges({ layout, chain }: Subject, layer: Schema, { md5 }: Dialect): Record<string, string> {
  const lastHashBefore = (chunk: string) => `CASE
    WHEN ${chunk} = ${layout.paddingStart / CHUNK_SIZE} THEN '${chain.oldest.hashAt(layer, layout.paddingStart - 1)}'
    WHEN ${chunk} = ${layout.paddingEnd / CHUNK_SIZE} THEN '${chain.newest.hashAt(layer, layout.paddingEnd - 1)}'
    ELSE concat('0x', ${md5(`concat('a', ${chunk})`)}, ${md5(`concat('b', ${chunk})`)}) END`;
  return { parent_hash: lastHashBefore("n"), last_hash: lastHashBefore("n + 1") };
}

/** Version 0.1.0 gave each snapshot of `validator_changes` but the first a row of its own, which names the one before. */
function splitAtSnapshots(series: RowSeries, storeStart: number): RowSeries[] {
  const last = `(n * ${CHUNK_SIZE} + ${CHUNK_SIZE - 1})`;
  const isCompared = `((${last} + 1) % ${SLOTS_PER_DAY} = 0 AND ${last} >= ${storeStart + SLOTS_PER_DAY})`;
  const part = (values: Record<string, string>) => ({
    ...series,
    where: isCompared,
    values: { ...series.values, ...values },
  });
  return [
    { ...series, where: `NOT ${isCompared}` },
    part({ end_slot: `${last} - 1`, processed_count: String(CHUNK_SIZE - 1) }),
    part({ start_slot: last, processed_count: "1", input_digest: `concat(${last} - ${SLOTS_PER_DAY}, '::')` }),
  ];
}

/** A completed row for each loader, stage and chunk of the padding. */
export function chunkRows(subject: Subject, layer: Schema, dialect: Dialect): RowSeries[] {
  const { start, paddingStart, paddingEnd } = subject.layout;
  const unit = UNITS[layer];
  const [first, last] = [`n * ${CHUNK_SIZE}`, `n * ${CHUNK_SIZE} + ${CHUNK_SIZE - 1}`];
  const range: RowSeries["range"] = [paddingStart / CHUNK_SIZE, paddingEnd / CHUNK_SIZE];
  return LOADERS[layer].flatMap((loader) => {
    const links = loader === "blocks" ? edges(subject, layer, dialect) : {};
    const values = { [`start_${unit}`]: first, [`end_${unit}`]: last, ...links };
    const loaded: RowSeries = {
      table: "load_state_chunks",
      like: `loader_name = '${loader}' AND start_${unit} = ${paddingEnd}`,
      range,
      values: { ...values, chunk_id: `concat('${loader}_', ${first}, '_', ${last})` },
    };
    const like = `raw_table_name = 'raw_${loader}' AND start_${unit} = ${paddingEnd}`;
    const derived: RowSeries = { table: "transformer_progress", like, range, values };
    return [loaded, ...(loader === "validator_changes" ? splitAtSnapshots(derived, start) : [derived])];
  });
}

/** A row for each loader and chunk after the real ones, and a few more, so that the ids end with a Parquet file. */
export function changeRows({ layout }: Subject, layer: Schema, lastId: number): RowSeries {
  const loaders = LOADERS[layer];
  const chunks = (layout.paddingEnd - layout.paddingStart) / CHUNK_SIZE;
  const end = Math.ceil((lastId + 1 + chunks * loaders.length) / CHANGES_PER_FILE) * CHANGES_PER_FILE;
  const first = `${layout.paddingStart} + n % ${chunks} * ${CHUNK_SIZE}`;
  const turns = loaders.map((loader, turn) => `WHEN n < ${lastId + 1 + (turn + 1) * chunks} THEN '${loader}'`);
  return {
    table: "changes",
    like: "change_id = 1",
    range: [lastId + 1, end],
    values: {
      change_id: "n",
      loader_name: `CASE ${turns.join(" ")} ELSE 'blocks' END`,
      [`start_${UNITS[layer]}`]: first,
      [`end_${UNITS[layer]}`]: `${first} + ${CHUNK_SIZE - 1}`,
    },
  };
}

/** The columns of `checkpoints` that change: each loader is complete from the store's start to its end. */
export function checkpointValues({ layout }: Subject, layer: Schema): Record<string, string> {
  const unit = UNITS[layer];
  const [start, end] = [String(layout.start), String(layout.end)];
  return { [`start_${unit}`]: start, [`next_${unit}`]: end, [`next_raw_${unit}`]: end };
}

/** Makes the next `migrate` run every step of the upgrade. */
export const UPGRADE_MARK = "'upgrade_steps_done', '0'";

/** Selects `columns` in their order. `realRows` is the table's source. */
export function selectSeries(series: RowSeries, columns: readonly string[], realRows: string, sql: Dialect): string {
  return `
    SELECT ${columns.map((column) => series.values[column] ?? `model.${column}`).join(", ")}
    FROM ${sql.numbers(...series.range)} CROSS JOIN (SELECT * FROM ${realRows} WHERE ${series.like} LIMIT 1) AS model
    WHERE ${series.where ?? "true"}`;
}
