// Recorded mainnet blocks with their receipts and call trees, apart from their headers.

import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import type { Frame } from "./call-tree.ts";
import type { BodySummary } from "./execution-block.ts";

const RECORDINGS = resolve(import.meta.dirname, "../../../shared/chain-data/execution/mainnet");

export const HAS_RECORDINGS = existsSync(RECORDINGS);

/** Those with over 100 transactions and a `callTracer` reply. */
export const TRACED_BLOCKS = [11_058_184, 11_322_000, 15_753_009, 17_053_184];

interface Log {
  address: string;
  topics: string[];
  data: string;
}

export interface TracedBody {
  summary: BodySummary;
  transactions: { hash: string }[];
  receipts: { logs: Log[] }[];
  trees: Frame[];
}

interface RecordedBlock extends Pick<TracedBody, "transactions"> {
  transactionsRoot: string;
  receiptsRoot: string;
  logsBloom: string;
  gasUsed: string;
  size: string;
}

function read<Value>(number: number, part: string): Value {
  return JSON.parse(String(gunzipSync(readFileSync(join(RECORDINGS, `${number}.${part}.json.gz`)))));
}

/** The recordings have no logs. A node would give them, and chainkeep checks them, so the top frame gets them all. */
function withLogs(tree: Frame, logs: readonly Log[]): Frame {
  if (logs.length === 0) return tree;
  return { ...tree, logs: logs.map(({ address, topics, data }) => ({ address, topics, data, position: "0x0" })) };
}

export function readTracedBody(number: number): TracedBody {
  const block = read<RecordedBlock>(number, "block");
  const receipts = read<TracedBody["receipts"]>(number, "receipts");
  const traces = read<{ result: Frame }[]>(number, "traces");
  return {
    summary: {
      transactionsRoot: block.transactionsRoot.slice(2),
      receiptsRoot: block.receiptsRoot.slice(2),
      logsBloom: block.logsBloom.slice(2),
      gasUsed: Number(block.gasUsed),
      bytes: Number(block.size),
    },
    transactions: block.transactions,
    receipts,
    trees: traces.map(({ result }, index) => withLogs(result, receipts[index]?.logs ?? [])),
  };
}
