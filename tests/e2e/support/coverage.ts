// What `coverage` must hold, worked out from the chunk rows.

import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { slotsIn } from "./commands.ts";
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

const PLAN_STATUSES = ["pending", "left_out", "expired", "raw_expired"] as const;

export type PlanStatus = (typeof PLAN_STATUSES)[number];

interface Run {
  loader: string;
  first: number;
  last: number;
  state: Row;
}

/** In the order of loader and position. */
function asRuns({ unit }: Layer, stage: Stage | "plan", rows: Row[]): Run[] {
  const columns = stage === "plan" ? ["status"] : STAGES[stage].columns;
  const runs = rows.map((row) => ({
    loader: String(row.loader_name ?? String(row.raw_table_name).replace(/^raw_/, "")),
    first: Number(row[`start_${unit}`]),
    last: Number(row[`end_${unit}`]),
    state: Object.fromEntries(columns.map((column) => [column, row[column]])),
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

function runsOfStage(layer: Layer, stage: Stage | "plan", { coverage }: Record<string, Row[]>): Run[] {
  return asRuns(
    layer,
    stage,
    coverage.filter((row) => row.stage === stage),
  );
}

/** The positions of a loader that have this status in the stage `plan`. */
export function plannedAs(layer: Layer, tables: Record<string, Row[]>, loader: string, status: PlanStatus): number[] {
  const runs = runsOfStage(layer, "plan", tables).filter((run) => run.loader === loader && run.state.status === status);
  return runs.flatMap(({ first, last }) => slotsIn([first, last + 1]));
}

/** Whether a run of the stage `load` belies each status. */
const BELIES: Record<PlanStatus, (load: Row) => unknown> = {
  pending: () => true,
  left_out: ({ status }) => status === "completed",
  expired: ({ status }) => status === "completed",
  raw_expired: ({ status, raw_kept }) => status === "completed" && raw_kept,
};

/** The rows of the stage `plan` are maximal runs too, and none says that what is stored is not. */
export function assertPlanFitsLoad(layer: Layer, tables: Record<string, Row[]>): void {
  const [plans, loads] = [runsOfStage(layer, "plan", tables), runsOfStage(layer, "load", tables)];
  assert.deepEqual(plans, joined(structuredClone(plans)), "rows of the plan are not joined");
  for (const plan of plans) {
    const status =
      PLAN_STATUSES.find((name) => name === plan.state.status) ?? assert.fail(`a plan is ${plan.state.status}`);
    const overlaps = (run: Run) =>
      run !== plan && run.loader === plan.loader && run.first <= plan.last && plan.first <= run.last;
    const against = [...plans, ...loads.filter(({ state }) => BELIES[status](state))].filter(overlaps);
    assert.deepEqual(
      against,
      [],
      `${plan.loader} is ${status} from ${plan.first} to ${plan.last}, and also something else`,
    );
  }
}

/** As `assertRunsOfChunks` and `assertPlanFitsLoad`, for all stages of a store that nothing is writing. */
export async function assertCoverageFitsChunks(layer: Layer, store: string): Promise<void> {
  const tables = await layer.read(store, ["coverage", STAGES.load.table, STAGES.transform.table]);
  for (const stage of ["load", "transform"] as const) assertRunsOfChunks(layer, stage, tables);
  assertPlanFitsLoad(layer, tables);
}
