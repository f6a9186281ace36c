// Answers to JSON-RPC methods. As on a real node, the beacon chain decides which execution blocks are canonical.

import type { bellatrix } from "@lodestar/types";
import { type Hex, isHash, toHex } from "viem";
import type { Chain, ChainBlock } from "./chain.ts";
import type { JoinedLayer } from "./joined.ts";
import type { BlockWithReceipts } from "./json-rpc.ts";
import { CHAIN_ID } from "./network.ts";
import { RAW_BLOCK, RAW_RECEIPTS, rawResult } from "./rlp-blocks.ts";
import { InvalidParams, type RpcMethods } from "./rpc-server.ts";

function hashParam(value: unknown): Hex {
  if (typeof value !== "string" || !isHash(value)) throw new InvalidParams(`invalid hash ${JSON.stringify(value)}`);
  return value.toLowerCase() as Hex;
}

function blockReply(found: BlockWithReceipts | undefined, withTransactions: unknown): unknown {
  if (!found || withTransactions) return found?.block;
  return { ...found.block, transactions: found.block.transactions.map(({ hash }) => hash) };
}

export function createRpcMethods(chain: Chain, { genesis, blocksByHash }: JoinedLayer): RpcMethods {
  const carriedBy = ({ signed }: ChainBlock): BlockWithReceipts | undefined => {
    const { executionPayload } = signed.message.body as Partial<bellatrix.BeaconBlockBody>;
    return executionPayload && blocksByHash.get(toHex(executionPayload.blockHash));
  };
  const canonical = (): BlockWithReceipts[] => [genesis, ...chain.blocks.flatMap((block) => carriedBy(block) ?? [])];

  const byNumber = (id: unknown): BlockWithReceipts | undefined => {
    if (id === "earliest") return genesis;
    if (id === "latest") return carriedBy(chain.head) ?? genesis;
    if (id === "safe") return carriedBy(chain.justified) ?? genesis;
    if (id === "finalized") return carriedBy(chain.finalized) ?? genesis;
    if (typeof id === "string" && /^0x(0|[1-9a-f][0-9a-f]{0,15})$/i.test(id)) return canonical()[Number(id)];
    throw new InvalidParams(`invalid block number ${JSON.stringify(id)}`);
  };
  const byHash = (hash: unknown): BlockWithReceipts | undefined => blocksByHash.get(hashParam(hash));
  const byEither = (id: unknown): BlockWithReceipts | undefined => (isHash(String(id)) ? byHash(id) : byNumber(id));

  return {
    eth_chainId: () => toHex(CHAIN_ID),
    eth_syncing: () => false,
    eth_blockNumber: () => byNumber("latest")?.block.number,
    eth_getBlockByNumber: (id, withTransactions) => blockReply(byNumber(id), withTransactions),
    eth_getBlockByHash: (hash, withTransactions) => blockReply(byHash(hash), withTransactions),
    eth_getBlockReceipts: (id) => byEither(id)?.receipts,
    [RAW_BLOCK]: (id) => rawResult(RAW_BLOCK, byEither(id)),
    [RAW_RECEIPTS]: (id) => rawResult(RAW_RECEIPTS, byEither(id)),
    eth_getTransactionReceipt: (hash) => {
      const wanted = hashParam(hash);
      const receipts = canonical().flatMap((block) => block.receipts);
      return receipts.find(({ transactionHash }) => transactionHash === wanted);
    },
  };
}
