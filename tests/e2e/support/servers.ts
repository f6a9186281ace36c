// Loopback servers that last as long as the test that starts them.

import {
  type ProxyRequest,
  type Reply,
  type Rule,
  type RunningProxy,
  startProxy,
} from "../../../tools/devnet/proxy.ts";
import { freePort } from "../../../tools/free-port.ts";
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

/** An address where nothing listens. */
export async function deadNode(): Promise<Node> {
  return { url: `http://127.0.0.1:${await freePort()}` };
}
