// The binary as a server, and plain HTTP to it.

import { once } from "node:events";
import { type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { type RunOptions, type RunResult, startChainkeep } from "../chainkeep.ts";

const LIFE_MS = 3_600_000;

export interface Server {
  url: string;
  pid: number;
  /** With SIGTERM. */
  stop(): Promise<RunResult>;
}

export interface Asking {
  method?: string;
  headers?: Record<string, string>;
  body?: string;
}

export interface RawReply {
  status: number;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
}

/** Runs `serve` or `sync --serve` on a free port, until it is stopped or this process ends. */
export async function startServer(args: readonly string[], options: RunOptions = {}): Promise<Server> {
  const { child, finished } = startChainkeep([...args, "--listen", "127.0.0.1:0"], {
    timeoutMs: LIFE_MS,
    ...options,
    env: { METRICS_ENABLED: "false", ...options.env },
  });
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  const url = await new Promise<string>((resolve, reject) => {
    let log = "";
    child.stderr?.on("data", function look(chunk) {
      log += chunk;
      const address = log.match(/serving at (\S+)\n/)?.[1];
      if (!address) return;
      child.stderr?.off("data", look);
      resolve(address);
    });
    finished.then(({ stderr }) => reject(new Error(`chainkeep ended before it served:\n${stderr}`)), reject);
  });
  return {
    url,
    pid: Number(child.pid),
    stop() {
      process.off("exit", kill);
      child.kill("SIGTERM");
      return finished;
    },
  };
}

/** Sends `path` as it is written, where `fetch` would resolve `..` and drop a Host header. */
export async function send({ url }: Pick<Server, "url">, path: string, asking: Asking = {}): Promise<RawReply> {
  const { body, ...options } = asking;
  // A connection of its own, as a kept one may time out while this process is busy making a chain.
  const sent = request(url, { path, agent: false, ...options }).end(body);
  const [reply] = (await once(sent, "response")) as [IncomingMessage];
  return { status: reply.statusCode ?? 0, headers: reply.headers, bytes: await buffer(reply) };
}
