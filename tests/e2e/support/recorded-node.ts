// A beacon node over recorded mainnet blocks. Lodestar's preset is mainnet here, so keep the devnet out of the process.

import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import { genesisData } from "@lodestar/config/networks";
import type { ForkName } from "@lodestar/params";
import { ssz } from "@lodestar/types";
import { jsonReply, type ProxyRequest, type Reply } from "../../../tools/devnet/proxy.ts";
import type { Range } from "./commands.ts";
import { hex } from "./rows.ts";
import { NOT_FOUND, subjectOf } from "./rules.ts";

const RECORDINGS = resolve(import.meta.dirname, "../../../../shared/chain-data/beacon");

export const HAS_RECORDINGS = existsSync(RECORDINGS);

export interface RecordedBlock {
  slot: number;
  fork: ForkName;
  /** As the recordings' index lists it. */
  root: string;
  json: Buffer;
  ssz: Buffer;
}

const unpack = (file: string): Buffer => gunzipSync(readFileSync(join(RECORDINGS, "mainnet", `${file}.gz`)));

export function recordedBlocks([start, end]: Range): RecordedBlock[] {
  return readFileSync(join(RECORDINGS, "index.tsv"), "utf8")
    .split("\n")
    .filter((line) => /^mainnet\/blocks\/\d+\.json/.test(line))
    .map((line) => line.split("\t"))
    .map(([, , fork, slot, root]) => ({ slot: Number(slot), fork: fork as ForkName, root }))
    .filter(({ slot }) => slot >= start && slot < end)
    .map((block) => ({ ...block, json: unpack(`blocks/${block.slot}.json`), ssz: unpack(`blocks/${block.slot}.ssz`) }))
    .sort((a, b) => a.slot - b.slot);
}

function headerReply({ fork, root, json }: RecordedBlock): Reply {
  const { message, signature } = JSON.parse(String(json)).data;
  const { body, ...fields } = message;
  const { BeaconBlockBody } = ssz[fork];
  const body_root = hex(BeaconBlockBody.hashTreeRoot(BeaconBlockBody.fromJson(body)));
  return jsonReply(200, { data: { root, canonical: true, header: { message: { ...fields, body_root }, signature } } });
}

function genesisReply(): Reply {
  const { genesisTime, genesisValidatorsRoot } = genesisData.mainnet;
  const data = {
    genesis_time: String(genesisTime),
    genesis_validators_root: genesisValidatorsRoot,
    genesis_fork_version: "0x00000000",
  };
  return jsonReply(200, { data });
}

const bytesReply = (type: string, body: Buffer): Reply => ({ status: 200, headers: { "content-type": type }, body });

/** The last block is both head and finalized, and there is nothing before the first. */
export function answerFrom(blocks: readonly RecordedBlock[]): (request: ProxyRequest) => Reply {
  return (request) => {
    if (request.path.endsWith("/beacon/genesis")) return genesisReply();
    if (request.path.endsWith("/config/spec")) return bytesReply("application/json", unpack("spec/teku-2026-08.json"));
    const { resource, id } = subjectOf(request);
    const isTip = id === "head" || id === "finalized";
    const block = isTip ? blocks.at(-1) : blocks.find(({ slot, root }) => id === String(slot) || id === root);
    if (!block) return NOT_FOUND;
    if (resource === "headers") return headerReply(block);
    return request.headers.accept?.startsWith("application/octet-stream")
      ? bytesReply("application/octet-stream", block.ssz)
      : bytesReply("application/json", block.json);
  };
}
