// JSON-RPC, with batches, over results that are already rendered.

import { jsonArray, listen, type Parts } from "./http.ts";
import type { Node } from "./node.ts";

export type RpcMethods = Record<string, (...params: unknown[]) => Parts>;

export function listenForRpc(methods: RpcMethods, latencyMs = 0): Promise<Omit<Node, "start">> {
  function answer({ id, method, params = [] }: { id: unknown; method: string; params?: unknown[] }): Parts {
    const result = methods[method]?.(...params);
    if (result) return [`{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":`, ...result, "}"];
    return [JSON.stringify({ jsonrpc: "2.0", id, error: { code: -32601, message: `${method} does not exist` } })];
  }
  return listen((_path, body) => {
    const asked = JSON.parse(body);
    return { parts: Array.isArray(asked) ? jsonArray(asked.map(answer)) : answer(asked) };
  }, latencyMs);
}
