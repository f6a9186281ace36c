// Checks of a store's event tables against the oracle.

import assert from "node:assert/strict";
import type { Tables } from "../follow-chains.ts";
import { eventually } from "../follow-waiting.ts";
import type { Workload } from "../operating/workload.ts";
import { assertSameTables, type Row, timestamp } from "../rows.ts";
import { engineOf, sourceOf } from "../tables.ts";
import { withOneReplacementARun } from "./arguments.ts";

/** For all rows, or by block number. Nothing means that either will do. */
export type Verdict = boolean | ((block: number) => boolean | undefined);

const BY_CONTRACT_TOO = ["undecoded_logs", "contract_children"];

/** In place, for the types that the engines write differently in JSON. */
function toCommonForm(row: Row): Row {
  row.block_timestamp = timestamp(Date.parse(String(row.block_timestamp)) / 1000);
  for (const [name, value] of Object.entries(row)) {
    if (name.endsWith("_float")) row[name] = Number(value);
    else if (`${name}_float` in row) row[name] = String(value);
    else if (row[`${name}_hex`]) row[name] = withOneReplacementARun(String(value));
    else if (Array.isArray(value)) row[name] = JSON.stringify(value);
    else if (!(`${name}_hex` in row) && String(value).startsWith("["))
      row[name] = JSON.stringify(JSON.parse(`${value}`));
  }
  return row;
}

export async function readEvents(store: string, tables: readonly string[]): Promise<Tables> {
  const statements = tables.map((table) => {
    const key = `block_number, log_index${BY_CONTRACT_TOO.includes(table) ? ", contract" : ""}`;
    return `SELECT * FROM ${sourceOf(store, table, "execution")} ORDER BY ${key}`;
  });
  const results = await engineOf(store).selectAll(store, statements);
  return Object.fromEntries(tables.map((table, index) => [table, results[index].map(toCommonForm)]));
}

/** Each table of `expected` holds those rows and no others. */
export async function assertEvents(store: string, expected: Tables, verdict?: Verdict): Promise<void> {
  const stored = await readEvents(store, Object.keys(expected));
  for (const [table, rows] of Object.entries(stored)) {
    for (const row of rows) {
      const wanted = typeof verdict === "function" ? verdict(Number(row.block_number)) : verdict;
      assert.equal(row.verified, wanted ?? Boolean(row.verified), `${table}: verified in block ${row.block_number}`);
      delete row.verified;
    }
  }
  for (const row of stored.undecoded_logs ?? []) {
    assert.ok(row.reason, `the undecoded log of block ${row.block_number} has no reason`);
    delete row.reason;
  }
  assertSameTables(stored, expected);
}

/** Waits for a follower to bring the store there, and fails at once if it ends. */
export async function untilEvents(
  follower: Workload & { store: string },
  expected: Tables,
  verdict?: Verdict,
): Promise<void> {
  let ended = false;
  follower.finished.then(() => {
    ended = true;
  });
  await eventually(() => (ended ? undefined : assertEvents(follower.store, expected, verdict)));
  assert.ok(!ended, `the follower ended:\n${follower.log()}`);
}
