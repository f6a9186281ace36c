import { parse } from "node:querystring";
import { type BeaconApiMethods, registerRoutes } from "@lodestar/api/beacon/server";
import type { FastifySchema } from "@lodestar/api/server";
import { type FastifyError, fastify } from "fastify";
import { Lookup } from "./api/lookup.ts";
import type { Chain } from "./chain.ts";
import { registerEventStream } from "./events.ts";
import { createHandlers } from "./handlers.ts";

export interface RunningServer {
  url: string;
  close(): Promise<void>;
}

/** Clients repeat the parameter of a list, or join its values with commas. */
function parseQuery(query: string): Record<string, unknown> {
  const parameters = Object.entries(parse(query)).map(([name, value]) => [name, String(value).split(",")]);
  return Object.fromEntries(parameters);
}

/** Serves the chain on loopback through Lodestar's routes. Port 0 takes any free port. */
export async function serveChain(chain: Chain, port: number, keepStates = Infinity): Promise<RunningServer> {
  const handlers = createHandlers(new Lookup(chain, keepStates));
  const server = fastify({ forceCloseConnections: true, routerOptions: { querystringParser: parseQuery } });
  server.setErrorHandler((error: FastifyError, _request, reply) => {
    const code = error.statusCode ?? 500;
    return reply.status(code).send({ code, message: error.message });
  });
  registerEventStream(server, chain);

  // Lodestar registers whole namespaces, and a route with no handler would give 500, which invites retries.
  const handled = new Set(Object.values(handlers).flatMap(Object.keys));
  server.addHook("onRoute", (route) => {
    if (handled.has((route.schema as FastifySchema).operationId)) return;
    route.schema = undefined;
    route.handler = (_request, reply) => reply.callNotFound();
  });
  registerRoutes(server, chain.config, handlers as BeaconApiMethods, [
    "beacon",
    "config",
    "debug",
    "node",
    "validator",
  ]);

  const url = await server.listen({ host: "127.0.0.1", port });
  return { url, close: () => server.close() };
}
