// The JSON-RPC forms of an execution block, and a client that asks for them.

import { type Hex, http, type RpcBlock, type RpcTransactionReceipt, toHex } from "viem";

/** viem's type lacks the newest header fields. */
export type BlockJson = RpcBlock<"latest", true> & {
  requestsHash?: Hex;
  blockAccessListHash?: Hex;
  slotNumber?: Hex;
};

export interface BlockWithReceipts {
  block: BlockJson;
  receipts: RpcTransactionReceipt[];
}

export type Rpc = <Result = unknown>(method: string, ...params: unknown[]) => Promise<Result>;

/** Rejects when the node answers with an error. */
export function rpcClient(url: string): Rpc {
  const { request } = http(url, { retryCount: 0, timeout: 60_000, maxResponseBodySize: false })({});
  return <Result>(method: string, ...params: unknown[]) => request({ method, params }) as Promise<Result>;
}

export async function fetchBlock(rpc: Rpc, number: number): Promise<BlockWithReceipts> {
  const block = await rpc<BlockJson | null>("eth_getBlockByNumber", toHex(number), true);
  if (!block) throw new Error(`the node has no block ${number}`);
  return { block, receipts: await rpc("eth_getBlockReceipts", block.hash) };
}

export async function blockNumberAt(rpc: Rpc, tag: "latest" | "safe" | "finalized"): Promise<number> {
  return Number((await rpc<BlockJson>("eth_getBlockByNumber", tag, false)).number);
}
