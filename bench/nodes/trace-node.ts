// An archive node that repeats traced bodies under new, linked headers.

import { countFrames, type Place, parityEntries } from "../chain/call-tree.ts";
import { quantity } from "../chain/encoding.ts";
import { blockJson, FIRST_BLOCK, type Header, headerOver } from "../chain/execution-block.ts";
import type { TracedBody } from "../chain/traced-bodies.ts";
import { CHAIN_ID } from "../chain/transactions.ts";
import { jsonArray, type Parts } from "./http.ts";
import { listenForRpc, type Refusal, type RpcServer } from "./json-rpc.ts";
import type { Node } from "./node.ts";
import { type Stencil, stencilOf } from "./stencil.ts";

export const DIALECTS = ["trace_block", "callTracer"] as const;
export type Dialect = (typeof DIALECTS)[number];

const NO_SUCH_METHOD: Refusal = { code: -32601, message: "the method does not exist" };

export interface TraceNode extends Node, RpcServer {
  /** From now on, the node has only this dialect's methods. */
  speak(dialect: Dialect): void;
  framesInFirst(blocks: number): number;
}

export function renderTraces(
  { trees, transactions }: TracedBody,
  dialect: Dialect,
  header: Pick<Header, "hash" | "number">,
): string {
  if (dialect === "callTracer") {
    return JSON.stringify(trees.map((result, index) => ({ txHash: transactions[index]?.hash, result })));
  }
  const block = { blockHash: header.hash, blockNumber: Number(header.number) };
  const place = (index: number): Place => ({
    ...block,
    transactionHash: transactions[index]?.hash ?? "",
    transactionPosition: index,
  });
  return JSON.stringify(trees.flatMap((tree, index) => parityEntries(tree, place(index))));
}

type Part = Dialect | "transactions" | "hashes" | "receipts" | "logs";

function render(body: TracedBody, part: Part, header: Header): string {
  const move = (item: object): object => ({ ...item, blockHash: header.hash, blockNumber: header.number });
  switch (part) {
    case "transactions":
      return JSON.stringify(body.transactions.map(move));
    case "hashes":
      return JSON.stringify(body.transactions.map(({ hash }) => hash));
    case "receipts":
      return JSON.stringify(body.receipts.map((it) => ({ ...move(it), logs: it.logs.map(move) })));
    case "logs":
      return JSON.stringify(body.receipts.flatMap(({ logs }) => logs.map(move))).slice(1, -1);
    default:
      return renderTraces(body, part, header);
  }
}

/** What the blocks with one body share. */
interface Template {
  frames: number;
  stencil(part: Part): Stencil;
}

interface Block {
  header: Header;
  template: Template;
}

function templateOf(body: TracedBody, header: Header): Template {
  const stencils: Partial<Record<Part, Stencil>> = {};
  return {
    frames: body.trees.reduce((sum, tree) => sum + countFrames(tree), 0),
    stencil(part) {
      stencils[part] ??= stencilOf(render(body, part, header), header);
      return stencils[part];
    },
  };
}

/** Serves blocks from 20,000,000 in this process. The last is both the head and finalized. */
export async function serveTracedChain(bodies: readonly TracedBody[], length: number): Promise<TraceNode> {
  const blocks: Block[] = [];
  const byId = new Map<unknown, Block>();
  for (let position = 0; position < length; position++) {
    const body = bodies[position % bodies.length];
    if (!body) throw new Error("there are no bodies to repeat");
    const header = headerOver(body.summary, position, blocks.at(-1)?.header);
    const template = blocks[position - bodies.length]?.template ?? templateOf(body, header);
    const block = { header, template };
    blocks.push(block);
    for (const id of [header.number, header.hash, "latest", "safe", "finalized"]) byId.set(id, block);
  }
  let spoken: Dialect = "trace_block";

  function part(id: unknown, name: Part): Parts {
    const found = byId.get(id);
    return [found ? found.template.stencil(name)(found.header) : "null"];
  }

  function block(id: unknown, whole: unknown): Parts {
    const header = byId.get(id)?.header;
    if (!header) return ["null"];
    const members = JSON.stringify({ ...blockJson(header, []).block, transactions: undefined }).slice(0, -1);
    return [members, ',"transactions":', ...part(id, whole ? "transactions" : "hashes"), "}"];
  }

  function logs(filter: unknown): Parts {
    const { fromBlock, toBlock } = filter as Record<string, string>;
    const range = blocks.slice(Number(fromBlock) - FIRST_BLOCK, Number(toBlock) - FIRST_BLOCK + 1);
    return jsonArray(range.map(({ header }) => part(header.hash, "logs")));
  }

  const traces = (dialect: Dialect, id: unknown): Parts | Refusal =>
    dialect === spoken ? part(id, dialect) : NO_SUCH_METHOD;
  const server = await listenForRpc({
    eth_chainId: () => [`"${quantity(CHAIN_ID)}"`],
    eth_blockNumber: () => [`"${blocks.at(-1)?.header.number}"`],
    eth_getBlockByNumber: block,
    eth_getBlockByHash: block,
    eth_getBlockReceipts: (id) => part(id, "receipts"),
    eth_getLogs: logs,
    trace_block: (id) => traces("trace_block", id),
    debug_traceBlockByHash: (id) => traces("callTracer", id),
    debug_traceBlockByNumber: (id) => traces("callTracer", id),
  });
  return {
    ...server,
    start: FIRST_BLOCK,
    speak(dialect) {
      spoken = dialect;
      // The first contender must not wait for the rendering.
      for (const { template } of blocks) template.stencil(dialect);
    },
    framesInFirst: (count) => blocks.slice(0, count).reduce((sum, { template }) => sum + template.frames, 0),
  };
}
