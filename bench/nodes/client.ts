// What the harness itself asks of a node.

import { quantity } from "../chain/encoding.ts";
import type { Range } from "./node.ts";

const SSZ = "application/octet-stream";

export async function callRpc(url: string, method: string, ...params: unknown[]): Promise<string> {
  const reply = await fetch(url, { method: "POST", body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }) });
  return reply.text();
}

/** Nothing for a missed slot. */
export async function fetchBeaconBlock(url: string, slot: number): Promise<string | undefined> {
  const reply = await fetch(`${url}/eth/v2/beacon/blocks/${slot}`);
  const text = await reply.text();
  return reply.ok ? text : undefined;
}

/** A node renders each block's SSZ on the first request for it. This fails if it answers in another form. */
export async function warmSsz({ url, start, length }: Range): Promise<void> {
  for (let slot = start; slot < start + length; slot++) {
    const reply = await fetch(`${url}/eth/v2/beacon/blocks/${slot}`, { headers: { accept: SSZ } });
    await reply.arrayBuffer();
    if (reply.ok && reply.headers.get("content-type") !== SSZ) throw new Error("the node does not serve SSZ");
  }
}

const WARM_AT_ONCE = 100;

/** A node renders some replies on the first request, for which the first contender must not pay. */
export async function warm({ layer, url, start, length }: Range): Promise<void> {
  const ask = (position: number) =>
    layer === "consensus"
      ? fetchBeaconBlock(url, position)
      : callRpc(url, "eth_getLogs", { fromBlock: quantity(position), toBlock: quantity(position) });
  for (let done = 0; done < length; done += WARM_AT_ONCE) {
    await Promise.all(Array.from({ length: Math.min(WARM_AT_ONCE, length - done) }, (_, i) => ask(start + done + i)));
  }
}
