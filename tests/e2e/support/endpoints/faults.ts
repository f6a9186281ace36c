// Nodes of either layer that are slow, out of step or unsure, in the words of real clients.

import "../../../../tools/devnet/preset.ts";

import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { toHex } from "viem";
import { Chain, type ChainBlock } from "../../../../tools/devnet/chain.ts";
import { jsonReply, type ProxyRequest, type Rule, type RunningProxy } from "../../../../tools/devnet/proxy.ts";
import { serveChain } from "../../../../tools/devnet/server.ts";
import { afterTest } from "../cleanup.ts";
import type { Node } from "../commands.ts";
import { type Answer, envelope } from "../execution/node.ts";
import { relayingTo } from "../follow-gateway.ts";
import { CONSENSUS, type Layer } from "../follow-layers.ts";
import { subjectOf, when } from "../rules.ts";
import { proxyTo } from "../servers.ts";
import { beaconReplica, extend } from "./replicas.ts";
import { needsState } from "./requests.ts";

const DRIP_MS = 250;

const dripping: Rule = async (_, forward) => {
  const reply = await forward();
  if (reply.events) return reply;
  async function* bytes() {
    for (const byte of reply.body) yield await sleep(DRIP_MS, Buffer.of(byte));
  }
  return { status: reply.status, headers: reply.headers, events: Readable.from(bytes()) };
};

/** Sends the right reply a byte at a time, so that the connection is never silent for long. */
export function drippingNode(upstream: Node, drips: (request: ProxyRequest) => boolean): Promise<RunningProxy> {
  return proxyTo(upstream, when(drips, dripping));
}

/** Replaces the answer to each call that `answer` has one for, in a batch too. */
export function answeringCalls(answer: (method: string, params: unknown[]) => Answer | false): Rule {
  return async (request, forward) => {
    const honest = JSON.parse(String((await forward()).body));
    const calls = [JSON.parse(String(request.body))].flat();
    const replies = [honest].flat().map((reply, index) => {
      const replaced = answer(calls[index].method, calls[index].params);
      return replaced ? envelope(reply.id, replaced) : reply;
    });
    return jsonReply(200, Array.isArray(honest) ? replies : replies[0]);
  };
}

function beaconSyncStatus(head: number, distance: number, isOptimistic: boolean): Rule {
  const data = {
    head_slot: String(head),
    sync_distance: String(distance),
    is_syncing: distance > 0,
    is_optimistic: isOptimistic,
    el_offline: false,
  };
  return when(
    ({ path }) => path.endsWith("/node/syncing"),
    () => jsonReply(200, { data }),
  );
}

/** A node that says it is syncing, from `head` to `distance` further on. */
export function syncing(layer: Layer, head: number, distance: number): Rule {
  if (layer === CONSENSUS) return beaconSyncStatus(head, distance, false);
  const result = { startingBlock: "0x0", currentBlock: toHex(head), highestBlock: toHex(head + distance) };
  return answeringCalls((method) => method === "eth_syncing" && { result });
}

/** A beacon node whose execution client has checked no block after `validated`. */
export function optimistic(head: number, validated: number): Rule {
  const flagging: Rule = async (_, forward) => {
    const reply = await forward();
    if (reply.status !== 200 || !reply.headers["content-type"]?.includes("json")) return reply;
    const json = JSON.parse(String(reply.body));
    const { slot } = (json.data.header ?? json.data).message;
    return jsonReply(200, { ...json, execution_optimistic: Number(slot) > validated }, reply.headers);
  };
  return when((request) => subjectOf(request).resource !== undefined, flagging, beaconSyncStatus(head, 0, true));
}

/** The routes that read states take any slot for a past one. */
class EndlessChain extends Chain {
  override get head(): ChainBlock {
    return { ...super.head, slot: Number.MAX_SAFE_INTEGER };
  }
}

/** A node that stopped at `head`. Asked about a later state it plays empty slots and answers 200, as Prysm does. */
export async function playingEmptySlots(blocks: readonly ChainBlock[], head: number): Promise<RunningProxy> {
  const states = await serveChain(extend(new EndlessChain(blocks[0]), blocks, head), 0);
  afterTest(states.close);
  return proxyTo(await beaconReplica(blocks, head), when(needsState, relayingTo(states)));
}
