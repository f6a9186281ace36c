// A loopback proxy that a test puts before a node to make it misbehave.

import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline, type Readable } from "node:stream";
import { buffer } from "node:stream/consumers";

/** Names are lower case. */
export type Headers = http.IncomingHttpHeaders;

export interface ProxyRequest {
  method: string;
  /** With its query string. */
  path: string;
  headers: Headers;
  body: Buffer;
}

export interface Reply {
  status: number;
  headers?: Headers;
  body?: Buffer | string;
  /** Server-sent events never end, so they come in place of a body, and are passed on as they arrive. */
  events?: Readable;
}

export type Fault = { fault: "cut"; reply: Reply; bytes?: number } | { fault: "drop" } | { fault: "hang" };

/** Asks the node, by default the same path. `headers` are laid over the request's, and `undefined` removes one. */
export type Forward = (path?: string, headers?: Headers) => Promise<Reply & { headers: Headers; body: Buffer }>;

export type Rule = (request: ProxyRequest, forward: Forward) => Reply | Fault | Promise<Reply | Fault>;

export interface RunningProxy {
  readonly url: string;
  /** Every request so far, in order of arrival. */
  readonly requests: readonly ProxyRequest[];
  /** How many connections clients have opened so far. */
  readonly connections: number;
  /** Rejects if the rule or a `forward` ever threw, so that a broken test cannot pass for a broken node. */
  close(): Promise<void>;
}

/** Closes the connection without a reply. */
export const DROP: Fault = { fault: "drop" };

/** Keeps the connection open and never replies. */
export const HANG: Fault = { fault: "hang" };

/** Announces the whole reply, sends only `bytes` of its body (by default half) and closes the connection. */
export function cutShort(reply: Reply, bytes?: number): Fault {
  return { fault: "cut", reply, bytes };
}

export function jsonReply(status: number, value: unknown, headers: Headers = {}): Reply {
  return { status, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(value) };
}

/** A node with no event stream, whose clients have to poll. */
export const refuseEvents: Rule = ({ path }, forward) =>
  path.startsWith("/eth/v1/events") ? jsonReply(404, { code: 404, message: "Not found" }) : forward();

/** Headers that describe one hop or one encoding of a body, and would be wrong once a rule has changed it. */
const HOP_HEADERS = ["host", "connection", "keep-alive", "transfer-encoding", "content-length", "accept-encoding"];

function endToEnd(headers: Headers): Headers {
  return Object.fromEntries(
    Object.entries(headers).filter(([name, value]) => value !== undefined && !HOP_HEADERS.includes(name)),
  );
}

function forwarder(upstreamUrl: string, agent: http.Agent, request: ProxyRequest): Forward {
  return async (path = request.path, headers = {}) => {
    const options = { agent, method: request.method, headers: endToEnd({ ...request.headers, ...headers }) };
    const reply = await new Promise<http.IncomingMessage>((resolve, reject) => {
      http
        .request(upstreamUrl.replace(/\/$/, "") + path, options, resolve)
        .on("error", reject)
        .end(request.body);
    });
    const head = { status: reply.statusCode ?? 502, headers: endToEnd(reply.headers) };
    const isStream = reply.headers["content-type"]?.startsWith("text/event-stream");
    return isStream ? { ...head, body: Buffer.alloc(0), events: reply } : { ...head, body: await buffer(reply) };
  };
}

/** Sends the status and headers, and returns the body that they announce. */
function writeHead(response: http.ServerResponse, reply: Reply): Buffer {
  const body = Buffer.from(reply.body ?? "");
  response.writeHead(reply.status, { ...endToEnd(reply.headers ?? {}), "content-length": body.length });
  return body;
}

function respond(response: http.ServerResponse, outcome: Reply | Fault): void {
  if ("events" in outcome && outcome.events && response.destroyed) {
    outcome.events.destroy();
  } else if ("events" in outcome && outcome.events) {
    response.writeHead(outcome.status, outcome.headers).flushHeaders();
    // A stream can only end by one side hanging up, and then `pipeline` closes the other.
    pipeline(outcome.events, response, () => {});
  } else if (!("fault" in outcome)) {
    response.end(writeHead(response, outcome));
  } else if (outcome.fault === "cut") {
    const body = writeHead(response, outcome.reply);
    response.write(body.subarray(0, outcome.bytes ?? Math.floor(body.length / 2)), () => response.destroy());
  } else if (outcome.fault === "drop") {
    response.destroy();
  }
}

/** Starts a proxy on a free port. With no rule it forwards everything, and only keeps count. */
export async function startProxy(upstreamUrl: string, rule: Rule = (_, forward) => forward()): Promise<RunningProxy> {
  // It gives up an idle connection before any server would. The timeout does not end a request.
  const agent = new http.Agent({ keepAlive: true, timeout: 2000 });
  const requests: ProxyRequest[] = [];
  const ruleErrors: unknown[] = [];
  let connections = 0;

  // Idle connections stay, as one that timed out while this process was busy would look like a fault.
  const server = http.createServer({ keepAliveTimeout: 0 }, async (incoming, response) => {
    // A client that is killed in the middle of its request is owed nothing.
    const body = await buffer(incoming).catch(() => undefined);
    if (body === undefined) return;
    const request = { method: incoming.method ?? "GET", path: incoming.url ?? "/", headers: incoming.headers, body };
    requests.push(request);
    try {
      respond(response, await rule(request, forwarder(upstreamUrl, agent, request)));
    } catch (error) {
      ruleErrors.push(error);
      response.destroy();
    }
  });
  server.on("connection", () => connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    get connections() {
      return connections;
    },
    async close() {
      // Closing aborts the forwards that are under way, which is no fault of the rule.
      const errors = [...ruleErrors];
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      agent.destroy();
      await closed;
      if (errors.length > 0) throw new AggregateError(errors, "the proxy's rule failed");
    },
  };
}
