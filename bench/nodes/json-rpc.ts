// JSON-RPC, with batches, over results that are already rendered.

import { jsonArray, listen, type Parts } from "./http.ts";
import type { Node } from "./node.ts";

const NO_SUCH_METHOD = -32601;

export interface Refusal {
  code: number;
  message: string;
}

export type RpcMethods = Record<string, (...params: unknown[]) => Parts | Refusal>;

export interface Traffic {
  /** Each call of a batch counts, and so does one that is refused. */
  calls: number;
  /** Of the replies' bodies, which are not compressed. */
  bytes: number;
}

export interface RpcServer extends Omit<Node, "start"> {
  /** What has been served since this was last called. */
  takeTraffic(): Traffic;
}

export async function listenForRpc(methods: RpcMethods, latencyMs = 0): Promise<RpcServer> {
  let traffic: Traffic = { calls: 0, bytes: 0 };

  function answer({ id, method, params = [] }: { id: unknown; method: string; params?: unknown[] }): Parts {
    traffic.calls++;
    const result = methods[method]?.(...params) ?? { code: NO_SUCH_METHOD, message: `${method} does not exist` };
    if (Array.isArray(result)) return [`{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":`, ...result, "}"];
    return [JSON.stringify({ jsonrpc: "2.0", id, error: result })];
  }

  function takeTraffic(): Traffic {
    const taken = traffic;
    traffic = { calls: 0, bytes: 0 };
    return taken;
  }

  const server = await listen((_path, body) => {
    const asked = JSON.parse(body);
    const parts = Array.isArray(asked) ? jsonArray(asked.map(answer)) : answer(asked);
    for (const part of parts) traffic.bytes += Buffer.byteLength(part);
    return { parts };
  }, latencyMs);
  return { ...server, takeTraffic };
}
