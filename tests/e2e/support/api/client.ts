// A client whose every reply must be JSON in UTF-8, and fit the OpenAPI document.

import assert from "node:assert/strict";
import { after } from "node:test";
import type { RunOptions } from "../chainkeep.ts";
import { storeArguments } from "../stores.ts";
import { Contract } from "./contract.ts";
import { type Asking, type RawReply, type Server, send, startServer } from "./server.ts";

// biome-ignore lint/suspicious/noExplicitAny: the contract has checked its shape
export type Json = any;

export type Query = Record<string, string | number | undefined>;

export interface Reply extends RawReply {
  body: Json;
}

export interface Reader {
  /** The body of a reply that must be 200. */
  get(path: string, query?: Query): Promise<Json>;
}

let shared: Contract | undefined;

export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return given.length === 0 ? path : `${path}?${given.map(([name, value]) => `${name}=${value}`).join("&")}`;
}

export class Api implements Reader {
  readonly server: Server;
  /** One for the whole process, as its schemas are slow to compile. */
  readonly contract: Contract;

  constructor(server: Server, contract: Contract) {
    this.server = server;
    this.contract = contract;
  }

  async ask(target: string, asking?: Asking): Promise<Reply> {
    const reply = await send(this.server, target, asking);
    assert.match(reply.headers["content-type"] ?? "", /^application\/json/, target);
    const body = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(reply.bytes));
    this.contract.check(target, reply.status, body);
    return { ...reply, body };
  }

  async get(path: string, query?: Query): Promise<Json> {
    const target = withQuery(path, query);
    const { status, body } = await this.ask(target);
    assert.equal(status, 200, `${target}: ${JSON.stringify(body.error)}`);
    return body;
  }

  /** Gives the error, which must have this status and code. */
  async refusal(target: string, status: number, code: string, asking?: Asking): Promise<Json> {
    const reply = await this.ask(target, asking);
    const got = `${target.slice(0, 200)}: ${reply.status} ${String(reply.bytes).slice(0, 300)}`;
    assert.deepEqual([reply.status, reply.body.error?.code], [status, code], got);
    return reply.body.error;
  }
}

/** Until the end of the test file, or of the test that starts it. It must then stop cleanly. */
export async function startApi(args: readonly string[], options?: RunOptions): Promise<Api> {
  const server = await startServer(args, options);
  after(async () => {
    const { code, stderr } = await server.stop();
    assert.equal(code, 0, stderr);
  });
  const document = shared ? undefined : await send(server, "/v1/openapi.json");
  shared ??= new Contract(JSON.parse(String(document?.bytes)));
  return new Api(server, shared);
}

/** The same server, held against its document as that is now, with its own event tables. */
export async function withOwnContract({ server }: Api): Promise<Api> {
  return new Api(server, new Contract(JSON.parse(String((await send(server, "/v1/openapi.json")).bytes))));
}

export function serveStore(store: string, ...flags: string[]): Promise<Api> {
  return startApi(["serve", ...storeArguments(store), ...flags]);
}

/** Follows `next_cursor` to the end. */
export async function pagesOf(reader: Reader, path: string, query: Query = {}) {
  const pages = [await reader.get(path, query)];
  for (let cursor = pages[0].next_cursor; cursor; cursor = pages.at(-1).next_cursor) {
    pages.push(await reader.get(path, { ...query, cursor }));
    assert.notEqual(pages.at(-1).next_cursor, cursor, `${path} is stuck at one cursor`);
  }
  return pages;
}

export function rowsOf(pages: Json[]): Json[] {
  return pages.flatMap(({ data }) => data);
}
