// JSON-RPC 2.0 over HTTP, with batches.

import { fastify } from "fastify";
import type { RunningServer } from "./server.ts";

/** A method that gives `undefined` is answered with null. */
export type RpcMethods = Record<string, (...params: unknown[]) => unknown>;

export class InvalidParams extends Error {}

interface Call {
  id?: unknown;
  method?: unknown;
  params?: unknown;
}

const INVALID_REQUEST = -32600;
const METHOD_NOT_FOUND = -32601;
const INVALID_PARAMS = -32602;

function outcome(methods: RpcMethods, { method, params = [] }: Call): object {
  const failure = (code: number, message: string): object => ({ error: { code, message } });
  if (typeof method !== "string" || !Array.isArray(params)) return failure(INVALID_REQUEST, "invalid request");
  if (!Object.hasOwn(methods, method)) return failure(METHOD_NOT_FOUND, `the method ${method} does not exist`);
  try {
    return { result: methods[method]?.(...params) ?? null };
  } catch (error) {
    if (error instanceof InvalidParams) return failure(INVALID_PARAMS, error.message);
    throw error;
  }
}

/** Serves on loopback. Port 0 takes any free port. */
export async function serveRpc(methods: RpcMethods, port: number): Promise<RunningServer> {
  const answer = (call: Call | null): object => ({
    jsonrpc: "2.0",
    id: call?.id ?? null,
    ...outcome(methods, call ?? {}),
  });
  const server = fastify({ forceCloseConnections: true });
  server.post<{ Body: Call | Call[] }>("/", async ({ body }) =>
    Array.isArray(body) ? body.map(answer) : answer(body),
  );
  return { url: await server.listen({ host: "127.0.0.1", port }), close: () => server.close() };
}
