// Queries in the manner of the dbt models that read beacon-indexer: always FINAL, by date, and with ARRAY JOIN.

import assert from "node:assert/strict";
import type { Row } from "../rows.ts";
import { select, sourceOf } from "../tables.ts";

const BY_DATE = ["attestations", "blob_commitments", "blocks", "deposits", "rewards", "validators", "withdrawals"];

/** With beacon-indexer's types, `slashed` is a condition, and the difference of two times is a whole number. */
export async function assertOldTypesWork(store: string, validators: Row[]): Promise<void> {
  const sql = `
    SELECT countIf(slashed) AS counted, sum(if(slashed, 1, 0)) AS summed, countIf(NOT slashed) AS others
    FROM ${sourceOf(store, "validators")} FINAL`;
  const slashed = validators.filter((row) => row.slashed === 1).length;
  assert.ok(validators.length > 0);
  assert.deepEqual(await select(store, sql), [
    { counted: slashed, summed: slashed, others: validators.length - slashed },
  ]);

  const times = { raw_blocks: "retrieved_at", load_state_chunks: "updated_at", transformer_progress: "processed_at" };
  for (const [table, time] of Object.entries(times)) {
    const ages = `SELECT DISTINCT toTypeName(now() - ${time}) AS type FROM ${sourceOf(store, table)}`;
    assert.deepEqual(await select(store, ages), [{ type: "Int32" }], table);
  }
}

/** `expected` holds the oracles' rows of all slots that the store has, and `dayOf` gives a slot's date. */
export async function assertModelsWork(
  store: string,
  expected: Record<string, Row[]>,
  dayOf: (slot: number) => string,
): Promise<void> {
  const from = (table: string) => `FROM ${sourceOf(store, table)} FINAL`;
  for (const table of BY_DATE) {
    const days = Map.groupBy(expected[table] ?? [], ({ slot }) => dayOf(Number(slot)));
    assert.ok(days.size > 0, `the oracle has no ${table}`);
    const sql = `
      SELECT toDate(slot_timestamp) AS date, count() AS rows ${from(table)}
      WHERE toStartOfMonth(slot_timestamp) >= toStartOfMonth(toDate('${dayOf(0)}')) AND slot_timestamp < today()
      GROUP BY date ORDER BY date`;
    const counts = [...days].map(([date, rows]) => ({ date, rows: rows.length }));
    assert.deepEqual(await select(store, sql), counts, table);
  }

  await assertOldTypesWork(store, expected.validators ?? []);

  const deposits = `
    SELECT slot, JSONExtractString(request, 'pubkey') AS pubkey, toUInt64(JSONExtractString(request, 'amount')) AS amount
    ${from("execution_requests")} ARRAY JOIN JSONExtractArrayRaw(payload, 'deposits') AS request
    ORDER BY slot, toUInt64(JSONExtractString(request, 'index'))`;
  const requested = expected.deposit_requests?.map(({ slot, pubkey, amount }) => ({ slot, pubkey, amount }));
  assert.ok(requested?.length);
  assert.deepEqual(await select(store, deposits), requested);

  const clock = `
    SELECT toDate(toDateTime(genesis_time_unix + 100 * seconds_per_slot, 'UTC')) AS date, slots_per_epoch,
      (SELECT parameter_value ${from("specs")} WHERE parameter_name = 'SLOTS_PER_EPOCH') AS parameter
    ${from("time_helpers")}`;
  assert.deepEqual(await select(store, clock), [{ date: dayOf(100), slots_per_epoch: 8, parameter: "8" }]);
}
