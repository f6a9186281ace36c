// ClickHouse's HTTP interface on chdb, which is the real engine without a listener.
// Usage: main.ts DIRECTORY HTTP_PORT NATIVE_PORT

import { once } from "node:events";
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createTcpServer, type Socket } from "node:net";
import { HOST } from "../database.ts";
import { Engine } from "./engine.ts";
import { ClickHouseError } from "./errors.ts";
import { Reply } from "./reply.ts";
import { readQuery } from "./request.ts";

const MAX_URI_BYTES = 1 << 20;
const KEEP_ALIVE_MS = 30_000;

const [directory, httpPort, nativePort] = process.argv.slice(2);
if (!directory || !httpPort || !nativePort) throw new Error("usage: main.ts DIRECTORY HTTP_PORT NATIVE_PORT");

const engine = new Engine(directory);

async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { pathname, search, searchParams } = new URL(request.url ?? "/", `http://${HOST}`);
  if (pathname === "/ping" || (pathname === "/" && request.method === "GET" && !search)) {
    response.end("Ok.\n");
  } else if (pathname !== "/") {
    response.writeHead(404).end(`There is no handle ${request.url}\n`);
  } else {
    const reply = new Reply(response, searchParams, engine.version);
    try {
      await reply.succeed(await engine.run(await readQuery(request, searchParams)));
    } catch (error) {
      await reply.fail(ClickHouseError.from(error));
    }
  }
}

function refuseHttp(socket: Socket): void {
  const advice = `Port ${nativePort} is for clickhouse-client program\r\nYou must use port ${httpPort} for HTTP.\r\n`;
  socket.on("error", () => socket.destroy());
  socket.once("data", () => socket.end(`HTTP/1.0 400 Bad Request\r\n\r\n${advice}`));
}

const listeners = [
  createHttpServer({ maxHeaderSize: MAX_URI_BYTES, keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    answer(request, response).catch(() => response.destroy());
  }).listen(Number(httpPort), HOST),
  createTcpServer(refuseHttp).listen(Number(nativePort), HOST),
];
await Promise.all(listeners.map((listener) => once(listener, "listening")));
console.error("Ready for connections");
