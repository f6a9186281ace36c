// Bad requests, and who may ask.

import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { SHORT_HEAD_SLOT } from "../../tools/devnet/devnet.ts";
import { serveStore, startApi } from "./support/api/client.ts";
import { send } from "./support/api/server.ts";
import { runChainkeep } from "./support/chainkeep.ts";
import { assertRefused, BAD_USAGE, sync } from "./support/commands.ts";
import { syncRpc } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { serveExecution } from "./support/execution/node.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { keepDevnet } from "./support/staking/nodes.ts";
import { fingerprint } from "./support/store-files.ts";

const ADDRESS = `0x${"ab".repeat(20)}`;
const TOKEN = "a-token-for-this-test";

/** As they are in a URL. */
const BAD_VALUES = [
  ...["'", '"', "\\", "1' OR '1'='1", "1; DROP TABLE blocks; --", "1 UNION SELECT 1", "{}", "{0:>999999999}", "%s%n"],
  ...["..", "..\\..", "*", "-1", "1.5", "1e3", "0xg", "18446744073709551616", "1\r\nX-Added: 1", "<script>", "１"],
  `${ADDRESS.slice(0, -1)}'`,
]
  .map(encodeURIComponent)
  .concat("%00", "1%00", "%ff%fe", "%c0%80", "%ed%a0%80", "%", `${ADDRESS.slice(0, -1)}%00`);

const devnet = await keepDevnet({ headSlot: SHORT_HEAD_SLOT });
const store = await sync(devnet);
const api = await serveStore(store);

test("a store that gains a layer is served without a restart, and until then says that it has none", async () => {
  assert.equal((await api.get("/v1/status")).data.execution, null);
  for (const path of ["execution/blocks/0", "execution/logs", "tables/execution/blocks", "changes?layer=execution"])
    assert.match((await api.refusal(`/v1/${path}`, 404, "not_indexed")).message, /no execution layer/);
  const chain = await makeChain(CHAIN_IDS.unknown, [0, 3]);
  await syncRpc(await serveExecution(chain), { store });
  assert.equal((await api.get("/v1/execution/blocks/latest")).data.block_hash, chain.blocks[2].block.hash);
});

test("a bad value in any parameter of any route is refused by name, and the store is untouched", async () => {
  const good = { id: "1", hash: `0x${"ab".repeat(32)}`, address: ADDRESS, schema: "consensus", table: "blocks" };
  const before = fingerprint(store);
  for (const [route, { get }] of Object.entries(api.contract.document.paths)) {
    for (const { name, in: place } of get.parameters) {
      const refusals = BAD_VALUES.map(async (value) => {
        const values: Record<string, string> = { ...good, ...(place === "path" && { [name]: value }) };
        const path = route.replaceAll(/\{(\w+)\}/g, (_, part) => values[part]);
        if (name === "schema" || name === "table") return api.refusal(path, 404, "no_such_table");
        const { message } = await api.refusal(place === "path" ? path : `${path}?${name}=${value}`, 400, "bad_request");
        assert.ok(message.startsWith(name), `${route}, ${name}=${value}: ${message}`);
      });
      await Promise.all(refusals);
    }
  }
  assert.deepEqual(fingerprint(store), before);
});

test("a path leads to no file of the store", async () => {
  for (const path of ["/views.sql", "/../views.sql", "/%2e%2e/views.sql", "/consensus/blocks/base.parquet", "/v1"])
    await api.refusal(path, 404, "no_such_route");
  for (const table of ["..%2fconsensus%2fblocks", "blocks/base.parquet", "../../views.sql"])
    await api.refusal(`/v1/tables/consensus/${table}`, 404, "no_such_route");
  await api.refusal("/v1/tables/execution/attestations", 404, "no_such_table");
});

for (const [target, reason] of Object.entries({
  "/v1/execution/logs?adress=1": /no parameter 'adress'.* address, topic0/,
  "/v1/status?limit=1": /no parameter 'limit'.*\w$/,
  "/v1/execution/logs?limit=1&limit=2": /limit is given twice/,
  "/v1/execution/logs?limit=0": /from 1 to 10000/,
  "/v1/execution/logs?limit=10001": /from 1 to 10000/,
  "/v1/execution/logs?address=": /^address/,
  "/v1/execution/logs?start=2&end=2": /exclusive/,
  "/v1/tables/consensus/specs?start=1": /specs has no range/,
  "/v1/consensus/slots/0x": /^id/,
  [`/v1/consensus/slots/${2 ** 53}`]: /below 2\^53/,
  [`/v1/consensus/slots/${ADDRESS}`]: /64 hex digits/,
})) {
  test(`${target} is a bad request`, async () => {
    assert.match((await api.refusal(target, 400, "bad_request")).message, reason);
  });
}

