// Nodes that answer some routes otherwise than the devnet does.

import { after } from "node:test";
import { type Devnet, type DevnetOptions, startDevnet } from "../../../../tools/devnet/devnet.ts";
import { jsonReply, type Rule, type RunningProxy } from "../../../../tools/devnet/proxy.ts";
import type { Node } from "../commands.ts";
import { when } from "../rules.ts";
import { proxyTo } from "../servers.ts";

/** Until the end of the test file, or of the test that starts it. */
export async function keepDevnet(options: DevnetOptions): Promise<Devnet> {
  const devnet = await startDevnet(options);
  after(() => devnet.close());
  return devnet;
}

/** Lasts as long as the test. Other paths are forwarded. */
export function nodeWhere(upstream: Node, path: RegExp, rule: Rule): Promise<RunningProxy> {
  return proxyTo(
    upstream,
    when((request) => path.test(request.path), rule),
  );
}

export function refusing(status: number, message: string): Rule {
  return () => jsonReply(status, { code: status, message });
}

/** Replaces the `data` of each successful reply. */
export function rewriting<Data>(rewrite: (data: Data) => unknown): Rule {
  return async (_, forward) => {
    const reply = await forward();
    if (reply.status !== 200) return reply;
    const body = JSON.parse(String(reply.body));
    return { ...reply, body: JSON.stringify({ ...body, data: rewrite(body.data) }) };
  };
}
