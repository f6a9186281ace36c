// The manual's query for each change of each balance, and what a node says those changes are.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { type Hex, toHex } from "viem";
import type { Rpc } from "../../../../tools/devnet/json-rpc.ts";
import { slotsIn } from "../commands.ts";
import { query, tableSource } from "../duckdb.ts";
import type { Row } from "../rows.ts";

const MANUAL = resolve(import.meta.dirname, "../../../../docs/traces.md");
const TABLES = ["blocks", "transactions", "withdrawals", "native_transfers"];

/** Word for word, but for the place of each table. A balance that ends a block as it began has no row. */
export async function storedLedger(store: string): Promise<Row[]> {
  const sql = readFileSync(MANUAL, "utf8").match(/```sql\n([^`]+)```/)?.[1] ?? assert.fail("the manual has no query");
  const placed = TABLES.reduce(
    (text, table) => text.replaceAll(`execution.${table}`, tableSource(store, table, "execution")),
    sql,
  );
  return query(`SELECT address, block_number, change::TEXT AS change FROM (${placed}) WHERE change != 0 ORDER BY ALL`);
}

/** In the form of `storedLedger`. The changes of one address in one block add up. */
export function asLedger(changes: Iterable<[address: string, block: number, wei: bigint]>): Row[] {
  const ordered = [...changes].sort(([a, first], [b, second]) => (a === b ? first - second : a < b ? -1 : 1));
  const sums = new Map<string, { address: string; block_number: number; wei: bigint }>();
  for (const [address, block_number, wei] of ordered) {
    const key = `${address} ${block_number}`;
    sums.set(key, { address, block_number, wei: wei + (sums.get(key)?.wei ?? 0n) });
  }
  return [...sums.values()].filter(({ wei }) => wei !== 0n).map(({ wei, ...key }) => ({ ...key, change: String(wei) }));
}

/** By `eth_getBalance`, for the blocks from `start` to before `end`. */
export async function ledgerOfNode(rpc: Rpc, addresses: Iterable<string>, start: number, end: number): Promise<Row[]> {
  const changes: [string, number, bigint][] = [];
  for (const address of addresses) {
    const balanceAt = async (number: number) => BigInt(await rpc<Hex>("eth_getBalance", address, toHex(number)));
    const [first = 0n, ...later] = await Promise.all(slotsIn([start - 1, end]).map(balanceAt));
    changes.push(
      ...later.map((wei, at): [string, number, bigint] => [address, start + at, wei - (later[at - 1] ?? first)]),
    );
  }
  return asLedger(changes);
}