test("a cursor serves only its own list and order, and a damaged one is refused", async () => {
  const path = "/v1/tables/consensus/attestations";
  const cursor: string = (await api.get(path, { limit: 2 })).next_cursor;
  await api.refusal(`${path}?order=desc&cursor=${cursor}`, 400, "bad_request");
  await api.refusal(`/v1/tables/consensus/deposits?cursor=${cursor}`, 400, "bad_request");
  await api.refusal(`${path}?cursor=${cursor.slice(0, -1)}`, 400, "bad_request");
  const parts = Buffer.from(cursor, "hex").toString().split("\n");
  for (const index of parts.keys()) {
    for (const bad of ["", "1' OR '1'='1", "..", "-1", "1\0", "\xff", "1\n1", "18446744073709551615"]) {
      const madeUp = Buffer.from(parts.with(index, bad).join("\n"), "latin1").toString("hex");
      await api.refusal(`${path}?cursor=${madeUp}`, 400, "bad_request");
    }
  }
});

test("a URL, a header and a list of values have their stated limits", async () => {
  const padded = (length: number) => `/v1/consensus/slots/${"1".padStart(length, "0")}`;
  assert.notEqual((await api.ask(padded(8100))).status, 414);
  assert.match((await api.refusal(padded(8200), 414, "too_large")).message, /8192/);
  const headers = { cookie: "a".repeat(8200) };
  assert.match((await api.refusal("/v1/status", 400, "bad_request", { headers })).message, /one over 8192 bytes/);
  const addresses = (count: number) => `/v1/execution/logs?address=${Array(count).fill(ADDRESS)}`;
  await api.get(addresses(64));
  assert.match((await api.refusal(addresses(65), 400, "bad_request")).message, /from 1 to 64/);
});

test("only GET and HEAD are served, with no body", async () => {
  const path = "/v1/consensus/slots/1";
  for (const method of ["POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE"]) {
    const { status, headers, body } = await api.ask(path, { method });
    assert.deepEqual([status, headers.allow, body.error.code], [405, "GET, HEAD", "method_not_allowed"], method);
  }
  await api.refusal(path, 413, "too_large", { headers: { "content-length": "2" }, body: "{}" });
  const [head, get] = [await send(api.server, path, { method: "HEAD" }), await api.ask(path)];
  assert.deepEqual([head.status, Number(head.headers["content-length"])], [200, get.bytes.length]);
});

test("a reply has a Date", async () => {
  const { date = "" } = (await api.ask("/v1/status")).headers;
  assert.equal(new Date(date).toUTCString(), date);
});

test("a request of HTTP/1.1 must have one Host", async () => {
  for (const hosts of ["", "Host: localhost\r\nHost: example.test\r\n"]) {
    const socket = connect(Number(new URL(api.server.url).port), "127.0.0.1");
    socket.write(`GET /v1/status HTTP/1.1\r\n${hosts}Connection: close\r\n\r\n`);
    assert.match(await text(socket), /^HTTP\/1.1 400 .*one Host/s);
  }
});

test("a Range is neither offered nor heeded", async () => {
  const path = "/v1/consensus/slots/1";
  assert.equal((await send(api.server, path, { method: "HEAD" })).headers["accept-ranges"], "none");
  for (const range of ["bytes=0-9", "bytes=999999999-", "items=0-9"])
    assert.deepEqual((await api.ask(path, { headers: { range } })).body, await api.get(path), range);
});

test("the weights of Accept choose between JSON and Arrow", async () => {
  const [json, arrow] = ["application/json", "application/vnd.apache.arrow.stream"];
  for (const [accept, type] of [
    [`${arrow};q=0, ${json}`, json],
    [`${json};q=0.5, ${arrow.toUpperCase()}`, arrow],
  ]) {
    const { headers } = await send(api.server, "/v1/tables/consensus/blocks", { headers: { accept } });
    assert.equal(headers["content-type"], type, accept);
  }
});

