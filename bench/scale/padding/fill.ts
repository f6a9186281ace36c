// Gives an empty store its history: real chunks at both ends, and padding between them.

import assert from "node:assert/strict";
import { SCHEMAS, type Schema } from "../../../tests/e2e/support/stores.ts";
import { select, sourceOf } from "../../../tests/e2e/support/tables.ts";
import { selectNumber } from "../../stores.ts";
import { blocks, run, slots } from "../command.ts";
import { CHUNK_SIZE } from "../layout.ts";
import type { Subject } from "../subject.ts";
import { padClickHouse } from "./clickhouse.ts";
import { padParquet } from "./parquet.ts";
import { padPostgres } from "./postgres.ts";
import { changeRows, LOADERS, UNITS } from "./rows.ts";

const PADDERS = { parquet: padParquet, postgres: padPostgres, clickhouse: padClickHouse };

export function lastChangeId({ store }: Subject, layer: Schema): Promise<number> {
  return selectNumber(store, "max(change_id)", sourceOf(store, "changes", layer));
}

/** A mistake in the padding must not pass for a store that is cheap to run. */
async function assertComplete({ store, layout }: Subject, layer: Schema): Promise<void> {
  const unit = UNITS[layer];
  for (const table of ["load_state_chunks", "transformer_progress"]) {
    const source = `${sourceOf(store, table, layer)} WHERE status = 'completed'`;
    const [row] = await select(store, `SELECT sum(end_${unit} - start_${unit} + 1) AS covered FROM ${source}`);
    const expected = LOADERS[layer].length * layout.chunks * CHUNK_SIZE;
    assert.equal(Number(row?.covered), expected, `${layer}.${table} does not cover the history once for each loader`);
  }
}

/** The store is left with an upgrade due, which rebuilds whatever chainkeep derives from the chunk rows. */
export async function fill(subject: Subject): Promise<void> {
  const { layout, chain } = subject;
  const sync = (start: number, end: number) => {
    // A range is checked against the finalized block, so no padding may lie between them.
    Object.assign(chain.tips, { head: end - 1, finalized: end - 1 });
    const nodes = [chain.beaconFlag, chain.rpcFlag, "--retry-for=5"];
    return run(subject, ["sync", ...nodes, ...slots(start, end), ...blocks(start, end)]);
  };
  await sync(layout.start, layout.paddingStart);
  await sync(layout.paddingEnd, layout.end);
  for (const layer of SCHEMAS) {
    await PADDERS[subject.kind](subject, layer, changeRows(subject, layer, await lastChangeId(subject, layer)));
    await assertComplete(subject, layer);
  }
}
