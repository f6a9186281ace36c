// A devnet that grows and reorgs while it is served.

import "../../tools/devnet/preset.ts";

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { type TestContext, test } from "node:test";
import { SLOTS_PER_EPOCH } from "@lodestar/params";
import { type Devnet, SHORT_HEAD_SLOT, startDevnet } from "../../tools/devnet/devnet.ts";
import { rpcClient } from "../../tools/devnet/json-rpc.ts";
import { refuseEvents, startProxy } from "../../tools/devnet/proxy.ts";
import { expectedTables } from "./support/oracle.ts";
import { hex } from "./support/rows.ts";

interface Header {
  root: string;
  canonical: boolean;
}

async function shortDevnet(t: TestContext): Promise<Devnet> {
  const devnet = await startDevnet({ headSlot: SHORT_HEAD_SLOT });
  t.after(() => devnet.close());
  return devnet;
}

async function getHeader(devnet: Devnet, id: string | number): Promise<Header | undefined> {
  const reply = await fetch(`${devnet.url}/eth/v1/beacon/headers/${id}`);
  return ((await reply.json()) as { data?: Header }).data;
}

/** Subscribes, and gives a function that waits for the next event. */
async function subscribe(url: string, query: string): Promise<() => Promise<Record<string, string>>> {
  const { body, status } = await fetch(`${url}/eth/v1/events?${query}`);
  assert.ok(body && status === 200);
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  return async () => {
    while (!unread.includes("\n\n")) unread += (await reader.read()).value ?? assert.fail("the stream ended");
    const [whole = "", topic, data = ""] = /^event: (\w+)\ndata: (.*)\n\n/.exec(unread) ?? [];
    unread = unread.slice(whole.length);
    return { topic, ...JSON.parse(data) };
  };
}

test("adds proposed and missed slots", async (t) => {
  const devnet = await shortDevnet(t);
  await devnet.addSlot({ missed: true });
  const block = await devnet.addSlot();
  assert.equal(await getHeader(devnet, SHORT_HEAD_SLOT + 1), undefined);
  assert.equal((await getHeader(devnet, SHORT_HEAD_SLOT + 2))?.root, block && hex(block.root));
  const { slots } = await expectedTables(devnet, { startSlot: SHORT_HEAD_SLOT, upTo: "head" });
  assert.deepEqual(
    slots.map((row) => row.status),
    ["proposed", "missed", "proposed"],
  );
});

test("carries on after epochs of missed slots", async (t) => {
  const devnet = await shortDevnet(t);
  for (let slot = 0; slot < 3 * SLOTS_PER_EPOCH; slot++) await devnet.addSlot({ missed: true });
  await devnet.addSlots(3);
  assert.ok(devnet.headSlot > SHORT_HEAD_SLOT + 3 * SLOTS_PER_EPOCH);
});

test("reorgs to longer, equal and shorter branches, and keeps the orphans", async (t) => {
  const devnet = await shortDevnet(t);
  for (const [depth, length] of [
    [1, 3],
    [4, 4],
    [9, 1],
  ] as const) {
    const {
      blocks: { length: oldCount },
      finalizedSlot,
    } = devnet;
    const orphans = await devnet.reorg({ depth, length });
    assert.deepEqual([orphans.length, devnet.blocks.length], [depth, oldCount - depth + length]);
    assert.ok(devnet.finalizedSlot >= finalizedSlot);
    assert.equal((await getHeader(devnet, "head"))?.root, hex(devnet.chain.head.root));
    for (const { slot, root } of orphans) {
      assert.notEqual((await getHeader(devnet, slot))?.root, hex(root));
      assert.equal((await getHeader(devnet, hex(root)))?.canonical, false);
    }
  }
});

test("reorgs 30 deep only while finality is held, and finalizes again afterwards", async (t) => {
  const devnet = await shortDevnet(t);
  await assert.rejects(devnet.reorg({ depth: devnet.blocks.length - 2 }), /would orphan the finalized block/);
  devnet.holdFinality();
  await devnet.addSlots(2 * SLOTS_PER_EPOCH);
  const held = devnet.finalizedSlot;
  await devnet.addSlots(30);
  assert.equal((await devnet.reorg({ depth: 30 })).length, 30);
  assert.equal(devnet.finalizedSlot, held);

  devnet.holdFinality(false);
  await devnet.addSlots(4 * SLOTS_PER_EPOCH);
  assert.ok(devnet.finalizedSlot > held);
});

test("streams events, also through the proxy", async (t) => {
  const devnet = await shortDevnet(t);
  const proxy = await startProxy(devnet.url);
  t.after(() => proxy.close());
  const next = await subscribe(proxy.url, "topics=head,block&topics=chain_reorg");
  const nextFinality = await subscribe(devnet.url, "topics=finalized_checkpoint");

  const oldHead = hex(devnet.chain.head.root);
  await devnet.reorg({ depth: 2, length: 1 });
  const newHead = hex(devnet.chain.head.root);
  const [block, reorg, head] = [await next(), await next(), await next()];
  assert.deepEqual([block.topic, block.block, head.topic, head.block], ["block", newHead, "head", newHead]);
  assert.deepEqual([reorg.depth, reorg.old_head_block, reorg.new_head_block], ["2", oldHead, newHead]);

  await devnet.addSlots(SLOTS_PER_EPOCH);
  assert.equal((await nextFinality()).block, hex(devnet.chain.finalized.root));
});

test("refuses an unknown topic, and the proxy can refuse the whole stream", async (t) => {
  const devnet = await shortDevnet(t);
  const proxy = await startProxy(devnet.url, refuseEvents);
  t.after(() => proxy.close());
  assert.equal((await fetch(`${devnet.url}/eth/v1/events?topics=weather`)).status, 400);
  assert.equal((await fetch(`${proxy.url}/eth/v1/events?topics=head`)).status, 404);
  assert.equal((await fetch(`${proxy.url}/eth/v1/node/version`)).status, 200);
});

test("grows by itself in a process of its own, joined to anvil", async (t) => {
  const main = resolve(import.meta.dirname, "../../tools/devnet/main.ts");
  const flags = ["--joined", "--head-slot", "3", "--slot-ms", "20"];
  const child = spawn(process.execPath, [main, ...flags], { stdio: ["ignore", "pipe", "inherit"] });
  // SIGKILL would leave its anvil running.
  t.after(() => child.kill("SIGTERM"));
  const { value: line } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  assert.ok(line, "the devnet ended before it was ready");
  const { url, rpc } = JSON.parse(line);

  const next = await subscribe(url, "topics=head");
  while ((await rpcClient(rpc)("eth_blockNumber")) === "0x0") assert.equal((await next()).topic, "head");
  child.kill("SIGTERM");
  assert.deepEqual(await once(child, "exit"), [0, null]);
});
