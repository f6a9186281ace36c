// Reads an HTTP request as a query, the way a server does.

import type { IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";
import { PASSWORD, USER } from "../database.ts";
import { decode } from "./compression.ts";
import type { Query } from "./engine.ts";
import { ClickHouseError } from "./errors.ts";
import { Statement } from "./statement.ts";

/** Every other parameter is a setting, or with `param_` the value of a placeholder. */
const INTERFACE_PARAMETERS = new Set([
  "query",
  "query_id",
  "quota_key",
  "database",
  "default_format",
  "user",
  "password",
  "buffer_size",
  "wait_end_of_query",
  // clickhouse-connect sends these. It sees that Native stays at its first revision, and needs no session's state.
  "client_protocol_version",
  "session_id",
]);

function header(request: IncomingMessage, name: string): string | undefined {
  return request.headers[name]?.toString();
}

function credentials(request: IncomingMessage, parameters: URLSearchParams): [user: string, password: string] {
  const user = header(request, "x-clickhouse-user");
  if (user) return [user, header(request, "x-clickhouse-key") ?? ""];
  const basic = /^Basic (.+)/i.exec(header(request, "authorization") ?? "")?.[1];
  if (!basic) return [parameters.get("user") ?? "default", parameters.get("password") ?? ""];
  const [name = "", ...password] = Buffer.from(basic, "base64").toString().split(":");
  return [name, password.join(":")];
}

function authenticate(user: string, password: string): void {
  if (user === USER && password === PASSWORD) return;
  throw ClickHouseError.named(
    "AUTHENTICATION_FAILED",
    `${user}: Authentication failed: password is incorrect, or there is no user with such name`,
  );
}

/** The whole body comes first, so nothing runs of a request that was cut short. */
async function readBody(request: IncomingMessage): Promise<Buffer> {
  const body = await buffer(request).catch(() => {
    throw ClickHouseError.named("CANNOT_READ_ALL_DATA", "Unexpected end of the request");
  });
  return decode(body, header(request, "content-encoding"));
}

export async function readQuery(request: IncomingMessage, parameters: URLSearchParams): Promise<Query> {
  authenticate(...credentials(request, parameters));
  const beginning = parameters.get("query");
  const text = Buffer.concat([Buffer.from(beginning ? `${beginning}\n` : ""), await readBody(request)]);
  const settings = new Map([...parameters].filter(([name]) => !INTERFACE_PARAMETERS.has(name)));
  if (request.method !== "POST" && settings.get("readonly") !== "1") settings.set("readonly", "2");
  return {
    statement: new Statement(text),
    database: header(request, "x-clickhouse-database") ?? parameters.get("database") ?? undefined,
    defaultFormat: header(request, "x-clickhouse-format") ?? parameters.get("default_format") ?? "TabSeparated",
    settings,
  };
}
