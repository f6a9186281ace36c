// Parts from which tests put together a node's misbehaviour.

import { setTimeout as sleep } from "node:timers/promises";
import type { ChainBlock } from "../../../tools/devnet/chain.ts";
import { jsonReply, type ProxyRequest, type Rule, type RunningProxy } from "../../../tools/devnet/proxy.ts";
import { hex } from "./rows.ts";

/** A slot, a root, `head` or `finalized`. */
export type BlockId = number | string;

type Matcher = (request: ProxyRequest) => boolean;

export const NOT_FOUND = jsonReply(404, { code: 404, message: "not found" });

/** What a request for a block or a header asks for. */
export function subjectOf({ path }: ProxyRequest): { resource?: string; id?: string } {
  return path.match(/\/beacon\/(?<resource>blocks|headers)\/(?<id>\w+)/)?.groups ?? {};
}

export function idsOf({ slot, root }: ChainBlock): BlockId[] {
  return [slot, hex(root)];
}

export const anyBlock: Matcher = (request) => subjectOf(request).resource === "blocks";

export function blockOrHeader(ids: readonly BlockId[]): Matcher {
  return (request) => ids.some((id) => String(id) === subjectOf(request).id);
}

export function block(ids: readonly BlockId[]): Matcher {
  return (request) => anyBlock(request) && blockOrHeader(ids)(request);
}

/** Matches only the first request that `matches` does. */
export function first(matches: Matcher): Matcher {
  let seen = 0;
  return (request) => matches(request) && seen++ === 0;
}

export function when(matches: Matcher, rule: Rule, otherwise: Rule = (_, forward) => forward()): Rule {
  return (request, forward) => (matches(request) ? rule : otherwise)(request, forward);
}

export function hiding(ids: readonly BlockId[]): Rule {
  return when(blockOrHeader(ids), () => NOT_FOUND);
}

/** Answers with the block or header of another id. */
export function answeringWith(id: BlockId): Rule {
  return ({ path }, forward) => forward(path.replace(/\w+$/, String(id)));
}

export function delayedBy(milliseconds: number): Rule {
  return (_, forward) => sleep(milliseconds).then(() => forward());
}

/** Lays `changes` over the node's configuration. `undefined` removes a key. */
export function changingSpec(changes: Record<string, unknown>): Rule {
  return when(
    ({ path }) => path.endsWith("/config/spec"),
    async (_, forward) => jsonReply(200, { data: { ...JSON.parse(String((await forward()).body)).data, ...changes } }),
  );
}

/** The slots whose blocks the node was asked for by number, in order, each once. */
export function slotsAskedOf(node: RunningProxy): number[] {
  const ids = node.requests.filter(anyBlock).map((request) => subjectOf(request).id ?? "");
  return [...new Set(ids.filter((id) => /^\d+$/.test(id)).map(Number))].sort((a, b) => a - b);
}
