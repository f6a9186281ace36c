// How providers and clients refuse an `eth_getLogs` that asks for too much.

import { toHex } from "viem";
import type { RpcError } from "../execution/node.ts";
import { type Behaviour, type Query, type Refusal, widthOf } from "./node.ts";

type GetLogs = NonNullable<Behaviour["getLogs"]>;

export interface Limit {
  blocks?: number;
  logs?: number;
  /** `lastBlock` ends the widest range that would have done. */
  refusal(query: Query, lastBlock: number): Refusal;
}

export function limitedTo({ blocks = Infinity, logs = Infinity, refusal }: Limit): GetLogs {
  return (query, honest) => {
    if (widthOf(query) > blocks) return refusal(query, query.range[0] + blocks - 1);
    const found = honest(query);
    return found.length > logs ? refusal(query, Number(found[logs].blockNumber) - 1) : found;
  };
}

const error = (code: number, message: string, data?: unknown): { error: RpcError } => ({
  error: { code, message, data },
});

const saying = (code: number, message: string, how: Omit<Refusal, "error"> = {}): Limit["refusal"] => {
  return () => ({ ...error(code, message), ...how });
};

const span = ({ range }: Query, lastBlock: number): string => `[${toHex(range[0])}, ${toHex(lastBlock)}]`;

/** Refuses as geth does, which does not say what its limit is. */
export const atMostBlocks = (blocks: number): GetLogs =>
  limitedTo({ blocks, refusal: saying(-32602, "exceed maximum block range") });

const QUICKNODE = "eth_getLogs is limited to a 10,000 range";
const ANKR = "block range is too wide";

export const BLOCK_LIMITS: Record<string, Limit> = {
  "Alchemy's free plan": {
    blocks: 500,
    refusal: (query, last) => ({
      ...error(
        -32600,
        "You can make eth_getLogs requests with up to a 500 block range. " +
          `Based on your parameters, this block range should work: ${span(query, last)}`,
      ),
      status: 400,
    }),
  },
  Infura: { blocks: 10_000, refusal: (query) => error(-32602, `range ${widthOf(query) - 1} exceeds limit of 10000`) },
  "QuickNode, under HTTP 413": { blocks: 10_000, refusal: saying(-32614, QUICKNODE, { status: 413 }) },
  "Base, under HTTP 503": { blocks: 10_000, refusal: saying(-32614, QUICKNODE, { status: 503 }) },
  "Ankr, with a null id in the batch": { blocks: 3000, refusal: saying(-32600, ANKR, { nullId: "in place" }) },
  "Ankr, with one null id for the batch": { blocks: 3000, refusal: saying(-32600, ANKR, { nullId: "alone" }) },
  Cloudflare: {
    blocks: 800,
    refusal: saying(-32047, "Invalid eth_getLogs request. 'fromBlock'-'toBlock' range too large. Max range: 800"),
  },
  dRPC: {
    blocks: 10_000,
    refusal: saying(35, "ranges over 10000 blocks are not supported on freetier", { status: 400 }),
  },
  Tenderly: {
    blocks: 2000,
    refusal: (query) => error(-32602, "invalid params", `range ${widthOf(query)} is bigger than range limit 2000`),
  },
  geth: { blocks: 5000, refusal: saying(-32602, "exceed maximum block range 5000") },
  reth: { blocks: 100_000, refusal: saying(-32602, "query exceeds max block range 100000") },
  Erigon: { blocks: 1000, refusal: saying(-32602, "query block range exceeds server limit, narrow your filter: 1000") },
  "an older Erigon": { blocks: 1000, refusal: saying(-32000, "query block range exceeds server limit") },
  Besu: { blocks: 5000, refusal: saying(-32005, "Requested range exceeds maximum RPC range limit") },
  "a node whose words nobody knows": { blocks: 777, refusal: saying(-31999, "computer says no") },
  "a node that calls it an internal error": { blocks: 1500, refusal: saying(-32603, "oops", { status: 500 }) },
  "a node that names a limit above its real one": { blocks: 900, refusal: saying(-32614, QUICKNODE) },
};

export const LOG_LIMITS: Record<string, Limit> = {
  Alchemy: {
    logs: 10_000,
    refusal: (query, last) =>
      error(
        -32602,
        "Log response size exceeded. You can make eth_getLogs requests with up to a 2K block range and no limit on " +
          "the response size, or you can request any block range with a cap of 10K logs in the response. Based on " +
          `your parameters and the response size limit, this block range should work: ${span(query, last)}`,
      ),
  },
  Infura: {
    logs: 10_000,
    refusal: (query, last) =>
      error(-32005, `query returned more than 10000 results. Try with this block range ${span(query, last)}.`, {
        from: toHex(query.range[0]),
        limit: 10_000,
        to: toHex(last),
      }),
  },
  reth: {
    logs: 20_000,
    refusal: ({ range }, last) =>
      error(-32602, `query exceeds max results 20000, retry with the range ${range[0]}-${last}`),
  },
  Erigon: { logs: 20_000, refusal: saying(-32602, "query returns too many logs, narrow your filter: 20000") },
  Nethermind: { logs: 20_000, refusal: saying(-32005, "Too many logs requested. Max logs per response is 20000.") },
};
