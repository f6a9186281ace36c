// A made-up execution chain, as a JSON-RPC node has it at each moment of a reorg.

import { toHex } from "viem";
import type { BlockWithReceipts } from "../../tools/devnet/json-rpc.ts";
import { jsonReply, type ProxyRequest } from "../../tools/devnet/proxy.ts";
import { transfers } from "../e2e/support/execution/entries.ts";
import { CHAIN_IDS, makeChain, numberOf } from "../e2e/support/execution/made-up-chain.ts";
import { executionTablesOf } from "../e2e/support/execution/oracle.ts";
import { EXECUTION } from "../e2e/support/follow-layers.ts";
import {
  branchOf,
  END,
  FIRST,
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

/** A chain that chainkeep knows, so that a failed check is an error. */
const CHAIN_ID = CHAIN_IDS.gnosis;

/** Some blocks are empty, so that a table may have rows on one branch and none on the other. */
async function blocksUpTo(head: number, branch: number, fork = FORK): Promise<BlockWithReceipts[]> {
  const { blocks } = await makeChain(CHAIN_ID, [0, head + 1], async (number) => {
    const variant = number > fork ? number + 100 * branch : number;
    // No range reaches so far back, and signing is slow.
    const entries = number < FIRST ? [] : (await transfers(variant)).slice(0, variant % 3);
    return { entries, header: { extraData: toHex(variant, { size: 2 }) } };
  });
  return blocks;
}

function callsOf({ body }: ProxyRequest): Call[] {
  return [JSON.parse(String(body))].flat();
}

function numberIn({ params: [id] }: Call): number | undefined {
  return /^0x\w{1,8}$/.test(String(id)) ? Number(id) : undefined;
}

function replyTo(request: ProxyRequest, resultOf: (call: Call) => unknown) {
  const envelopes = callsOf(request).map((call) => ({ jsonrpc: "2.0", id: call.id, result: resultOf(call) ?? null }));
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
    if (!found) return answersPastHead && call.method === "eth_getBlockReceipts" ? [] : undefined;
    if (numberOf(found) < oldest) return undefined;
    if (call.method === "eth_getBlockReceipts") return found.receipts;
    const { block } = found;
    return withTransactions ? block : { ...block, transactions: block.transactions.map(({ hash }) => hash) };
  }

  return {
    layer: EXECUTION,
    datasets: [],
    branches: {
      orphaned: branchOf(EXECUTION, END, await executionTablesOf(dead)),
      canonical: branchOf(EXECUTION, END, await executionTablesOf(canonical)),
    },
    subjectOf(request) {
      const calls = callsOf(request);
      const ids = calls.map(({ params: [id] }) => id);
      const isOther = ids.includes(undefined) || ids.includes("finalized");
      return {
        kind: ids.includes("latest") ? "head" : isOther ? "other" : "block",
        positions: calls.flatMap((call) => numberIn(call) ?? []),
        // Timing decides which calls share a batch.
        name: JSON.stringify([calls[0]?.method, calls[0]?.params]),
      };
    },
    answer: async (request, viewAt, manner) =>
      replyTo(request, (call) => resultOf(call, viewAt(numberIn(call)), manner)),
    notFound: (request) => replyTo(request, () => null),
    hashedFields: ["stateRoot", "parentHash", "hash", "miner", "data", "address", "to", "r"],
    close: async () => {},
  };
}
