// Which web pages may use the API.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { after, test } from "node:test";
import { serveStore, startApi } from "./support/api/client.ts";
import { send } from "./support/api/server.ts";
import { IN_BROWSER, newPage } from "./support/browser.ts";
import { runChainkeep } from "./support/chainkeep.ts";
import { assertRefused, BAD_USAGE } from "./support/commands.ts";
import { syncChain } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";

const [BLOCKS, STREAM] = ["/v1/tables/execution/blocks", "/v1/stream/execution/blocks?start=0"];
const TOKEN = "a-token-for-this-test";

const site = createServer((_, reply) => reply.end("an app")).listen(0, "127.0.0.1");
await once(site, "listening");
after(() => site.close().closeAllConnections());
const origin = `http://127.0.0.1:${(site.address() as AddressInfo).port}`;

const chain = await makeChain(CHAIN_IDS.unknown, [0, 3]);
const store = await syncChain(chain);
const [closed, open] = await Promise.all([
  serveStore(store),
  serveStore(store, "--cors", "HTTPS://App.Example.test:443/", "--cors", origin),
]);
const guarded = await startApi(["serve", "--store", store, "--token", TOKEN], { env: { API_CORS: "*" } });

test("only the given origins are allowed, in errors and preflights too, and by default none", async () => {
  for (const [{ server }, from, allowed] of [
    [closed, origin, undefined],
    [open, origin, origin],
    [open, "https://app.example.test", "https://app.example.test"],
    [open, "http://app.example.test", undefined],
    [open, "https://app.example.test.other.test", undefined],
    [open, "null", undefined],
    [guarded, origin, "*"],
  ] as const) {
    for (const path of [BLOCKS, `${BLOCKS}?limit=0`]) {
      const { headers } = await send(server, path, { headers: { origin: from } });
      assert.equal(headers["access-control-allow-origin"], allowed, `${from}: ${path}`);
      assert.equal(headers.vary, server === closed.server ? undefined : "Origin");
    }
    const headers = { origin: from, "access-control-request-method": "GET" };
    assert.equal((await send(server, BLOCKS, { method: "OPTIONS", headers })).status, allowed ? 204 : 405, from);
  }
});

test("what is no origin is refused, and so is any origin at all without a token or --public", async () => {
  const serve = (value: string) =>
    runChainkeep(["serve", "--store", store, "--listen", "127.0.0.1:0", "--cors", value]);
  for (const value of ["localhost:3000", "null", "http://a.test/app", "http://*.a.test", "http://a.test:99999"])
    assertRefused(await serve(value), /--cors.*an origin is/, BAD_USAGE);
  assertRefused(await serve("*"), /--token.*--public/, BAD_USAGE);
});

test("a stream takes the token in its header alone", async () => {
  for (const query of ["", `&token=${TOKEN}`, `&access_token=${TOKEN}`])
    await guarded.refusal(STREAM + query, 401, "unauthorized");
});

test("a page of an allowed origin reads a stream and a page's headers, with a token too", IN_BROWSER, async () => {
  const page = await newPage();
  await page.goto(origin);
  const streamed = await page.evaluate(`new Promise((resolve, reject) => {
    const stream = new EventSource("${open.server.url}${STREAM}");
    stream.addEventListener("rows", ({ data }) => resolve(JSON.parse(data).data.map((row) => row.block_hash)));
    stream.onerror = reject;
  })`);
  assert.deepEqual(
    streamed,
    chain.blocks.map(({ block }) => block.hash),
  );

  const headerOf = ([url, headers]: readonly [string, Record<string, string>]) =>
    fetch(url, { headers }).then(
      (reply) => reply.headers.get("x-resume-cursor") ?? reply.headers.get("content-type"),
      () => "blocked",
    );
  const cursor = (await open.get(BLOCKS)).resume_cursor;
  const authorization = `Bearer ${TOKEN}`;
  for (const [url, headers, expected] of [
    [`${guarded.server.url}${BLOCKS}?format=csv`, { authorization }, cursor],
    [guarded.server.url + STREAM, { authorization, "last-event-id": cursor }, "text/event-stream"],
    [closed.server.url + BLOCKS, {}, "blocked"],
  ] as const)
    assert.equal(await page.evaluate(headerOf, [url, headers] as const), expected, url);
});
