// A loopback JSON-RPC node over a chain in memory, which a test can make misbehave call by call or batch by batch.

import { toHex } from "viem";
import type { BlockWithReceipts } from "../../../../tools/devnet/json-rpc.ts";
import { type Fault, jsonReply, type Reply } from "../../../../tools/devnet/proxy.ts";
import type { Node } from "../commands.ts";
import { proxyTo } from "../servers.ts";
import type { ExecutionChain } from "./made-up-chain.ts";

export interface Call {
  id: number;
  method: string;
  params: unknown[];
  /** The number of the block that it asks about, whether by number, by tag or by a hash. */
  block: number | undefined;
  /** When it came, in milliseconds. */
  arrival: number;
}

export interface RpcError {
  code: number;
  message: string;
  data?: unknown;
}

export type Answer = { result: unknown } | { error: RpcError };

export type Envelope = Answer & { jsonrpc: "2.0"; id: number | null };

export interface Quirks {
  /** Replaces the honest answer to a call, unless it gives nothing. */
  answer?(call: Call): Answer | false | undefined;
  /** Replaces the HTTP reply, unless it gives nothing. A batch comes as an array. */
  reply?(honest: Envelope | Envelope[]): Reply | Fault | false | undefined;
}

export interface ExecutionNode extends Node {
  readonly calls: readonly Call[];
  /** How often a quirk took effect. */
  readonly misdeeds: number;
}

export const NULL: Answer = { result: null };

export const refusal = (code: number, message: string): { error: RpcError } => ({ error: { code, message } });

export const envelope = (id: number | null, answer: Answer): Envelope => ({ jsonrpc: "2.0", id, ...answer });

export const asksForWholeBlock = ({ params }: Call): boolean => params[1] === true;

export const asksForReceipts = ({ method }: Call): boolean => method.includes("Receipt");

/** True the first `count` times that it is called. */
export function times(count: number): () => boolean {
  let left = count;
  return () => left-- > 0;
}

function blocksById({ blocks }: ExecutionChain): Map<unknown, BlockWithReceipts | undefined> {
  const idsOf = ({ block }: BlockWithReceipts) => [block.number, block.hash, ...block.transactions.map((t) => t.hash)];
  const byId = new Map<unknown, BlockWithReceipts | undefined>(
    blocks.flatMap((fetched) => idsOf(fetched).map((id) => [id, fetched])),
  );
  return byId.set("latest", blocks.at(-1)).set("finalized", blocks.at(-1));
}

export function headerOf({ block }: BlockWithReceipts): object {
  return { ...block, transactions: block.transactions.map(({ hash }) => hash) };
}

function honestAnswer(call: Call, chainId: number, found: BlockWithReceipts | undefined): Answer {
  switch (call.method) {
    case "eth_chainId":
      return { result: toHex(chainId) };
    case "eth_getBlockByNumber":
    case "eth_getBlockByHash":
      return found ? { result: asksForWholeBlock(call) ? found.block : headerOf(found) } : NULL;
    case "eth_getBlockReceipts":
      return { result: found?.receipts ?? null };
    case "eth_getTransactionReceipt":
      return { result: found?.receipts.find((receipt) => receipt?.transactionHash === call.params[0]) ?? null };
    default:
      return refusal(-32601, `the method ${call.method} does not exist`);
  }
}

/** It lasts as long as the test that starts it. */
export async function serveExecution(chain: ExecutionChain, quirks: Quirks = {}): Promise<ExecutionNode> {
  const byId = blocksById(chain);
  const node = { url: "", calls: [] as Call[], misdeeds: 0 };
  const counted = <Outcome>(outcome: Outcome): Outcome => {
    if (outcome) node.misdeeds++;
    return outcome;
  };
  const answer = (asked: Pick<Call, "id" | "method" | "params">): Envelope => {
    const found = byId.get(asked.params[0]);
    const call = { ...asked, block: found && Number(found.block.number), arrival: performance.now() };
    node.calls.push(call);
    return envelope(call.id, counted(quirks.answer?.(call)) || honestAnswer(call, chain.id, found));
  };
  const server = await proxyTo(node, ({ body }) => {
    const asked = JSON.parse(String(body));
    const honest = Array.isArray(asked) ? asked.map(answer) : answer(asked);
    return counted(quirks.reply?.(honest)) || jsonReply(200, honest);
  });
  return Object.assign(node, { url: server.url });
}
