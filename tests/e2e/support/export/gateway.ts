// A front for an S3 server. Unlike the devnet's proxy it changes no header, as they are signed, and a HEAD has a length.

import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { afterTest } from "../cleanup.ts";

export interface S3Request {
  method: string;
  path: string;
}

interface Reply {
  status: number;
  headers?: http.IncomingHttpHeaders;
  body?: Buffer;
}

/** Nothing closes the connection with no reply. */
export type S3Rule = (request: S3Request, forward: () => Promise<Reply>) => Promise<Reply | undefined>;

/** It lasts as long as the test. Gives its URL. */
export async function gatewayTo(upstream: string, rule: S3Rule): Promise<string> {
  const server = http.createServer(async (incoming, response) => {
    const { method = "GET", url: path = "/", headers } = incoming;
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const reply = await rule({ method, path }, async () => {
      const answer = await new Promise<http.IncomingMessage>((resolve, reject) => {
        http
          .request(upstream + path, { method, headers }, resolve)
          .on("error", reject)
          .end(body);
      });
      return { status: answer.statusCode ?? 502, headers: answer.headers, body: await buffer(answer) };
    });
    if (reply) response.writeHead(reply.status, reply.headers).end(reply.body);
    else response.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
