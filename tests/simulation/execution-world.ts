// A made-up execution chain, as a JSON-RPC node has it at each moment of a reorg.

import { toHex } from "viem";
import type { BlockWithReceipts } from "../../tools/devnet/json-rpc.ts";
import { jsonReply, type ProxyRequest } from "../../tools/devnet/proxy.ts";
import { transfers } from "../e2e/support/execution/entries.ts";
import { CHAIN_IDS, makeChain } from "../e2e/support/execution/made-up-chain.ts";
import { executionTablesOf } from "../e2e/support/execution/oracle.ts";
import { EXECUTION } from "../e2e/support/follow-layers.ts";
import { branchOf, END, FORK, type Moment, ORPHANED_HEAD, type World } from "./world.ts";

interface Call {
  id: number;
  method: string;
  params: unknown[];
}

/** A chain that chainkeep knows, so that a failed check is an error. */
const CHAIN_ID = CHAIN_IDS.gnosis;

/** Some blocks are empty, so that a table may have rows on one branch and none on the other. */
async function blocksUpTo(head: number, branch: number): Promise<BlockWithReceipts[]> {
  const { blocks } = await makeChain(CHAIN_ID, [0, head + 1], async (number) => {
    const variant = number > FORK ? number + 100 * branch : number;
    return { entries: (await transfers(variant)).slice(0, variant % 3) };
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
  const [orphaned, canonical] = [await blocksUpTo(ORPHANED_HEAD, 1), await blocksUpTo(END + 2, 0)];
  const nodes: Record<Moment, { blocks: BlockWithReceipts[]; seen: BlockWithReceipts[]; finalized: number }> = {
    early: { blocks: orphaned.slice(0, FORK - 1), seen: [], finalized: FORK - 12 },
    orphaned: { blocks: orphaned, seen: [], finalized: FORK - 8 },
    reorged: { blocks: canonical.slice(0, ORPHANED_HEAD + 2), seen: orphaned, finalized: FORK - 4 },
    final: { blocks: canonical, seen: orphaned, finalized: END },
  };

  function resultOf(call: Call, moment: Moment): unknown {
    const { blocks, seen, finalized } = nodes[moment];
    const [id, withTransactions] = call.params;
    if (call.method === "eth_chainId") return toHex(CHAIN_ID);
    if (call.method === "eth_getTransactionReceipt") {
      return blocks.flatMap(({ receipts }) => receipts).find(({ transactionHash }) => transactionHash === id);
    }
    const number = id === "latest" ? blocks.length - 1 : id === "finalized" ? finalized : numberIn(call);
    const found = number === undefined ? [...blocks, ...seen].find(({ block }) => block.hash === id) : blocks[number];
    if (!found || call.method === "eth_getBlockReceipts") return found?.receipts;
    const { block } = found;
    return withTransactions ? block : { ...block, transactions: block.transactions.map(({ hash }) => hash) };
  }

  return {
    layer: EXECUTION,
    datasets: [],
    branches: {
      orphaned: branchOf(EXECUTION, orphaned.length, await executionTablesOf(orphaned)),
      canonical: branchOf(EXECUTION, END, await executionTablesOf(canonical)),
    },
    subjectOf(request) {
      const calls = callsOf(request);
      const [id] = calls[0]?.params ?? [];
      return {
        kind: id === "latest" ? "head" : id === undefined || id === "finalized" ? "other" : "block",
        positions: calls.flatMap((call) => numberIn(call) ?? []),
        // Timing decides which calls share a batch.
        name: JSON.stringify([calls[0]?.method, calls[0]?.params]),
      };
    },
    answer: async (request, momentAt) => replyTo(request, (call) => resultOf(call, momentAt(numberIn(call)))),
    notFound: (request) => replyTo(request, () => null),
    hashedFields: ["stateRoot", "parentHash", "hash", "miner", "data", "address", "to", "r"],
    close: async () => {},
  };
}
