// Recorded traces, each with its own block or with one that stands in for it.

import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { type Hex, toHex } from "viem";
import { hexFromLabel } from "../../../../tools/devnet/bytes.ts";
import type { Entry } from "../execution/entries.ts";
import { type ExecutionChain, makeChain, retold } from "../execution/made-up-chain.ts";
import { chainOf, gethChains, RECORDINGS, recordedPairs } from "../execution/recordings.ts";
import { asTrees, type FlatFrame, isFlat, type Traces, type Tree } from "./frames.ts";
import type { TracedChain } from "./node.ts";

const LOOSE = join(RECORDINGS, "../traces");
const CLIENTS = join(RECORDINGS, "../../client-recordings");
const UNKNOWN_CHAIN = 987_654_321;
const MAINNET_CANCUN = 19_426_587;

export const GETH_TRACERS = ["callTracer", "callTracer_withLog", "flatCallTracer"] as const;

export type GethTracer = (typeof GETH_TRACERS)[number];

function read(file: string) {
  const bytes = readFileSync(file);
  return JSON.parse(String(file.endsWith(".gz") ? gunzipSync(bytes) : bytes));
}

const withTraces = ({ id, blocks: [only] }: ExecutionChain, traces: Traces): TracedChain => ({
  id,
  blocks: [{ ...only, traces }],
});

/** The files of traces that lie beside their block and receipts. */
export const pairedFiles = (): string[] => globSync("*/*.trace*.json.gz", { cwd: RECORDINGS }).sort();

export function pairedChain(file: string): TracedChain {
  const pair = recordedPairs().find(({ network, number }) => file.startsWith(`${network}/${number}.`));
  if (!pair) throw new Error(`${file} has no block`);
  return withTraces(chainOf(pair), read(join(RECORDINGS, file)));
}

/** The files of mainnet traces that lack a block or its receipts. */
export function looseFiles(): string[] {
  const withoutReceipts = globSync("../execution/blocks-only/*/*.trace*", { cwd: LOOSE });
  return [...globSync("*.json*", { cwd: LOOSE }).sort(), ...withoutReceipts];
}

/** Takes off what the source put around the result. mev-inspect's cache has the names in snake case. */
export function looseTraces(file: string): Traces {
  const found = read(join(LOOSE, file));
  const inCamelCase = ([name, value]: [string, unknown]) => [name.replace(/_(.)/g, (_, c) => c.toUpperCase()), value];
  const cached = found.traces?.map((frame: object) => Object.fromEntries(Object.entries(frame).map(inCamelCase)));
  return cached ?? found[0]?.response?.result ?? found.result ?? found;
}

function entryOf({ txHash, result }: Tree, index: number): Entry {
  const { type, from, to, value, input, error } = result;
  const creates = type.startsWith("CREATE");
  const hash = txHash ?? hexFromLabel(`transaction ${index}`, 32);
  const told = { from, to: creates ? null : to, value, input, gas: "0x1c9c380", gasPrice: "0x9", nonce: "0x0" };
  return {
    transaction: { ...told, type: "0x0", hash, v: "0x1b", r: "0x1", s: "0x1" },
    encoded: hash,
    outcome: { status: error ? "0x0" : "0x1", logs: [], contractAddress: creates ? to : null },
  };
}

/** A block of an unknown chain, whose hashes need not hold, with the transactions that the top frames tell of. */
export async function standInChain(file: string, model: Traces = looseTraces(file)): Promise<TracedChain> {
  const number = Number(file.match(/\d+/)?.[0]);
  const entries = asTrees(model).map(entryOf);
  const fork = number < MAINNET_CANCUN ? "Frontier" : "Prague";
  const chain = await makeChain(UNKNOWN_CHAIN, [number, number + 1], () => ({ fork, entries }));
  const blockHash = (isFlat(model) && model[0].blockHash) || toHex(number, { size: 32 });
  const renamed = retold(chain, ({ block, receipts }) => {
    block.hash = blockHash;
    for (const item of [...block.transactions, ...receipts]) item.blockHash = blockHash;
  });
  return withTraces(renamed, looseTraces(file));
}

export interface GethRecording {
  name: string;
  /** `flatCallTracer`'s frames come as the one list that `trace_block` gives. */
  tracedBy(tracer: GethTracer): TracedChain;
  /** For each transaction, the accounts that it changed. */
  stateDiffs(): Record<"pre" | "post", Record<Hex, { balance?: Hex }>>[];
}

export function gethRecordings(): GethRecording[] {
  return gethChains().map(([name, chain]) => {
    const resultOf = (tracer: string) => read(join(CLIENTS, `${name}.${tracer}.json`)).result;
    const unwrapped = (tracer: string) => resultOf(tracer).map(({ result }: { result: unknown }) => result);
    return {
      name,
      tracedBy: (tracer) =>
        withTraces(chain, tracer === "flatCallTracer" ? (unwrapped(tracer).flat() as FlatFrame[]) : resultOf(tracer)),
      stateDiffs: () => unwrapped("prestateTracer_diff"),
    };
  });
}
