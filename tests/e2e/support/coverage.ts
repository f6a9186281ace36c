// What `coverage` must hold, worked out from the chunk rows.

import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import type { Layer } from "./follow-layers.ts";
import type { Row } from "./rows.ts";

/** Each stage's table of chunks, and the columns in which all chunks of one run are equal. */
export const STAGES = {
  load: {
    table: "load_state_chunks",
    columns: ["status", "raw_kept", "snapshots", "validator_filter", "error_message"],
  },
  transform: {
    table: "transformer_progress",
    columns: ["status", "senders", "snapshots", "validator_filter", "loader_version", "error_message"],
  },
} as const;

export type Stage = keyof typeof STAGES;

interface Run {
  loader: string;
  first: number;
  last: number;
  state: Row;
}

/** In the order of loader and position. */
function asRuns({ unit }: Layer, stage: Stage, rows: Row[]): Run[] {
  const runs = rows.map((row) => ({
    loader: String(row.loader_name ?? String(row.raw_table_name).replace(/^raw_/, "")),
    first: Number(row[`start_${unit}`]),
    last: Number(row[`end_${unit}`]),
    state: Object.fromEntries(STAGES[stage].columns.map((column) => [column, row[column]])),
  }));
  return runs.sort((a, b) => a.loader.localeCompare(b.loader) || a.first - b.first);
}

function joined(chunks: Run[]): Run[] {
  const runs: Run[] = [];
  for (const chunk of chunks) {
    const run = runs.at(-1);
    const goesOn = run?.loader === chunk.loader && run.last + 1 === chunk.first;
    if (goesOn && isDeepStrictEqual(run.state, chunk.state)) run.last = chunk.last;
    else runs.push(chunk);
  }
  return runs;
}

/** The rows of `coverage` for this stage are the maximal runs of the stage's chunks. */
export function assertRunsOfChunks(layer: Layer, stage: Stage, tables: Record<string, Row[]>): void {
  const runs = tables.coverage.filter((row) => row.stage === stage);
  assert.deepEqual(
    { [stage]: asRuns(layer, stage, runs) },
    { [stage]: joined(asRuns(layer, stage, tables[STAGES[stage].table])) },
  );
}

/** As `assertRunsOfChunks`, for both stages of a store that nothing is writing. */
export async function assertCoverageFitsChunks(layer: Layer, store: string): Promise<void> {
  const tables = await layer.read(store, ["coverage", STAGES.load.table, STAGES.transform.table]);
  for (const stage of ["load", "transform"] as const) assertRunsOfChunks(layer, stage, tables);
}
