// A proxy that measures how many requests a node has under way at once.

import { setTimeout as sleep } from "node:timers/promises";
import type { ProxyRequest } from "../../../../tools/devnet/proxy.ts";
import type { Node } from "../commands.ts";
import { proxyTo } from "../servers.ts";

/** Long enough for requests that were sent together to meet. */
const HOLD_MS = 10;

/** A request counts until just before its reply is sent, and an event stream until it is closed. */
export async function gaugeBefore(node: Node, counts: (request: ProxyRequest) => boolean = () => true) {
  let underWay = 0;
  let peak = 0;
  const { url, requests } = await proxyTo(node, async (request, forward) => {
    if (!counts(request)) return forward();
    peak = Math.max(peak, ++underWay);
    const [reply] = await Promise.all([forward(), sleep(HOLD_MS)]);
    reply.events ? reply.events.once("close", () => underWay--) : underWay--;
    return reply;
  });
  return { url, requests, peak: () => peak };
}
