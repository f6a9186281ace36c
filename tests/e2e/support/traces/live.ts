// What a running node says of its own traces and balances.

import assert from "node:assert/strict";
import { toHex } from "viem";
import { PAYING_DEPTH } from "../../../../tools/devnet/call-traffic.ts";
import { fetchBlock, type Rpc } from "../../../../tools/devnet/json-rpc.ts";
import { jsonReply, type Rule } from "../../../../tools/devnet/proxy.ts";
import { type Range, slotsIn } from "../commands.ts";
import { column, type Row } from "../rows.ts";
import { asTrees, framesOf, type Tree } from "./frames.ts";
import type { TracedBlock, TraceTables } from "./oracle.ts";

export function fetchTraced(rpc: Rpc, range: Range): Promise<TracedBlock[]> {
  const options = { tracer: "callTracer", tracerConfig: { withLog: true } };
  return Promise.all(
    slotsIn(range).map(async (number) => ({
      ...(await fetchBlock(rpc, number)),
      traces: await rpc<Tree[]>("debug_traceBlockByNumber", toHex(number), options),
    })),
  );
}

/** Each address that the blocks, their traces or a ledger name. */
export function addressesIn(blocks: readonly TracedBlock[], ledger: Row[]): Set<string> {
  const named = blocks.flatMap(({ block, traces }) => [
    block.miner,
    ...(block.withdrawals ?? []).map(({ address }) => address),
    ...asTrees(traces).flatMap(({ result }) => framesOf(result).flatMap(({ from, to }) => [from, to ?? from])),
  ]);
  return new Set([...named, ...column(ledger, "address")].map((address) => String(address).toLowerCase()));
}

/** A comparison proves nothing of what the traffic has left out. */
export function assertEveryKindOfFrame({ traces, native_transfers }: TraceTables): void {
  const kinds = (rows: Row[], name: string): Set<unknown> => new Set(column(rows, name));
  const calls = ["call", "callcode", "delegatecall", "staticcall", "create", "create2", null];
  assert.deepEqual(kinds(traces, "call_type"), new Set(calls));
  assert.deepEqual(kinds(native_transfers, "transfer_type"), new Set(["call", "create", "selfdestruct", "burn"]));
  assert.deepEqual(kinds(traces, "revert_reason"), new Set([null, "no", "panic 0x11"]));
  assert.ok(traces.some(({ reverted, error, value }) => reverted && !error && value !== "0"));
  const deep = traces.filter(({ trace_address }) => (trace_address as number[]).length > PAYING_DEPTH);
  assert.deepEqual(kinds(deep, "value"), new Set(["0", "1"]));
}

/** For a proxy before a node that is to lack some methods. */
export const hiding =
  (methods: RegExp): Rule =>
  ({ body }, forward) => {
    const { id, method = "" } = JSON.parse(String(body));
    const error = { code: -32601, message: "Method not found" };
    return methods.test(method) ? jsonReply(200, { jsonrpc: "2.0", id, error }) : forward();
  };
