// Clients that follow a table, by polling or by a stream, while the chain and the store change under them.

import assert from "node:assert/strict";
import { once } from "node:events";
import { renameSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { after, test } from "node:test";
import { type Api, type Json, serveStore } from "./support/api/client.ts";
import { send } from "./support/api/server.ts";
import { Poller, Subscriber } from "./support/api/stream.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import type { Range } from "./support/commands.ts";
import { rpcArguments, syncRpc, withinBlocks } from "./support/execution/commands.ts";
import { startAnvilChain } from "./support/follow-chains.ts";
import { follow } from "./support/follow-process.ts";
import { eventually } from "./support/follow-waiting.ts";

const [PAGES, STREAM] = ["/v1/tables/execution/logs", "/v1/stream/execution/logs"];
const NOBODY = `0x${"ab".repeat(20)}`;
const MOST_STREAMS = 64;

const chain = await startAnvilChain({ head: 30 });
after(() => chain.close());

const idle = await serveStore(await syncRpc(chain, withinBlocks([0, 8])));
const quiet = await new Subscriber(STREAM).connect(idle);

const identity = ({ block_number, log_index, data, topic1 }: Json) => [block_number, log_index, data, topic1];
const logsIn = async (...ranges: Range[]) =>
  (await Promise.all(ranges.map(chain.expected))).flatMap(({ logs }) => logs.map(identity));
const headEnd = async () => (await chain.head()).position + 1;

function untilHas(client: Subscriber | Poller, expected: Json[], api: Api): Promise<void> {
  return eventually(async () => {
    if (client instanceof Poller) await client.poll(api);
    assert.deepEqual(client.rows.map(identity), expected);
  });
}

async function untilAtHead(api: Api): Promise<void> {
  const { hash } = await chain.head();
  await eventually(async () => assert.equal((await api.get("/v1/execution/blocks/latest")).data.block_hash, hash));
}

/** A follower from block 10, and a server of its own on the same store. */
async function followed() {
  const store = await syncRpc(chain, withinBlocks([10, 12]));
  follow(chain, { store, "start-block": 10 });
  const api = await serveStore(store);
  await untilAtHead(api);
  return { store, api };
}

test("at the head, clients get each new row once, and drop the orphans of each reorg", async () => {
  const { api } = await followed();
  const joined = await headEnd();
  const [poller, emptyHanded] = [new Poller(PAGES, { limit: 7 }), new Poller(PAGES, { address: NOBODY })];
  const whole = await new Subscriber(STREAM, { start: 0, limit: 7 }).connect(api);
  const late = await new Subscriber(STREAM).connect(api);
  const final = await new Subscriber(STREAM, { start: 0, finalized: "true" }).connect(api);
  const settle = async (lateStart: number) => {
    await untilAtHead(api);
    const end = await headEnd();
    for (const client of [poller, whole]) await untilHas(client, await logsIn([10, end]), api);
    await untilHas(late, await logsIn([lateStart, end]), api);
    await emptyHanded.poll(api);
  };

  await settle(joined);
  const { data, next_cursor } = await poller.poll(api);
  assert.deepEqual([data, next_cursor], [[], null]);
  await chain.grow(2);
  await settle(joined);
  for (const { rollbacks } of [poller, emptyHanded, whole, late]) assert.deepEqual(rollbacks, []);

  // The second goes below the first, and below where the late client joined.
  await chain.reorg({ depth: 1, length: 2 });
  await settle(joined);
  await chain.reorg({ depth: 5, length: 6 });
  await settle(joined - 2);
  for (const { rollbacks } of [poller, emptyHanded, whole, late])
    assert.deepEqual([rollbacks[0], Math.min(...rollbacks)], [joined + 1, joined - 2]);

  const finalized = await logsIn([10, (await chain.finalized()) + 1]);
  await untilHas(final, finalized, api);
  await untilHas(new Poller(PAGES, { finalized: "true" }), finalized, api);
  assert.deepEqual(final.rollbacks, []);
});

test("a stream resumes on a new server, after a reorg that it was away for", async () => {
  const { store, api } = await followed();
  const end = await headEnd();
  const [stream, emptyHanded] = [new Subscriber(STREAM, { start: 10 }), new Subscriber(STREAM)];
  await Promise.all([stream.connect(api), emptyHanded.connect(api)]);
  await untilHas(stream, await logsIn([10, end]), api);
  assert.equal((await api.server.stop()).code, 0);

  await chain.reorg({ depth: 2, length: 4 });
  const restarted = await serveStore(store);
  await untilAtHead(restarted);
  await Promise.all([stream.connect(restarted), emptyHanded.connect(restarted)]);
  await untilHas(stream, await logsIn([10, end + 2]), restarted);
  await untilHas(emptyHanded, await logsIn([end - 2, end + 2]), restarted);
  assert.deepEqual([stream.rollbacks, emptyHanded.rollbacks], [[end - 2], [end - 2]]);
});

test("a gap that is filled, or a range that is replaced, sends back the clients that have passed it", async () => {
  const store = await syncRpc(chain, withinBlocks([0, 3]));
  await syncRpc(chain, { store, ...withinBlocks([6, 12]) });
  const api = await serveStore(store);
  const [poller, above] = [new Poller(PAGES, { end: 1000 }), new Poller(PAGES, { start: 6 })];
  const stream = await new Subscriber(STREAM, { start: 0 }).connect(api);
  for (const client of [poller, stream]) await untilHas(client, await logsIn([0, 3], [6, 12]), api);
  await above.poll(api);
  assert.deepEqual(stream.events.at(-1)?.data.gaps, [{ start: 3, end: 6 }]);
  const midway = await api.get(PAGES, { limit: stream.rows.length - 1 });

  await syncRpc(chain, { store, ...withinBlocks([3, 14]) });
  for (const client of [poller, stream]) await untilHas(client, await logsIn([0, 14]), api);
  await untilHas(above, await logsIn([6, 14]), api);
  assert.deepEqual(above.rollbacks, []);
  // A walk by next_cursor goes on, and learns of the gap when it resumes.
  const last = await api.get(PAGES, { cursor: midway.next_cursor });
  assert.equal((await api.refusal(`${PAGES}?cursor=${last.resume_cursor}`, 409, "reorged")).start, 3);

  await runSuccessfully(["maintain", "fix", ...rpcArguments(chain, { store, force: true, ...withinBlocks([0, 2]) })]);
  await eventually(() => assert.equal(stream.rollbacks.length, 2));
  for (const client of [poller, stream]) {
    await untilHas(client, await logsIn([0, 14]), api);
    assert.deepEqual(client.rollbacks, [3, 0]);
  }

  // The other store has a shorter log of changes, as one from a backup would.
  await untilHas(poller, await logsIn([0, 8]), idle);
});

test("a stream says that the store cannot be read, and goes on when it can", async () => {
  const store = await syncRpc(chain, withinBlocks([0, 3]));
  const api = await serveStore(store);
  const stream = await new Subscriber(STREAM).connect(api);
  const file = `${store}/execution/checkpoints/base.parquet`;
  renameSync(file, `${store}/kept`);
  writeFileSync(file, "this is no Parquet");
  await eventually(() => assert.equal(stream.events.at(-1)?.data.error?.code, "store_unavailable"));
  renameSync(`${store}/kept`, file);
  await syncRpc(chain, { store, ...withinBlocks([3, 6]) });
  await untilHas(stream, await logsIn([3, 6]), api);
});

test("a stream that cannot begin is refused like any request", async () => {
  await idle.refusal("/v1/stream/execution/nothing", 404, "no_such_table");
  await idle.refusal("/v1/stream/execution/checkpoints", 400, "bad_request");
  await idle.refusal(`${STREAM}?order=desc`, 400, "bad_request");
  await idle.refusal(STREAM, 400, "bad_request", { headers: { "last-event-id": "7" } });
  await idle.refusal(`${STREAM}?address=${NOBODY}`, 400, "bad_request", {
    headers: { "last-event-id": String(quiet.lastId) },
  });
});

test("streams are bounded, leave the API and the probes their share, and do not hold up a shutdown", async () => {
  const api = await serveStore(await syncRpc(chain, withinBlocks([0, 8])));
  const streams = Array.from({ length: MOST_STREAMS - 1 }, () => new Subscriber(STREAM));
  await Promise.all(streams.map((stream) => stream.connect(api)));
  const deaf = connect(Number(new URL(api.server.url).port), "127.0.0.1").on("error", () => {});
  deaf.write("GET /v1/stream/execution/raw_blocks?start=0 HTTP/1.1\r\nHost: localhost\r\n\r\n");
  await once(deaf, "readable");

  await api.refusal(STREAM, 503, "too_many_streams");
  assert.equal((await send(api.server, "/health")).status, 200);
  await untilHas(new Poller(PAGES), await logsIn([0, 8]), api);
  streams[0].close();
  await eventually(() => new Subscriber(STREAM).connect(api));
  assert.equal((await api.server.stop()).code, 0);
  deaf.destroy();
});

test("a stream with nothing to send is kept alive", async () => {
  await eventually(() => assert.ok(quiet.keepAlives > 0));
  assert.deepEqual(quiet.events, [{ event: "progress", data: { end: 8 } }]);
});
