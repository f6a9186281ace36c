// Servers that ask for a password in clear, are too old, or are a full pooler. A stand-in speaks the start of
// PostgreSQL's protocol. It is on loopback, and `hostaddr` lets a URL call it by a name that is not.

import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { HOST } from "../../tools/databases/database.ts";
import { runChainkeep } from "./support/chainkeep.ts";
import { afterTest } from "./support/cleanup.ts";
import { assertFailed, assertRefused } from "./support/commands.ts";
import { scratchDirectory } from "./support/scratch.ts";

const PASSWORD = "not-for-strangers";
/** The length of a request for TLS or GSS encryption. */
const ENCRYPTION_REQUEST_BYTES = 8;

function message(type: string, body: string): Buffer {
  const bytes = Buffer.from(`${type}....${body}`, "latin1");
  bytes.writeInt32BE(4 + body.length, 1);
  return bytes;
}

const ASK_IN_CLEAR = message("R", "\0\0\0\x03");
const fatal = (state: string, words: string) => message("E", `SFATAL\0C${state}\0M${words}\0\0`);
const welcome = (version: string) =>
  Buffer.concat([message("R", "\0\0\0\0"), message("S", `server_version\0${version}\0`), message("Z", "I")]);

/** Answers each start-up message with `greet`'s, and whatever follows with a refusal. */
async function standIn(greet: () => Buffer): Promise<{ port: number; heard(): string }> {
  let heard = "";
  const server = createServer((client: Socket) => {
    let greeted = false;
    client.on("error", () => client.destroy());
    client.on("data", (bytes) => {
      heard += bytes.toString("latin1");
      if (greeted) return void client.end(fatal("28P01", "go away"));
      greeted = bytes.length !== ENCRYPTION_REQUEST_BYTES;
      client.write(greeted ? greet() : "N");
    });
  });
  await once(server.listen(0, HOST), "listening");
  afterTest(() => server.close());
  return { port: (server.address() as AddressInfo).port, heard: () => heard };
}

function serviceFile(settings: string): Record<string, string> {
  const PGSERVICEFILE = join(scratchDirectory(), "pg_service.conf");
  writeFileSync(PGSERVICEFILE, `[chain]\nhost=db.example\nhostaddr=${HOST}\n${settings}\n`);
  return { PGSERVICEFILE };
}

const REMOTE = `host=db.example&hostaddr=${HOST}`;

async function connectTo(server: { port: number }, query: string, env: Record<string, string> = {}) {
  const store = `postgres://user:${PASSWORD}@/chain?port=${server.port}&${query}`;
  return runChainkeep(["status", "--store", store], { env });
}

const UNVERIFIED: [string, string, Record<string, string>?][] = [
  ["the URL", REMOTE],
  ["the environment", "application_name=x", { PGHOST: "db.example", PGHOSTADDR: HOST }],
  ["a service file", "service=chain", serviceFile("")],
];
for (const [source, query, env] of UNVERIFIED) {
  test(`a server beyond loopback that ${source} names is not given the password in clear`, async () => {
    const server = await standIn(() => ASK_IN_CLEAR);
    const result = await connectTo(server, query, env);
    assert.ok(!server.heard().includes(PASSWORD), "the server has the password");
    assertRefused(result, /asks for the password in clear.*sslmode=verify-full.*require_auth=password/);
  });
}

const ALLOWED: [string, string, Record<string, string>?][] = [
  ["on loopback", `host=${HOST}`],
  ["with sslmode in the URL", `${REMOTE}&sslmode=prefer`],
  ["with require_auth in the URL", `${REMOTE}&require_auth=password`],
  ["with PGSSLMODE", REMOTE, { PGSSLMODE: "prefer" }],
  ["with PGREQUIREAUTH", REMOTE, { PGREQUIREAUTH: "password" }],
  ["with sslmode in a service file", "service=chain", serviceFile("sslmode=disable")],
];
for (const [circumstance, query, env] of ALLOWED) {
  test(`${circumstance}, a server may have the password in clear`, async () => {
    const server = await standIn(() => ASK_IN_CLEAR);
    assertRefused(await connectTo(server, query, env), /refuses us: go away/);
    assert.ok(server.heard().includes(PASSWORD));
  });
}

test("a stricter require_auth of a service file still holds", async () => {
  const server = await standIn(() => welcome("17.2"));
  const result = await connectTo(server, "service=chain", serviceFile("require_auth=scram-sha-256"));
  assertRefused(result, /requirement "scram-sha-256" failed/);
});

test("a server before 13 is refused by its version", async () => {
  const result = await connectTo(await standIn(() => welcome("12.22")), `host=${HOST}`);
  assertRefused(result, /is PostgreSQL 12\.22, and chainkeep needs 13 or later/);
});

test("a pooler that is full is tried again", async () => {
  // One try is two connections, and a ping between them.
  let refusals = 3;
  const full = fatal("08P01", "no more connections allowed (max_client_conn)");
  const server = await standIn(() => (refusals-- > 0 ? full : fatal("3D000", "no such database: chain")));
  assertFailed(await connectTo(server, `host=${HOST}`), /refuses us: no such database/);
});
