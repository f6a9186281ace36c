// A provider's endpoint over the chain of one busy token. Logs are rendered beforehand, and blocks when asked for.

import { quantity } from "../chain/encoding.ts";
import { FIRST_BLOCK } from "../chain/execution-block.ts";
import { TOKEN, type TokenBlock, TokenChain, TRANSFER_TOPIC } from "../chain/token.ts";
import { CHAIN_ID } from "../chain/transactions.ts";
import { renderBody } from "./execution-node.ts";
import { jsonArray, type Parts } from "./http.ts";
import { listenForRpc, type Refusal, type RpcServer } from "./json-rpc.ts";
import type { Node } from "./node.ts";

/** The most blocks in one `eth_getLogs`. */
export const WINDOW = 500;

/** In Alchemy's words. */
const TOO_WIDE: Refusal = {
  code: -32600,
  message: `You can make eth_getLogs requests with up to a ${WINDOW} block range.`,
};
const OTHER_LOGS: Refusal = { code: -32602, message: "this node has only the token's transfers" };

export interface TokenNode extends Node, RpcServer {
  transfers: number;
}

interface Filter {
  fromBlock: string;
  toBlock: string;
  address?: string | string[];
  topics?: (string | string[] | null)[];
}

/** Serves blocks from 20,000,000 in this process. The last is both the head and finalized. */
export async function serveTokenChain(length: number): Promise<TokenNode> {
  const chain = new TokenChain();
  const blocks: TokenBlock[] = [];
  const byId = new Map<unknown, TokenBlock>();
  for (let position = 0; position < length; position++) {
    const block = chain.block(position, blocks.at(-1)?.header);
    blocks.push(block);
    for (const id of [block.header.number, block.header.hash, "latest", "safe", "finalized"]) byId.set(id, block);
  }

  function part(id: unknown, name: "whole" | "brief" | "receipts"): Parts {
    const header = byId.get(id)?.header;
    return [header ? renderBody(header, chain.body(Number(header.number) - FIRST_BLOCK))[name] : "null"];
  }

  function logs(filter: unknown): Parts | Refusal {
    const { fromBlock, toBlock, address, topics = [] } = filter as Filter;
    if (Number(toBlock) - Number(fromBlock) >= WINDOW) return TOO_WIDE;
    if (String(address) !== TOKEN || String(topics[0] ?? TRANSFER_TOPIC) !== TRANSFER_TOPIC) return OTHER_LOGS;
    const range = blocks.slice(Number(fromBlock) - FIRST_BLOCK, Number(toBlock) - FIRST_BLOCK + 1);
    return jsonArray(range.map((block) => [block.logs]));
  }

  const block = (id: unknown, whole: unknown): Parts => part(id, whole ? "whole" : "brief");
  const server = await listenForRpc({
    eth_chainId: () => [`"${quantity(CHAIN_ID)}"`],
    eth_blockNumber: () => [`"${blocks.at(-1)?.header.number}"`],
    eth_getBlockByNumber: block,
    eth_getBlockByHash: block,
    eth_getBlockReceipts: (id) => part(id, "receipts"),
    eth_getLogs: logs,
  });
  return { ...server, start: FIRST_BLOCK, transfers: blocks.reduce((sum, { transfers }) => sum + transfers, 0) };
}
