// A loopback HTTP server for JSON that is already rendered.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Node } from "./node.ts";

export type Parts = (Buffer | string)[];

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  parts: Parts;
}

export const jsonArray = (items: Parts[]): Parts => ["[", ...items.flatMap((it, i) => (i ? [",", ...it] : it)), "]"];

export async function listen(
  answer: (path: string, body: string) => Reply,
  latencyMs = 0,
): Promise<Omit<Node, "start">> {
  const server = createServer(async (request, response) => {
    const reply = await text(request)
      .then((body) => answer(request.url?.split("?")[0] ?? "/", body))
      .catch((error: unknown): Reply => ({ status: 400, parts: [JSON.stringify({ message: String(error) })] }));
    if (latencyMs) await sleep(latencyMs);
    const length = reply.parts.reduce((sum, part) => sum + Buffer.byteLength(part), 0);
    const headers = { "content-type": "application/json", "content-length": length, ...reply.headers };
    response.writeHead(reply.status ?? 200, headers).cork();
    for (const part of reply.parts) response.write(part);
    response.end();
  });
  // Making a chain blocks this process for long, and a client would then find its idle connection cut.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      const closed = once(server, "close");
      server.close().closeAllConnections();
      await closed;
    },
  };
}
