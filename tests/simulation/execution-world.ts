// A made-up execution chain, as a JSON-RPC node has it at each moment of a reorg.

import assert from "node:assert/strict";
import { toHex } from "viem";
import type { BlockWithReceipts } from "../../tools/devnet/json-rpc.ts";
import { jsonReply, type ProxyRequest } from "../../tools/devnet/proxy.ts";
import { RAW_BLOCK, RAW_RECEIPTS, rawResult } from "../../tools/devnet/rlp-blocks.ts";
import { CHAIN_IDS, numberOf } from "../e2e/support/execution/made-up-chain.ts";
import { executionTablesOf } from "../e2e/support/execution/oracle.ts";
import { EXECUTION } from "../e2e/support/follow-layers.ts";
import { blocksUpTo, CHAIN_ID, FACTORY_DEPLOYED } from "./execution-chains.ts";
import { type Envelope, type Filter, failure, getLogs } from "./get-logs.ts";
import {
  type Answer,
  branchOf,
  END,
  FORK,
  type Manner,
  ORPHANED_HEAD,
  PRUNED_BELOW,
  type View,
  type World,
} from "./world.ts";

interface Call {
  id: number;
  method: string;
  params: unknown[];
}

interface Node {
  blocks: BlockWithReceipts[];
  /** Blocks of another branch, which it finds only by hash. */
  seen?: BlockWithReceipts[];
  finalized: number;
  chainId?: number;
  oldest?: number;
}

function callsOf({ body }: ProxyRequest): Call[] {
  return [JSON.parse(String(body))].flat();
}

const isQuery = ({ method }: Call): boolean => method === "eth_getLogs";

/** Of a search for logs, its last block. */
function numberIn(call: Call): number | undefined {
  const id = isQuery(call) ? (call.params[0] as Filter).toBlock : call.params[0];
  return /^0x\w{1,8}$/.test(String(id)) ? Number(id) : undefined;
}

function replyTo(request: ProxyRequest, answerTo: (call: Call) => Envelope): Answer {
  const envelopes = callsOf(request).map((call) => ({ jsonrpc: "2.0", id: call.id, ...answerTo(call) }));
  const reply = jsonReply(200, String(request.body).startsWith("[") ? envelopes : envelopes[0]);
  return { ...reply, body: Buffer.from(reply.body ?? "") };
}

export async function startExecutionWorld(): Promise<World> {
  const [dead, canonical] = [await blocksUpTo(END + 4, 1), await blocksUpTo(END + 2, 0)];
  const foreign = await blocksUpTo(END + 8, 2, -1);
  const orphaned = dead.slice(0, ORPHANED_HEAD + 1);
  const nodes: Record<View, Node> = {
    behind: { blocks: canonical.slice(0, FORK - 5), finalized: FORK - 16 },
    early: { blocks: orphaned.slice(0, FORK - 1), finalized: FORK - 12 },
    orphaned: { blocks: orphaned, finalized: FORK - 8 },
    reorged: { blocks: canonical.slice(0, ORPHANED_HEAD + 2), seen: orphaned, finalized: FORK - 4 },
    late: { blocks: canonical.slice(0, END - 2), seen: orphaned, finalized: ORPHANED_HEAD },
    final: { blocks: canonical, seen: dead, finalized: END },
    dead: { blocks: dead, finalized: FORK - 8 },
    // Only the genesis tells the first from ours, and only the id is left to tell the second.
    foreign: { blocks: foreign, finalized: END + 6 },
    "foreign, pruned": { blocks: foreign, finalized: END + 6, chainId: CHAIN_IDS.mainnet, oldest: PRUNED_BELOW },
  };

  function resultOf(call: Call, view: View, { isSyncing, answersPastHead }: Manner): unknown {
    const { blocks, seen = [], finalized, chainId = CHAIN_ID, oldest = 0 } = nodes[view];
    const [id, withTransactions] = call.params;
    if (call.method === "eth_chainId") return toHex(chainId);
    if (call.method === "eth_syncing") {
      const progress = { startingBlock: "0x0", currentBlock: toHex(blocks.length - 1), highestBlock: toHex(END + 2) };
      return isSyncing ? progress : false;
    }
    if (call.method === "eth_getTransactionReceipt") {
      return blocks.flatMap(({ receipts }) => receipts).find(({ transactionHash }) => transactionHash === id);
    }
    const number = id === "latest" ? blocks.length - 1 : id === "finalized" ? finalized : numberIn(call);
    const found = number === undefined ? [...blocks, ...seen].find(({ block }) => block.hash === id) : blocks[number];
    if (!found && answersPastHead && ["eth_getBlockReceipts", RAW_RECEIPTS].includes(call.method)) return [];
    const kept = found && numberOf(found) >= oldest ? found : undefined;
    if ([RAW_BLOCK, RAW_RECEIPTS].includes(call.method)) return rawResult(call.method, kept);
    if (!kept) return undefined;
    if (call.method === "eth_getBlockReceipts") return kept.receipts;
    const { block } = kept;
    return withTransactions ? block : { ...block, transactions: block.transactions.map(({ hash }) => hash) };
  }

  function answerTo(call: Call, batch: Call[], view: View, manner: Manner): Envelope {
    const { blocks, oldest = 0 } = nodes[view];
    if (call.method === "eth_getCode") {
      const number = Number(call.params[1]);
      if (number >= blocks.length || number < oldest) return failure("header not found");
      return { result: number >= FACTORY_DEPLOYED ? "0x6080" : "0x" };
    }
    if (!isQuery(call)) return { result: resultOf(call, view, manner) ?? null };
    const filter = call.params[0] as Filter;
    if (manner.failsQueries) return failure("request timed out", -32002);
    if (Number(filter.fromBlock) < oldest) return failure("pruned history unavailable", 4444);
    // A short answer is no lie where a header in the same batch gives it away.
    const lacks = (one: Call): boolean => (numberIn(one) ?? 0) >= blocks.length;
    if (lacks(call) && !batch.some((one) => !isQuery(one) && lacks(one))) {
      return failure("block range extends beyond current head block", -32602);
    }
    return getLogs(blocks, filter, manner.logs ?? assert.fail("a seed without contracts has asked for logs"));
  }

  return {
    layer: EXECUTION,
    datasets: [],
    branches: {
      orphaned: { ...branchOf(EXECUTION, END, await executionTablesOf(dead)), blocks: dead },
      canonical: { ...branchOf(EXECUTION, END, await executionTablesOf(canonical)), blocks: canonical },
    },
    subjectOf(request) {
      const calls = callsOf(request);
      const ids = calls.map(({ params: [id] }) => id);
      const isOther = ids.includes(undefined) || ids.includes("finalized") || calls[0]?.method === "eth_getCode";
      const kind = calls.some(isQuery) ? "logs" : isOther ? "other" : "block";
      return {
        kind: ids.includes("latest") ? "head" : kind,
        positions: calls.flatMap((call) => numberIn(call) ?? []),
        // Timing decides which calls share a batch.
        name: JSON.stringify([calls[0]?.method, calls[0]?.params]),
      };
    },
    async answer(request, viewAt, manner) {
      const batch = callsOf(request);
      return replyTo(request, (call) => answerTo(call, batch, viewAt(numberIn(call)), manner));
    },
    notFound: (request) => replyTo(request, () => ({ result: null })),
    // A `result` that is bytes is a block's RLP, which ends with a withdrawal.
    hashedFields: ["stateRoot", "parentHash", "hash", "miner", "data", "address", "to", "r", "result"],
    close: async () => {},
  };
}
