// A JSON-RPC node over a made-up mainnet of distinct transactions.

import { quantity } from "../chain/encoding.ts";
import { blockJson, FIRST_BLOCK, type Header, makeHeader } from "../chain/execution-block.ts";
import { CHAIN_ID, makeTransactions, type Transaction } from "../chain/transactions.ts";
import { jsonArray, type Parts } from "./http.ts";
import { listenForRpc, type RpcMethods } from "./json-rpc.ts";
import type { Node } from "./node.ts";

/** A client asks for a block and for its receipts close together. */
const RECENT_BLOCKS = 256;

export interface ExecutionChainOptions {
  blocks: number;
  /** By default 180, which have about 400 logs. */
  transactionsPerBlock?: number;
  /**
   * Renders every reply beforehand, at about 5 KB a transaction, so that the node costs next to nothing in a run.
   * Otherwise only headers are kept, a body is made again when it is asked for, and a receipt is not found by hash.
   */
  prerender?: boolean;
  latencyMs?: number;
}

export interface ExecutionNode extends Node {
  /** Adds blocks. The last is always both the head and finalized. Gives its number. */
  grow(blocks: number): number;
}

export type Rendered = ReturnType<typeof renderBody>;

export function render(header: Header, transactionsPerBlock: number): Rendered {
  return renderBody(header, makeTransactions(Number(header.number) - FIRST_BLOCK, transactionsPerBlock));
}

export function renderBody(header: Header, body: readonly Transaction[]) {
  const { block, receipts } = blockJson(header, body);
  const hashes = block.transactions.map(({ hash }) => hash);
  const bytes = (value: object) => Buffer.from(JSON.stringify(value));
  return {
    hashes,
    whole: bytes(block),
    brief: bytes({ ...block, transactions: hashes }),
    receipts: bytes(receipts),
    logs: undefined as Buffer | undefined,
  };
}

const parseReceipts = ({ receipts }: Rendered): { logs: object[] }[] => JSON.parse(String(receipts));

/** The logs without the brackets around them. Few clients ask, so they are rendered on the first request. */
function logsOf(block: Rendered): Buffer {
  block.logs ??= Buffer.from(JSON.stringify(parseReceipts(block).flatMap(({ logs }) => logs)).slice(1, -1));
  return block.logs;
}

/** Serves blocks from 20,000,000 in this process, which must stay free to answer. */
export async function serveExecutionChain(options: ExecutionChainOptions): Promise<ExecutionNode> {
  const { transactionsPerBlock = 180, prerender = false } = options;
  const headers: Header[] = [];
  const byId = new Map<unknown, Header>();
  const byTransaction = new Map<unknown, Rendered>();
  const kept = new Map<Header, Rendered>();
  let lastParsed: { block: Rendered; receipts: object[] } | undefined;

  function rendered(header: Header): Rendered {
    const block = kept.get(header) ?? render(header, transactionsPerBlock);
    kept.set(header, block);
    if (!prerender && kept.size > RECENT_BLOCKS) for (const oldest of kept.keys().take(1)) kept.delete(oldest);
    return block;
  }

  function grow(blocks: number): number {
    for (let made = 0; made < blocks; made++) {
      const header = makeHeader(headers.length, makeTransactions(headers.length, transactionsPerBlock), headers.at(-1));
      headers.push(header);
      for (const id of [header.number, header.hash, "latest", "safe", "finalized"]) byId.set(id, header);
      if (prerender) for (const hash of rendered(header).hashes) byTransaction.set(hash, rendered(header));
    }
    return FIRST_BLOCK + headers.length - 1;
  }

  function part(id: unknown, name: "whole" | "brief" | "receipts"): Parts {
    const header = byId.get(id);
    return [header ? rendered(header)[name] : "null"];
  }

  function receipt(hash: unknown): Parts {
    const block = byTransaction.get(hash);
    if (!block) return ["null"];
    if (lastParsed?.block !== block) lastParsed = { block, receipts: parseReceipts(block) };
    return [JSON.stringify(lastParsed.receipts[block.hashes.indexOf(String(hash))])];
  }

  function logs(filter: unknown): Parts {
    const { fromBlock, toBlock } = filter as Record<string, string>;
    const range = headers.slice(Number(fromBlock) - FIRST_BLOCK, Number(toBlock) - FIRST_BLOCK + 1);
    return jsonArray(range.map((header) => [logsOf(rendered(header))]).filter(([text]) => text?.length));
  }

  const block = (id: unknown, whole: unknown): Parts => part(id, whole ? "whole" : "brief");
  const methods: RpcMethods = {
    eth_chainId: () => [`"${quantity(CHAIN_ID)}"`],
    eth_blockNumber: () => [`"${headers.at(-1)?.number}"`],
    eth_getBlockByNumber: block,
    eth_getBlockByHash: block,
    eth_getBlockReceipts: (id) => part(id, "receipts"),
    eth_getTransactionReceipt: receipt,
    eth_getLogs: logs,
  };

  grow(options.blocks);
  const server = await listenForRpc(methods, options.latencyMs);
  return { ...server, start: FIRST_BLOCK, grow };
}
