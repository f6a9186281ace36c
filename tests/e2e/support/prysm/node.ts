// A beacon node that answers as Prysm did wherever there is a recording, on a chain that a test puts together.

import { PassThrough } from "node:stream";
import { signedBlockToSignedHeader } from "@lodestar/state-transition";
import { ssz } from "@lodestar/types";
import { jsonReply, type ProxyRequest, type Reply, type RunningProxy } from "../../../../tools/devnet/proxy.ts";
import type { Network } from "../oracle-loose-blocks.ts";
import { hex } from "../rows.ts";
import { NOT_FOUND, subjectOf } from "../rules.ts";
import { serve } from "../servers.ts";
import { type ChainName, recordedNetwork, type ServedBlock } from "./blocks.ts";
import { asksForSsz, dataOf, recordingFor, replay } from "./recordings.ts";

/** It is read at each request, so a test may change it meanwhile. */
export interface Scene {
  chain?: ChainName;
  blocks: readonly ServedBlock[];
  /** A slot. By default that of the last block. */
  finalized?: number;
  /** The file of a recorded header. By default the last block is the head. */
  head?: string;
  /** Goes before all else. It gives a reply, the file of a recording, or nothing. */
  answer?(request: ProxyRequest): Reply | string | undefined;
}

export interface Prysm extends RunningProxy {
  /** The paths that it was asked for and that match. */
  asked(pattern: RegExp): string[];
  /** Sends the recorded events to those who listen. */
  announce(): void;
}

interface RecordedHeader {
  root: string;
  header: { message: { slot: string } };
}

const FLAGS = { execution_optimistic: false, finalized: false };

function headerReply({ config }: Network, { root, signed, recording }: ServedBlock, id: string): Reply {
  if (recording === "block_160") return replay(id === "finalized" ? "header_finalized.json" : "header_160.json");
  const header = ssz.phase0.SignedBeaconBlockHeader.toJson(signedBlockToSignedHeader(config, signed));
  return jsonReply(200, { ...FLAGS, data: { root: hex(root), canonical: true, header } });
}

function blockReply({ config }: Network, { slot, signed, recording }: ServedBlock, request: ProxyRequest): Reply {
  if (recording) return replay(`${recording}.${asksForSsz(request) ? "ssz" : "json"}`);
  const { SignedBeaconBlock } = config.getForkTypes(slot);
  return jsonReply(200, { version: config.getForkName(slot), ...FLAGS, data: SignedBeaconBlock.toJson(signed) });
}

function chainReply(network: Network, scene: Scene, request: ProxyRequest): Reply {
  const { resource, id = "" } = subjectOf(request);
  if (scene.head) {
    const { root, header } = dataOf<RecordedHeader>(scene.head);
    if (["head", root, header.message.slot].includes(id))
      return resource === "headers" ? replay(scene.head) : NOT_FOUND;
  }
  const last = scene.blocks.at(-1)?.slot;
  const named = String({ head: last, finalized: scene.finalized ?? last }[id] ?? id);
  const block = scene.blocks.find(({ slot, root }) => named === String(slot) || named === hex(root));
  if (block) return resource === "headers" ? headerReply(network, block, id) : blockReply(network, block, request);
  // A recorded block that is not on this chain stays out of it.
  const file = recordingFor(request);
  return file && /47|missed/.test(file) ? replay(file) : NOT_FOUND;
}

/** Lasts as long as the test. */
export async function servePrysm(scene: Scene): Promise<Prysm> {
  const { chain = "" } = scene;
  const network = recordedNetwork(chain);
  const listeners: PassThrough[] = [];

  const node = await serve((request) => {
    const answer = scene.answer?.(request);
    if (answer) return typeof answer === "string" ? replay(answer) : answer;
    if (subjectOf(request).resource) return chainReply(network, scene, request);
    const file = recordingFor(request);
    if (file === "events_head.txt") {
      listeners.push(new PassThrough());
      return { status: 200, headers: { "content-type": "text/event-stream" }, events: listeners.at(-1) };
    }
    if (file === "genesis.json" || file === "spec.json") return replay(chain + file);
    return file && chain === "" ? replay(file) : NOT_FOUND;
  });
  return Object.assign(node, {
    asked: (pattern: RegExp) => node.requests.map(({ path }) => path).filter((path) => pattern.test(path)),
    announce() {
      for (const listener of listeners) listener.write(replay("events_head.txt").body);
    },
  });
}

/** Gives `answer` to each request whose path matches. */
export function answering(pattern: RegExp, answer: Reply | string): Scene["answer"] {
  return ({ path }) => (pattern.test(path) ? answer : undefined);
}
