// The two kinds of client that follow a table as the manual says: by a stream, and by polling.

import assert from "node:assert/strict";
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { createInterface } from "node:readline";
import { type Api, type Json, type Query, withQuery } from "./client.ts";

export interface StreamEvent {
  event: string;
  data: Json;
}

const before = (start: number) => (row: Json) => (row.block_number ?? row.slot) < start;

/** Keeps its rows and its last id from one connection to the next, as an EventSource does. */
export class Subscriber {
  rows: Json[] = [];
  readonly events: StreamEvent[] = [];
  keepAlives = 0;
  lastId: string | undefined;
  readonly #target: string;
  #reply: IncomingMessage | undefined;

  constructor(path: string, query?: Query) {
    this.#target = withQuery(path, query);
  }

  get rollbacks(): number[] {
    return this.events.filter(({ event }) => event === "rollback").map(({ data }) => data.start);
  }

  /** Returns after the first event. */
  async connect(api: Api, headers: Record<string, string> = {}): Promise<this> {
    const resuming = this.lastId ? { "last-event-id": this.lastId } : {};
    const sent = request(api.server.url, { path: this.#target, agent: false, headers: { ...headers, ...resuming } });
    const [reply] = (await once(sent.end(), "response")) as [IncomingMessage];
    assert.deepEqual([reply.statusCode, reply.headers["content-type"]], [200, "text/event-stream"], this.#target);
    api.contract.noteUse(this.#target);
    this.#reply = reply;
    await new Promise<void>((resolve) => {
      let fields: Record<string, string> = {};
      const lines = createInterface(reply).on("line", (line) => {
        if (reply.destroyed) return;
        const [, name = "", value = ""] = line.match(/^(\w*): (.*)$/s) ?? [];
        if (line.startsWith(":")) this.keepAlives++;
        fields[name] = value;
        if (line !== "") return;
        if (fields.data) this.#take(fields);
        fields = {};
        resolve();
      });
      // A server that stops cuts the stream off.
      lines.on("error", () => {});
    });
    return this;
  }

  close(): void {
    this.#reply?.destroy();
  }

  #take({ event = "message", id, data = "" }: Record<string, string>): void {
    const parsed = JSON.parse(data);
    this.events.push({ event, data: parsed });
    this.lastId = id ?? this.lastId;
    if (event === "rows") this.rows.push(...parsed.data);
    if (event === "rollback") this.rows = this.rows.filter(before(parsed.start));
  }
}

export class Poller {
  rows: Json[] = [];
  readonly rollbacks: number[] = [];
  cursor: string | undefined;
  readonly #path: string;
  readonly #query: Query;

  constructor(path: string, query: Query = {}) {
    this.#path = path;
    this.#query = query;
  }

  /** Reads up to the last page, and gives that. */
  async poll(api: Api): Promise<Json> {
    for (;;) {
      const { status, body } = await api.ask(withQuery(this.#path, { ...this.#query, cursor: this.cursor }));
      if (status === 409) {
        this.rollbacks.push(body.error.start);
        this.rows = this.rows.filter(before(body.error.start));
        this.cursor = body.error.resume_cursor;
        continue;
      }
      assert.equal(status, 200, JSON.stringify(body));
      this.rows.push(...body.data);
      this.cursor = body.resume_cursor;
      if (!body.next_cursor) return body;
    }
  }
}
