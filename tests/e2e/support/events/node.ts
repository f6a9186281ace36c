// A loopback JSON-RPC node with `eth_getLogs`, which a test can move, reorganize and make misbehave.

import assert from "node:assert/strict";
import { type Hex, toHex } from "viem";
import { jsonReply, type Reply } from "../../../../tools/devnet/proxy.ts";
import type { Node, Range } from "../commands.ts";
import type { Heights } from "../execution/moving-node.ts";
import { type Answer, envelope, NULL, type RpcError, refusal } from "../execution/node.ts";
import { serve } from "../servers.ts";
import type { Log, LogChain, PlacedLog } from "./chain.ts";

export interface Call {
  id: number;
  method: string;
  params: unknown[];
}

/** An `eth_getLogs`. A missing or empty list matches all. */
export interface Query {
  range: Range;
  addresses?: Hex[];
  topics: (Hex[] | undefined)[];
}

export interface Refusal {
  error: RpcError;
  /** Of the whole HTTP reply. By default 200. */
  status?: number;
  /** The error has a null id, and stands either where the call's answer would, or for the whole batch. */
  nullId?: "in place" | "alone";
}

export interface Behaviour {
  /** By default each log of `eth_getLogs` has its `blockTimestamp`. */
  timestamps?: boolean;
  batches?: boolean;
  /** The block that made each contract. Without it the node has no state but the head's. */
  deployments?: Record<Hex, number>;
  /** Answers in place of the honest node, whose logs it can have for any query. */
  getLogs?(query: Query, honest: (query: Query) => PlacedLog[]): PlacedLog[] | Refusal;
  /** Sees each call first, and replaces the answer unless it gives nothing. */
  answer?(call: Call): Answer | false | undefined;
}

/** A test moves the node by setting its heights or its chain. */
export interface LogNode extends Node, Heights {
  chain: LogChain;
  readonly calls: Call[];
  readonly queries: Query[];
}

interface Filter {
  fromBlock?: string;
  toBlock?: string;
  blockHash?: Hex;
  address?: Hex | Hex[] | null;
  topics?: (Hex | Hex[] | null)[];
}

export const widthOf = ({ range: [start, end] }: Query): number => end - start;

export function matcher({ addresses, topics }: Query): (log: Log) => boolean {
  const [emitters, ...wanted] = [addresses, ...topics].map((list) => list?.length && new Set(list));
  return (log) =>
    (!emitters || emitters.has(log.address)) &&
    log.topics.length >= wanted.length &&
    wanted.every((values, position) => !values || values.has(log.topics[position]));
}

/** By number, tag or hash. */
function numberNamed({ chain, head, finalized }: LogNode, id: unknown = "latest"): number {
  if (id && typeof id === "object") return numberNamed({ chain, head, finalized } as LogNode, Object.values(id)[0]);
  if (String(id).length === 66) return chain.numberOf(id as Hex) ?? Number.NaN;
  return { latest: head, safe: finalized, finalized, earliest: chain.first }[String(id)] ?? Number(id);
}

function queryOf(node: LogNode, { fromBlock, toBlock, blockHash, address, topics = [] }: Filter): Query {
  const listOf = (values?: Hex | Hex[] | null) =>
    values ? [values].flat().map((value) => value.toLowerCase() as Hex) : undefined;
  assert.notDeepEqual(address, [], "nodes disagree on what an empty list of addresses matches");
  const range: Range = [numberNamed(node, blockHash ?? fromBlock), numberNamed(node, blockHash ?? toBlock) + 1];
  return { range, addresses: listOf(address), topics: topics.map(listOf) };
}

function logsAnswer(node: LogNode, { getLogs, timestamps = true }: Behaviour, query: Query): Answer | Refusal {
  const honest = (asked: Query) =>
    node.chain.logsIn([asked.range[0], Math.min(asked.range[1], node.head + 1)], matcher(asked));
  node.queries.push(query);
  const logs = getLogs ? getLogs(query, honest) : honest(query);
  if (!Array.isArray(logs)) return logs;
  return { result: timestamps ? logs : logs.map(({ blockTimestamp: _, ...log }) => log) };
}

function codeAnswer(node: LogNode, { deployments }: Behaviour, address: string, number: number): Answer {
  if (!deployments && number < node.head - 128) return refusal(-32000, "missing trie node");
  const made = deployments ? deployments[address.toLowerCase() as Hex] : 0;
  return { result: made <= number ? "0x6080" : "0x" };
}

function answerOf(node: LogNode, behaviour: Behaviour, { method, params }: Call): Answer | Refusal {
  const about = (read: (number: number) => unknown): Answer => {
    const number = numberNamed(node, params[0]);
    return number >= node.chain.first && number <= node.head ? { result: read(number) } : NULL;
  };
  switch (method) {
    case "eth_chainId":
      return { result: toHex(node.chain.id) };
    case "eth_blockNumber":
      return { result: toHex(node.head) };
    case "eth_getBlockByNumber":
    case "eth_getBlockByHash":
      return about((number) => node.chain.block(number, params[1] === true));
    case "eth_getBlockReceipts":
      return about((number) => node.chain.receipts(number));
    case "eth_getLogs":
      return logsAnswer(node, behaviour, queryOf(node, params[0] as Filter));
    case "eth_getCode":
      return codeAnswer(node, behaviour, String(params[0]), numberNamed(node, params[1]));
    default:
      return refusal(-32601, `the method ${method} does not exist`);
  }
}

function replyTo(node: LogNode, behaviour: Behaviour, asked: Call | Call[]): Reply {
  if (Array.isArray(asked) && behaviour.batches === false) {
    return jsonReply(200, envelope(null, refusal(-32600, "batch requests are not supported")));
  }
  let status = 200;
  const envelopes = [];
  for (const call of [asked].flat()) {
    node.calls.push(call);
    const answer: Answer & Partial<Refusal> = behaviour.answer?.(call) || answerOf(node, behaviour, call);
    const { status: refusedWith, nullId, ...body } = answer;
    status = refusedWith ?? status;
    if (nullId === "alone") return jsonReply(status, envelope(null, body));
    envelopes.push(envelope(nullId ? null : call.id, body));
  }
  return jsonReply(status, Array.isArray(asked) ? envelopes : envelopes[0]);
}

/** With one height, that is the head and is finalized. The node lasts as long as the test that starts it. */
export async function serveLogs(chain: LogChain, at: number | Heights, behaviour: Behaviour = {}): Promise<LogNode> {
  const heights = typeof at === "number" ? { head: at, finalized: at } : at;
  const node: LogNode = { url: "", chain, calls: [], queries: [], ...heights };
  chain.hashOf(node.head);
  const { url } = await serve(({ body }) => replyTo(node, behaviour, JSON.parse(String(body))));
  return Object.assign(node, { url });
}

export function callsOf({ calls }: LogNode, method: string): Call[] {
  return calls.filter((call) => call.method === method);
}