test("a burst of connections is answered without waiting for any of them to close", async () => {
  // Only a new server has few threads, and whether they keep up with the burst is a race.
  for (let attempt = 0; attempt < 4; attempt++) {
    const { port } = new URL((await serveStore(store)).server.url);
    const sockets = Array.from({ length: 64 }, () => connect(Number(port), "127.0.0.1"));
    for (const socket of sockets) socket.write("GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n");
    const answered = Promise.all(sockets.map((socket) => once(socket, "data"))).then(() => "all were answered");
    const idled = sockets.map((socket) => once(socket, "end").then(() => "one idled out"));
    const first = await Promise.race([answered, ...idled]);
    for (const socket of sockets) socket.destroy();
    assert.equal(first, "all were answered");
  }
});

test("a client that sends its headers a byte at a time loses its connection", async () => {
  const socket = connect(Number(new URL(api.server.url).port), "127.0.0.1").on("error", () => {});
  socket.write("GET /health HTTP/1.1\r\nHost: localhost\r\nX-Slow: ");
  const dripping = setInterval(() => socket.write("a"), 500);
  const reply = Promise.withResolvers<string>();
  let received = "";
  socket.on("data", (bytes) => {
    received += bytes;
  });
  socket.on("close", () => reply.resolve(received));
  assert.match(await reply.promise.finally(() => clearInterval(dripping)), /^HTTP\/1.1 400 /);
});

test("without a token, only a request that names loopback is served", async () => {
  const naming = (host: string) => ({ headers: { host } });
  for (const host of ["localhost", "LOCALHOST:1", "127.0.0.1:1", "[::1]:1"])
    assert.equal((await api.ask("/v1/status", naming(host))).status, 200, host);
  for (const host of ["example.test", "localhost.example.test", "127.0.0.1.example.test:1"])
    for (const path of ["/v1/status", "/"]) await api.refusal(path, 403, "forbidden_host", naming(host));
  const open = await serveStore(store, "--public");
  assert.equal((await open.ask("/v1/status", naming("example.test"))).status, 200);
});

for (const [source, flags, env] of [
  ["--token", ["--token", TOKEN], {}],
  ["API_TOKEN", [], { API_TOKEN: TOKEN }],
] as const) {
  test(`with ${source}, all but the page and the probes need the token, which is never logged`, async () => {
    const guarded = await startApi(["serve", "--store", store, "--log-level", "debug", ...flags], { env });
    for (const path of [...Object.keys(api.contract.document.paths), "/v1/openapi.json", "/metrics"])
      await guarded.refusal(path, 401, "unauthorized");
    for (const authorization of [
      "Bearer",
      `Bearer ${TOKEN}x`,
      `Bearer ${TOKEN.slice(0, -1)}`,
      `Basic ${TOKEN}`,
      TOKEN,
    ]) {
      const { status, headers } = await guarded.ask("/v1/status", { headers: { authorization } });
      assert.deepEqual([status, headers["www-authenticate"]], [401, "Bearer"], authorization);
    }
    const headers = { authorization: `Bearer ${TOKEN}`, host: "example.test" };
    assert.equal((await guarded.ask("/v1/consensus/slots/1", { headers })).body.data.slot, 1);
    for (const path of ["/", "/health", "/ready"]) assert.equal((await send(guarded.server, path)).status, 200, path);
    assert.ok(!(await guarded.server.stop()).stderr.includes(TOKEN));
  });
}

test("an address that others could reach is refused without a token or --public", async () => {
  // Reserved for documentation, so that a broken refusal would find nothing to bind.
  const listen = ["--listen", "203.0.113.77:0"];
  assertRefused(await runChainkeep(["serve", "--store", store, ...listen]), /--token.*--public/, BAD_USAGE);
  const fresh = scratchDirectory();
  const syncing = await runChainkeep(["sync", "--serve", "--beacon", devnet.url, "--store", fresh, ...listen]);
  assertRefused(syncing, /--token.*--public/, BAD_USAGE);
  assert.deepEqual(fingerprint(fresh), {});
});

test("a port that is taken, or a store that is not there, ends serve with a message", async () => {
  const taken = new URL(api.server.url).host;
  assertRefused(await runChainkeep(["serve", "--store", store, "--listen", taken]), /cannot listen on 127/);
  assertRefused(await runChainkeep(["serve", "--store", scratchDirectory(), "--listen", "127.0.0.1:0"]), /store/);
});
