// Recorded execution blocks with their receipts, and logs that were decoded apart from them.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import type { RpcLog } from "viem";
import type { ExecutionChain } from "./made-up-chain.ts";

const SHARED = resolve(import.meta.dirname, "../../../../../shared");
export const RECORDINGS = join(SHARED, "chain-data/execution");
const CLIENT_RECORDINGS = join(SHARED, "client-recordings");
const FIELD_CASES = join(SHARED, "field-cases");

export const HAS_RECORDINGS = existsSync(RECORDINGS);
export const HAS_CLIENT_RECORDINGS = existsSync(CLIENT_RECORDINGS);
export const HAS_FIELD_CASES = existsSync(FIELD_CASES);

/** By the name of the folder that holds a network's pairs. */
const CHAIN_IDS: Record<string, number> = {
  arbitrum: 42_161,
  "arbitrum-sepolia": 421_614,
  "base-goerli": 84_531,
  bsc: 56,
  degen: 666_666_666,
  gnosis: 100,
  goerli: 5,
  hyperevm: 999,
  mainnet: 1,
  mode: 34_443,
  optimism: 10,
  "optimism-goerli": 420,
  "optimism-kovan": 69,
  polygon: 137,
  ropsten: 3,
};

/** As the recordings' index lists it. */
export interface RecordedPair {
  network: string;
  number: number;
  hash: string;
  transactionCount: number;
  logCount: number;
}

export interface DecodedLog {
  /** The recording that it comes from. */
  file: string;
  log: RpcLog;
  event: string;
  /** In the order of the event's signature. */
  args: Record<string, string | string[]>;
}

export const receiptsFile = ({ network, number }: RecordedPair): string => `${network}/${number}.receipts.json.gz`;

export function recordedPairs(): RecordedPair[] {
  return readFileSync(join(RECORDINGS, "index.tsv"), "utf8")
    .split("\n")
    .map((line) => line.split("\t"))
    .filter(([file]) => /^[^/]+\/\d+\.block\.json\.gz$/.test(file))
    .map(([file, , , number, hash, transactionCount, logCount]) => ({
      network: dirname(file),
      number: Number(number),
      hash,
      transactionCount: Number(transactionCount),
      logCount: Number(logCount),
    }));
}

/** A chain of that one block. */
export function chainOf(pair: RecordedPair): ExecutionChain {
  const unpack = (file: string) => JSON.parse(String(gunzipSync(readFileSync(join(RECORDINGS, file)))));
  const block = unpack(`${pair.network}/${pair.number}.block.json.gz`);
  return { id: CHAIN_IDS[pair.network], blocks: [{ block, receipts: unpack(receiptsFile(pair)) }] };
}

/** A chain of one block for each that geth gave on a private chain, by the recording's name. */
export function gethChains(): [string, ExecutionChain][] {
  const resultOf = (file: string) => JSON.parse(readFileSync(join(CLIENT_RECORDINGS, file), "utf8")).result;
  return readdirSync(CLIENT_RECORDINGS, { recursive: true, encoding: "utf8" })
    .flatMap((file) => file.match(/^geth.*(?=\.block\.json$)/) ?? [])
    .map((name) => [
      name,
      { id: 1337, blocks: [{ block: resultOf(`${name}.block.json`), receipts: resultOf(`${name}.receipts.json`) }] },
    ]);
}

/** A block that an earlier version got wrong. */
export function fieldCase(name: string): ExecutionChain {
  const { chainId, block, receipts } = JSON.parse(
    String(gunzipSync(readFileSync(join(FIELD_CASES, `${name}.json.gz`)))),
  );
  return { id: chainId, blocks: [{ block, receipts }] };
}

export function decodedLogs(abi: string): DecodedLog[] {
  return JSON.parse(readFileSync(join(RECORDINGS, "abi", `${abi}.logs.json`), "utf8"));
}

/** Its node told a size that is not the length of its RLP. */
export const isMismeasured = ({ network, number }: RecordedPair): boolean => network === "mainnet" && number === 100;
