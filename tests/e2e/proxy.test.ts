// A fault that the proxy fails to inject would let the tests of misbehaving nodes pass for nothing.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { after, type TestContext, test } from "node:test";
import { cutShort, DROP, HANG, jsonReply, type Rule, type RunningProxy, startProxy } from "../../tools/devnet/proxy.ts";

const echo = createServer(async (request, response) => {
  response.end(`${request.method} ${request.url} ${request.headers.accept} ${await text(request)}`.trim());
});
await once(echo.listen(0, "127.0.0.1"), "listening");
after(() => echo.close());
const echoUrl = `http://127.0.0.1:${(echo.address() as AddressInfo).port}`;

async function proxyFor(t: TestContext, rule?: Rule): Promise<RunningProxy> {
  const proxy = await startProxy(echoUrl, rule);
  t.after(() => proxy.close());
  return proxy;
}

test("forwards and records a request", async (t) => {
  const proxy = await proxyFor(t);
  const reply = await fetch(`${proxy.url}/a?b=1`, { method: "POST", headers: { accept: "text/a" }, body: "hello" });
  assert.equal(await reply.text(), "POST /a?b=1 text/a hello");
  const recorded = proxy.requests.map(({ method, path, body }) => `${method} ${path} ${body}`);
  assert.deepEqual(recorded, ["POST /a?b=1 hello"]);
  assert.equal(proxy.connections, 1);
});

test("forwards to another path with other headers", async (t) => {
  const proxy = await proxyFor(t, (_, forward) => forward("/other", { accept: "text/b" }));
  assert.equal(await (await fetch(proxy.url)).text(), "GET /other text/b");
});

test("replies in the node's place", async (t) => {
  const proxy = await proxyFor(t, () => jsonReply(429, { code: 429 }, { "retry-after": "1" }));
  const reply = await fetch(proxy.url);
  assert.deepEqual([reply.status, reply.headers.get("retry-after"), await reply.json()], [429, "1", { code: 429 }]);
});

test("cuts a reply short", async (t) => {
  const proxy = await proxyFor(t, async (_, forward) => cutShort(await forward()));
  const reply = await fetch(proxy.url);
  assert.equal(reply.status, 200);
  await assert.rejects(reply.text(), /terminated/);
});

test("drops a connection", async (t) => {
  const proxy = await proxyFor(t, () => DROP);
  await assert.rejects(fetch(proxy.url), /fetch failed/);
});

test("hangs", async (t) => {
  const proxy = await proxyFor(t, () => HANG);
  await assert.rejects(fetch(proxy.url, { signal: AbortSignal.timeout(200) }), { name: "TimeoutError" });
});

test("reports a rule that throws when it is closed", async () => {
  const proxy = await startProxy(echoUrl, () => assert.fail("a mistake in a test"));
  await assert.rejects(fetch(proxy.url), /fetch failed/);
  await assert.rejects(proxy.close(), /the proxy's rule failed/);
});
