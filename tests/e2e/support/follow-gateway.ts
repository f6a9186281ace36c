// A proxy before a followed node, whose behaviour a test changes as it goes, and which shows the follower's pace.

import assert from "node:assert/strict";
import { jsonReply, type ProxyRequest, type Rule, refuseEvents } from "../../../tools/devnet/proxy.ts";
import type { Node } from "./commands.ts";
import type { Chain } from "./follow-chains.ts";
import { eventually } from "./follow-waiting.ts";
import { subjectOf } from "./rules.ts";
import { proxyTo } from "./servers.ts";

export const HONEST: Rule = (_, forward) => forward();

function asksFor(beaconId: string, executionTag: string) {
  return (request: ProxyRequest) => subjectOf(request).id === beaconId || request.body.includes(`"${executionTag}"`);
}

export const asksForHead = asksFor("head", "latest");
export const asksForFinalized = asksFor("finalized", "finalized");

/** Hands the request to another node, as a load balancer does. */
export function relayingTo({ url }: Node): Rule {
  return (request) =>
    refuseEvents(request, async () => {
      const { method, path, body } = request;
      const headers = { accept: "application/json", "content-type": "application/json" };
      const reply = await fetch(url + path, { method, headers, body: body.length > 0 ? String(body) : undefined });
      return {
        status: reply.status,
        headers: Object.fromEntries(reply.headers),
        body: Buffer.from(await reply.bytes()),
      };
    });
}

export function rpcError({ body }: ProxyRequest, message: string) {
  return jsonReply(200, { jsonrpc: "2.0", id: JSON.parse(String(body)).id, error: { code: -32602, message } });
}

export async function gatewayTo(chain: Chain, rule = HONEST) {
  let held: Promise<unknown> | undefined;
  let looks = 0;
  const underWay = new Set<unknown>();
  const proxy = await proxyTo(chain, async (request, forward) => {
    await held;
    if (asksForHead(request)) looks++;
    const outcome = gateway.rule(request, forward);
    underWay.add(outcome);
    try {
      return await outcome;
    } finally {
      underWay.delete(outcome);
    }
  });

  const gateway = {
    layer: chain.layer,
    url: proxy.url,
    requests: proxy.requests,
    rule,
    /** Two looks at the head enclose all that a follower does about the first. */
    async untilLooked(times = 2): Promise<void> {
      const wanted = looks + times;
      await eventually(() => assert.ok(looks >= wanted, "the follower no longer looks at the head"));
    },
    /** No request is under way meanwhile, since anvil would show a reorg block by block. */
    async atOnce(change: () => Promise<unknown>): Promise<void> {
      held = Promise.allSettled(underWay).then(change);
      await held;
    },
  };
  return gateway;
}
