// Valid inputs for the fuzzers to start from, in the forms that the checks in tests/fuzz read.

import { existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import type { RpcTransactionReceipt } from "viem";
import { CHAIN_ID } from "../devnet/network.ts";
import { type RlpBlock, rlpOf } from "../devnet/rlp-blocks.ts";
import { abiSeeds } from "./abi-seeds.ts";
import { traceSeeds } from "./trace-seeds.ts";

export const TARGETS = [
  "abi",
  "traces",
  "beacon_ssz",
  "beacon_json",
  "datasets",
  "execution",
  "execution_rlp",
  "era",
  "rlp",
  "json",
  "rpc",
  "text",
] as const;
type Seeds = Record<(typeof TARGETS)[number], Buffer[]>;
type Part = string | number | Buffer;

const RECORDINGS = join(import.meta.dirname, "../../../shared/chain-data/execution");
const LONGEST_SEED = 65_536;
const CHAIN_IDS: Record<string, number> = { mainnet: 1, ropsten: 3, optimism: 10, gnosis: 100, polygon: 137 };

const TEXTS = [
  "ahttps://user:pass%20word@node.example:8443/v3/KEY/?token=T0KEN#x",
  "a[::1]:8080",
  "clogs\n0\n12\n100\n7\n7\n3",
  `e# a comment\nexport A=1 # one\nb = "x\\"y\\\\"\r\nC='two\nlines'\n`,
  `h0x${"aB".repeat(20)}`,
  `h0x${"09".repeat(70)}`,
  "h0xabcd, 0X0123",
  ...[2n ** 53n, 2n ** 64n, 2n ** 128n, 2n ** 256n].flatMap((edge) => [`n${edge - 1n}`, `n0x${edge.toString(16)}`]),
  "n1_000.5k",
  "n1.5 GiB",
  "r0az1fk2cx",
  "t2024-03-13",
  "t2024-03-13 13:55 UTC",
  "t2024-03-13T13:55:35+01:00",
  `v["1", "2"];10-19 20-9999999 # ours\n0x${"ab".repeat(48)}`,
];
const JSON_TEXTS = [
  '{"data":[{"a":"],\\\\"},{"a":"\\"}","b":[[],{}]},1.5e3,null],"after":[2]}',
  '{"note": "\\"data\\": [", "other": [{"data": 1}], "data" : [ 1 , "é" ] }',
  '[{"id":1,"result":{"a":[true]}}, {"id":"2","result":null}]',
  `{"data":[${"[".repeat(126)}${"]".repeat(126)}]}`,
];
const RPC_REPLIES = [
  '{"jsonrpc":"2.0","id":1,"result":"0x1"}',
  '{"id":null,"error":{"code":-32005,"message":"rate limit"}}',
  '[{"id":3,"result":null},{"id":"1","result":{"a":[1]},"error":null},{"id":2,"result":[]}]',
  '[{"id":1,"error":"pruned"},{"id":2,"error":{"code":-32003,"message":"too large"}},{"id":3,"error":{"code":"-32602"}}]',
];

function joined(...parts: Part[]): Buffer {
  const texts = parts.map((part) => (Buffer.isBuffer(part) ? part.toString("latin1") : String(part)));
  return Buffer.from(texts.join("\n~~\n"), "latin1");
}

function rlpSeed(chainId: number, { block, receiptList }: RlpBlock): Buffer {
  return joined(chainId, ...[block, receiptList].map((hex) => Buffer.from(hex.slice(2), "hex")));
}

/** Empty unless the node has it. */
async function get(url: string, init: RequestInit = {}): Promise<Buffer> {
  const reply = await fetch(url, init);
  const body = Buffer.from(await reply.arrayBuffer());
  return reply.ok ? body : Buffer.alloc(0);
}

async function addDatasets(seeds: Seeds, url: string, slot: number, block: string): Promise<void> {
  const { root, header } = JSON.parse(String(await get(`${url}/eth/v1/beacon/headers/${slot}`))).data;
  const commitments = /"blob_kzg_commitments":\[(.*?)\]/.exec(block)?.[1]?.replaceAll('"', "") ?? "";
  const epoch = Math.floor(slot / 8);
  const ofState = ["validators", "committees", "sync_committees"];
  const queues = ["pending_deposits", "pending_partial_withdrawals", "pending_consolidations"];
  for (const [name, path] of [
    ...[...ofState, ...queues].map((name) => [name, `beacon/states/${slot}/${name}`]),
    ["rewards", `beacon/rewards/blocks/${slot}`],
    ["attestation_rewards", `beacon/rewards/attestations/${epoch}`],
    ["sync_committee_rewards", `beacon/rewards/sync_committee/${slot}`],
    ["proposer_duties", `validator/duties/proposer/${epoch}`],
    ["blob_sidecars", `beacon/blobs/${slot}`],
    ["blob_sidecars", `beacon/blob_sidecars/${slot}`],
    ["data_column_sidecars", `debug/beacon/data_column_sidecars/${slot}`],
  ] as [string, string][]) {
    const post = { method: "POST", body: "[]", headers: { "content-type": "application/json" } };
    const text = String(await get(`${url}/eth/v1/${path}`, name.endsWith("_rewards") ? post : {}));
    if (!text || text.includes('"data":[]')) continue;
    // Short blobs and short lists leave the fuzzer more runs, and more of its changes where they matter.
    const reply = JSON.parse(text, (key, value) => {
      if (typeof value === "string" && value.length > 1000) return value.slice(0, 66);
      const canBeShort = key.endsWith("_rewards") || (key === "data" && !/^(committees|proposer|blob)/.test(name));
      return canBeShort && Array.isArray(value) ? value.slice(0, 3) : value;
    });
    seeds.datasets.push(joined(name, slot, header.message.proposer_index, root, commitments, JSON.stringify(reply)));
  }
}

async function addConsensus(seeds: Seeds, url: string, slots: number[]): Promise<void> {
  const ssz = { headers: { accept: "application/octet-stream" } };
  const [genesis, spec] = [await get(`${url}/eth/v1/beacon/genesis`), await get(`${url}/eth/v1/config/spec`)];
  for (const slot of slots) {
    const block = `${url}/eth/v2/beacon/blocks/${slot}`;
    const envelope = `${url}/eth/v1/beacon/execution_payload_envelopes/${slot}`;
    const json = await get(block);
    seeds.beacon_ssz.push(joined(await get(block, ssz), await get(envelope, ssz)));
    seeds.beacon_json.push(joined(json, await get(envelope)));
    if (slot % 16 === 1) seeds.beacon_json.push(joined(genesis, spec, json));
    if (slot > 64 && (slot % 5 === 0 || json.includes('"blob_kzg_commitments":["')))
      await addDatasets(seeds, url, slot, String(json));
  }
  seeds.beacon_json.push(await get(`${url}/eth/v1/beacon/headers/head`));
}

async function addDevnets(seeds: Seeds): Promise<void> {
  const { startDevnet } = await import("../devnet/devnet.ts");
  const { fetchBlock, blockNumberAt, rpcClient } = await import("../devnet/json-rpc.ts");
  const { consensusEraSeeds, executionEraSeeds } = await import("./era-seeds.ts");
  for (const options of [{ gloas: true }, { joined: true, headSlot: 104 }]) {
    const devnet = await startDevnet(options);
    await using _running = { [Symbol.asyncDispose]: devnet.close };
    const slots = devnet.blocks.map((block) => block.slot).filter((slot) => options.gloas || slot >= 88);
    await addConsensus(seeds, devnet.url, slots);
    if (options.gloas) seeds.era.push(...consensusEraSeeds(devnet.chain));
    if (!devnet.rpc) continue;

    const rpc = rpcClient(devnet.rpc);
    const head = await blockNumberAt(rpc, "latest");
    const encodedBlocks: RlpBlock[] = [];
    for (let number = 0; number <= head; number++) {
      const { block, receipts } = await fetchBlock(rpc, number);
      seeds.execution.push(joined(CHAIN_ID, JSON.stringify(block), JSON.stringify(receipts)));
      encodedBlocks.push(rlpOf({ block, receipts }));
    }
    seeds.execution_rlp.push(...encodedBlocks.map((rlp) => rlpSeed(CHAIN_ID, rlp)));
    seeds.era.push(...executionEraSeeds(encodedBlocks));
    for (const slot of slots) {
      const { body } = JSON.parse(String(await get(`${devnet.url}/eth/v2/beacon/blocks/${slot}`))).data.message;
      const encoded = (body.execution_payload.transactions as string[]).map((hex) => Buffer.from(hex.slice(2), "hex"));
      seeds.rlp.push(...encoded, joined(...encoded.slice(0, 9)));
    }
  }
}

/** Other chains' quirks. A long block keeps its first and last transactions, and so no longer gives its roots. */
function addRecordings(seeds: Seeds): void {
  const read = (file: string) => JSON.parse(String(gunzipSync(readFileSync(join(RECORDINGS, file)))));
  const ends = <Item>(items: Item[]): Item[] => (items.length > 4 ? [...items.slice(0, 2), ...items.slice(-2)] : items);
  for (const file of globSync("*/*.block.json.gz", { cwd: RECORDINGS })) {
    const block = read(file);
    const receipts = ends<RpcTransactionReceipt>(read(file.replace(".block.", ".receipts.")));
    const short = JSON.stringify({ ...block, transactions: ends(block.transactions) });
    const network = file.split("/")[0] ?? "";
    const chainId = CHAIN_IDS[network] ?? 0;
    seeds.execution.push(joined(chainId, short, JSON.stringify(receipts)));
    if (["mainnet", "ropsten", "gnosis"].includes(network))
      seeds.execution_rlp.push(rlpSeed(chainId, rlpOf({ block: JSON.parse(short), receipts })));
  }
}

export async function makeSeeds(): Promise<Seeds> {
  const of = (texts: string[]): Buffer[] => texts.map((text) => Buffer.from(text));
  const abi = abiSeeds().map((parts) => joined(...parts));
  const written = { abi, json: of(JSON_TEXTS), rpc: of(RPC_REPLIES), text: of(TEXTS), traces: traceSeeds() };
  const seeds: Seeds = {
    beacon_ssz: [],
    beacon_json: [],
    datasets: [],
    execution: [],
    execution_rlp: [],
    era: [],
    rlp: [],
    ...written,
  };
  await addDevnets(seeds);
  if (existsSync(RECORDINGS)) addRecordings(seeds);
  for (const target of TARGETS) seeds[target] = seeds[target].filter((seed) => seed.length <= LONGEST_SEED);
  return seeds;
}

/** Every key of the seeds' JSON as a whole member, and what parts an input. */
export function dictionaryOf(seeds: Buffer[]): string {
  const keys = new Set(seeds.flatMap((seed) => String(seed).match(/"\w{1,40}":/g) ?? []));
  const words = [...keys].flatMap((key) => [key, `${key}"0x1",`, `${key}[],`]).map((word) => JSON.stringify(word));
  return [...words, '"\\x0a~~\\x0a"', '"null"', '"18446744073709551615"'].join("\n");
}
