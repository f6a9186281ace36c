// The form in which the oracles and the readers all give rows, so that they compare with `deepStrictEqual`.

import assert from "node:assert/strict";

/**
 * An integer is a `number` where that is exact and a `bigint` beyond, whatever the column's width. Bytes are lowercase
 * `0x` text, and a time is text such as `2025-01-01 23:50:00+00`.
 */
export type Value = null | boolean | number | bigint | string | Value[];

export type Row = Record<string, Value>;

/** The tables that come from blocks, each with the column that orders the rows of one slot. */
export const POSITION_COLUMNS = {
  slots: null,
  blocks: null,
  attestations: "attestation_index",
  deposits: "deposit_index",
  voluntary_exits: "exit_index",
  proposer_slashings: "slashing_index",
  attester_slashings: "slashing_index",
  sync_aggregates: null,
  execution_payloads: null,
  transactions: "transaction_index",
  withdrawals: "withdrawal_index",
  bls_changes: "change_index",
  blob_commitments: "commitment_index",
  execution_requests: null,
  deposit_requests: "request_index",
  withdrawal_requests: "request_index",
  consolidation_requests: "request_index",
  execution_payload_bids: null,
  payload_attestations: "attestation_index",
  builder_deposit_requests: "request_index",
  builder_exit_requests: "request_index",
} as const;

export type BlockTable = keyof typeof POSITION_COLUMNS;

export const BLOCK_TABLES = Object.keys(POSITION_COLUMNS) as BlockTable[];

/** The tables of the `execution` schema that come from blocks. */
export const EXECUTION_TABLES = [
  "blocks",
  "transactions",
  "logs",
  "withdrawals",
  "authorizations",
  "token_transfers",
] as const;

export type ExecutionTable = (typeof EXECUTION_TABLES)[number];

export const column = (rows: readonly Row[], name: string): Value[] => rows.map((row) => row[name] ?? null);

export function integer(value: number | bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) ? Number(value) : BigInt(value);
}

export function hex(bytes: Uint8Array): `0x${string}` {
  return `0x${Buffer.from(bytes).toString("hex")}`;
}

export function timestamp(unixSeconds: number): string {
  return new Date(unixSeconds * 1000).toISOString().replace("T", " ").replace(".000Z", "+00");
}

/** A 256-bit amount's two columns: decimal text, and the nearest double. */
export function amount(name: string, value: bigint | undefined): Row {
  return { [name]: value?.toString() ?? null, [`${name}_float`]: value === undefined ? null : Number(value) };
}

/** Drops, in place, the columns that say when and by whom the work was done, which differs from run to run. */
export function withoutCircumstances(tables: Record<string, Row[]>): Record<string, Row[]> {
  const columns = ["retrieved_at", "created_at", "updated_at", "processed_at", "worker_id"];
  for (const row of Object.values(tables).flat()) for (const name of columns) delete row[name];
  return tables;
}

/** Fails on the first row that differs, where a diff of two whole tables would bury it. */
export function assertSameRows(actual: readonly Row[], expected: readonly Row[], table: string): void {
  for (let index = 0; index < Math.max(actual.length, expected.length); index++) {
    const row = expected[index] ?? actual[index];
    const place = row?.slot === undefined ? `block ${row?.block_number}` : `slot ${row.slot}`;
    try {
      assert.deepStrictEqual(actual[index], expected[index]);
    } catch (difference) {
      const counts = `${actual.length} rows, expected ${expected.length}`;
      assert.fail(`${table}[${index}] differs at ${place} (${counts}): ${(difference as Error).message}`);
    }
  }
}

/** Compares every table that `expected` holds. */
export function assertSameTables(actual: Record<string, Row[]>, expected: Record<string, Row[]>): void {
  for (const [table, rows] of Object.entries(expected)) {
    const found = actual[table];
    assert.ok(found, `${table} was not read`);
    assertSameRows(found, rows, table);
  }
}
