// Sends a result or an error, the way a server does.

import { randomInt, randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import { acceptedCodec } from "./compression.ts";
import type { ClickHouseError } from "./errors.ts";

/** A server sends its status when this much output has gathered. */
const RESPONSE_BUFFER_BYTES = 1 << 20;
const TAG_LENGTH = 16;
const LETTERS = "abcdefghijklmnopqrstuvwxyz";

export class Reply {
  readonly #response: ServerResponse;
  readonly #parameters: URLSearchParams;
  readonly #version: string;
  /** Tells an error in the body from data that looks like one. */
  readonly #tag = Array.from({ length: TAG_LENGTH }, () => LETTERS[randomInt(LETTERS.length)]).join("");

  constructor(response: ServerResponse, parameters: URLSearchParams, version: string) {
    this.#response = response;
    this.#parameters = parameters;
    this.#version = version;
    response.setHeader("X-ClickHouse-Query-Id", parameters.get("query_id") ?? randomUUID());
    response.setHeader("X-ClickHouse-Exception-Tag", this.#tag);
    response.setHeader("Transfer-Encoding", "chunked");
  }

  async succeed(output: Uint8Array): Promise<void> {
    this.#response.end(await this.#encode(output));
  }

  async fail(error: ClickHouseError): Promise<void> {
    const message = `${error.message} (version ${this.#version} (official build))\n`;
    const waits = this.#isOn("wait_end_of_query") || this.#isOn("http_wait_end_of_query");
    if (!waits && error.output.length > RESPONSE_BUFFER_BYTES) return this.#failAfter200(error.output, message);
    this.#response.statusCode = error.status;
    this.#response.setHeader("X-ClickHouse-Exception-Code", error.code);
    this.#response.setHeader("Content-Type", "text/plain; charset=UTF-8");
    this.#response.end(await this.#encode(Buffer.from(message)));
  }

  /** The connection ends without the last chunk, so that no client takes the output for whole. */
  async #failAfter200(output: Uint8Array, message: string): Promise<void> {
    const marker = "\r\n__exception__\r\n";
    const block = `${marker}${this.#tag}\r\n${message}${Buffer.byteLength(message)} ${this.#tag}${marker}`;
    const body = await this.#encode(Buffer.concat([output, Buffer.from(block)]));
    this.#response.write(body, () => this.#response.socket?.end());
  }

  async #encode(body: Uint8Array): Promise<Uint8Array> {
    const codec = acceptedCodec(this.#response.req.headers["accept-encoding"]);
    if (!codec || !this.#isOn("enable_http_compression")) return body;
    this.#response.setHeader("Content-Encoding", codec.name);
    return codec.compress(body);
  }

  #isOn(parameter: string): boolean {
    return ["1", "true"].includes(this.#parameters.get(parameter) ?? "");
  }
}
