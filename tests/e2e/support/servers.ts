// Loopback servers that last as long as the test that starts them.

import {
  type ProxyRequest,
  type Reply,
  type Rule,
  type RunningProxy,
  startProxy,
} from "../../../tools/devnet/proxy.ts";
import { afterTest } from "./cleanup.ts";
import type { Node } from "./commands.ts";

export async function proxyTo(node: Node, rule?: Rule): Promise<RunningProxy> {
  const proxy = await startProxy(node.url, rule);
  afterTest(() => proxy.close());
  return proxy;
}

/** A server with nothing behind it. */
export function serve(answer: (request: ProxyRequest) => Reply): Promise<RunningProxy> {
  return proxyTo({ url: "" }, answer);
}

/** The address of a server that has stopped. */
export async function deadNode(): Promise<Node> {
  const server = await startProxy("");
  await server.close();
  return { url: server.url };
}
