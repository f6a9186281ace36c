// `status` and a server in a process of its own tell the truth about a store and its writer.

import "../../tools/devnet/preset.ts";

import assert from "node:assert/strict";
import { basename, dirname } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { DROP, HANG, jsonReply, type ProxyRequest } from "../../tools/devnet/proxy.ts";
import { timetable } from "../../tools/devnet/timetable.ts";
import { type Api, type Json, serveStore, startApi } from "./support/api/client.ts";
import { send } from "./support/api/server.ts";
import { Poller, Subscriber } from "./support/api/stream.ts";
import { BOOKS } from "./support/books/checks.ts";
import { SECONDS_PER_SLOT } from "./support/books/long-chain.ts";
import { startChainkeep } from "./support/chainkeep.ts";
import { afterTest } from "./support/cleanup.ts";
import { FAILURE, type Flags, type Range, slotsIn, sync } from "./support/commands.ts";
import { syncing } from "./support/endpoints/faults.ts";
import { rpcArguments, syncRpc, trySyncRpc, withinBlocks } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { serveExecution } from "./support/execution/node.ts";
import { beaconChainOf } from "./support/follow-chains.ts";
import { HONEST } from "./support/follow-gateway.ts";
import { EXECUTION } from "./support/follow-layers.ts";
import { follow } from "./support/follow-process.ts";
import { eventually } from "./support/follow-waiting.ts";
import { Metrics, probe } from "./support/operating/metrics.ts";
import { cutInHalf } from "./support/repair/damage.ts";
import { runOn, runPrinted, succeedOn } from "./support/repair/findings.ts";
import { when } from "./support/rules.ts";
import { proxyTo } from "./support/servers.ts";
import { keepDevnet } from "./support/staking/nodes.ts";
import { rangesOfFiles } from "./support/store-files.ts";
import { SIDE_BY_SIDE, startStores } from "./support/store-servers.ts";

const LENGTH = 30;
const BLOCKS = "/v1/tables/execution/blocks";
const IN_CHUNKS: Flags = { "chunk-size": 10, workers: 1 };

const [chain, { stores, databases }] = await Promise.all([makeChain(CHAIN_IDS.unknown, [0, LENGTH]), startStores()]);

const ranges = (...all: Range[]) => all.map(([start, end]) => ({ start, end }));
const numbersOf = (rows: Json[]) => rows.map(({ block_number }) => block_number);
const timeOf = (number: number) =>
  new Date(Number(chain.blocks[number].block.timestamp) * 1000).toISOString().replace(".000", "");
const asksForBlock = (number: number) => (request: ProxyRequest) =>
  request.body.includes(`["0x${number.toString(16)}",true]`);

/** It has the chain, and a `rule` that a test changes as it goes. */
async function newNode(rule = HONEST) {
  const proxy = await proxyTo(await serveExecution(chain), (request, forward) => changeable.rule(request, forward));
  const changeable = { url: proxy.url, layer: EXECUTION, rule };
  return changeable;
}

/** Waits until the server's verdict has these members, and gives its whole status. */
function untilVerdict(api: Api, expected: object): Promise<Json> {
  return eventually(async () => {
    // The server keeps a status this long, so asking more often would only cost time.
    await sleep(200);
    const status = await api.get("/v1/status");
    assert.partialDeepStrictEqual(status.verdict, expected);
    return status;
  });
}

async function assertStatus(store: string, code: number, line: RegExp): Promise<void> {
  const { stdout, ...result } = await runOn(store, "status");
  assert.match(stdout, line);
  assert.equal(result.code, code, stdout);
}

function startSync(url: string, flags: Flags) {
  const run = startChainkeep(["sync", ...rpcArguments({ url }, { ...IN_CHUNKS, timeout: 600, ...flags })]);
  afterTest(() => run.child.kill("SIGKILL"));
  return run;
}

describe("the verdict", SIDE_BY_SIDE, () => {
  for (const { kind, newStore } of stores) {
    test(`${kind}: goes with a follower and its node, and agrees with the follower's /health`, async () => {
      const store = await syncRpc(await newNode(), { ...withinBlocks([0, LENGTH]), store: newStore() });
      const api = await serveStore(store);
      const alone = await untilVerdict(api, { state: "no_writer", ok: true });
      assert.deepEqual([alone.data.execution.behind, alone.nodes], [null, []]);

      const followed = await newNode();
      const follower = follow(followed, { store, "poll-ms": 500, "stall-after": 6 });
      const well = await untilVerdict(api, { state: "in_sync", stalled: false });
      assert.deepEqual([well.data.execution.head, well.data.execution.behind], [LENGTH - 1, 0]);
      await assertStatus(store, 0, /0 blocks behind the node\n.*^in sync$/ms);

      const before = Math.floor(Date.now() / 1000) * 1000;
      followed.rule = () => DROP;
      const down = await untilVerdict(api, { state: "node_unreachable", ok: false });
      assert.ok(before <= Date.parse(down.verdict.since) && Date.parse(down.verdict.since) <= Date.now());
      assert.deepEqual([down.data.execution.behind, down.nodes[0].endpoint], [null, followed.url]);
      await assertStatus(store, FAILURE, new RegExp(`^node unreachable since ${down.verdict.since}`, "m"));
      if (kind === "parquet") {
        await untilVerdict(api, { state: "node_unreachable", stalled: true, since: down.verdict.since });
        assert.equal((await probe(follower, "health")).code, 503);
        followed.rule = syncing(EXECUTION, LENGTH - 1, 500);
        assert.equal((await untilVerdict(api, { state: "node_syncing" })).data.execution.behind, 500);
        followed.rule = HONEST;
        await untilVerdict(api, { state: "in_sync", stalled: false });
        assert.equal((await probe(follower, "health")).code, 200);
      }

      await follower.stop();
      await assertStatus(store, 0, /^no writer$/m);
    });
  }

  test("of a backfill is no fault until its process is gone, and the server's command then works anywhere", async () => {
    const store = await syncRpc(await newNode(), { ...withinBlocks([0, 2]), ...IN_CHUNKS });
    const api = await startApi(["serve", "--store", basename(store)], { cwd: dirname(store) });
    const held = await newNode(when(asksForBlock(20), () => HANG));
    const { child, finished } = startSync(held.url, { ...withinBlocks([0, LENGTH]), store });
    await eventually(async () => {
      const { verdict, data } = await untilVerdict(api, { state: "catching_up", faults: 0, progress: { total: 28 } });
      const [{ coverage, findings, percent }] = data.execution.loaders;
      assert.ok(verdict.progress.done > 0 && verdict.progress.done < 28, verdict.detail);
      assert.deepEqual([coverage.in_progress.at(-1).end, coverage.missing, findings], [LENGTH, [], []]);
      assert.ok(percent < 100);
    });
    await assertStatus(store, 0, /^catching up: \d+ of 28 blocks/m);

    child.kill("SIGKILL");
    await finished;
    const { data, command_notes } = await untilVerdict(api, { state: "faults", ok: false });
    assert.match(command_notes.join(), /ETH_RPC_URL/);
    const commands = data.execution.loaders[0].findings.map(({ command }: Json) => command);
    await runPrinted(store, { ...(await runOn(store, "status")), commands }, { url: "", rpc: (await newNode()).url });
    assert.equal((await untilVerdict(api, { state: "no_writer" })).data.execution.loaders[0].percent, 100);
  });

  test("of a backfill tells a node that is stuck from one that is gone, and a writer that is frozen", async () => {
    const store = await syncRpc(await newNode(), { ...withinBlocks([0, 2]), ...IN_CHUNKS });
    const api = await serveStore(store);
    const { promise: released, resolve: release } = Promise.withResolvers<void>();
    const held = await newNode(when(asksForBlock(20), () => released.then(() => DROP)));
    const { child } = startSync(held.url, { ...withinBlocks([0, LENGTH]), store, "stall-after": 1, "retry-for": 600 });
    await untilVerdict(api, {
      state: "stalled",
      stalled: true,
      detail: "the execution layer has work due at its range, and completes none",
    });
    held.rule = () => DROP;
    release();
    await untilVerdict(api, { state: "node_unreachable", faults: 0 });

    child.kill("SIGSTOP");
    const { verdict } = await untilVerdict(api, { state: "stalled", stalled: true });
    assert.match(verdict.detail, new RegExp(`:${child.pid} .* gives no sign of life`));
    await assertStatus(store, FAILURE, /^stalled since /m);
  });
});

test("a command of the API names a database's schemas, and not its password", async () => {
  const store = databases[0].newStore();
  const failing = await newNode(when(asksForBlock(12), () => jsonReply(500, {})));
  await trySyncRpc(failing, { ...withinBlocks([0, 20]), ...IN_CHUNKS, store });
  const api = await serveStore(store);
  const status = await untilVerdict(api, { state: "faults" });
  assert.ok(!JSON.stringify(status).includes(new URL(store).password));
  assert.match(status.command_notes.at(-1), /^\$STORE stands for/);
  const commands = status.data.execution.loaders[0].findings.map(({ command }: Json) => command);
  await runPrinted(store, { ...(await runOn(store, "status")), commands }, { url: "", rpc: (await newNode()).url });
  assert.deepEqual(numbersOf((await api.get(BLOCKS)).data), slotsIn([0, 20]));
});

test("a table that cannot be read is unknown, and a fault", async () => {
  const store = await syncRpc(await newNode(), withinBlocks([0, 5]));
  cutInHalf([...rangesOfFiles(store, "blocks", "execution").keys()][0]);
  const { data } = await untilVerdict(await serveStore(store), { state: "faults", faults: 1 });
  assert.match(data.execution.unreadable, /^cannot read /);
  await assertStatus(store, FAILURE, /unknown to unknown +unknown .*^execution: unreadable: .*^1 fault$/ms);
});

test("what is left out or expired is not due and not indexed, and is no reorg", async () => {
  const store = await syncRpc(await newNode(), { ...withinBlocks([0, 15]), "chunk-size": 5 });
  await syncRpc(await newNode(), { ...withinBlocks([20, 25]), store });
  const api = await serveStore(store);
  const poller = new Poller(BLOCKS);
  await poller.poll(api);
  const slow = await api.get(BLOCKS, { limit: 2 });
  const stream = await new Subscriber("/v1/stream/execution/blocks").connect(api);
  afterTest(() => stream.close());
  assert.deepEqual(stream.events, [{ event: "progress", data: { end: 25 } }]);

  await succeedOn(store, "prune", { "before-block": 5, yes: true });
  await succeedOn(store, "prune", { "before-block": 10, "raw-only": true, yes: true });
  await syncRpc(await newNode(), { ...withinBlocks([25, 27]), store });

  const [blocks] = (await untilVerdict(api, { state: "no_writer" })).data.execution.loaders;
  assert.partialDeepStrictEqual(blocks, {
    percent: 100,
    first_time: timeOf(5),
    last_time: timeOf(26),
    raw_expired: ranges([5, 10]),
    coverage: { done: ranges([5, 15], [20, 27]), left_out: ranges([15, 20]), expired: ranges([0, 5]) },
  });
  const lines = / {2}expired: blocks 0 to 4\n {2}left out: blocks 15 to 19\n {2}replies expired: blocks 5 to 9\n/;
  await assertStatus(store, 0, lines);
  const metrics = new Metrics(String((await send(api.server, "/metrics")).bytes));
  assert.equal(metrics.sum("chainkeep_execution_highest_raw_block"), 26);
  assert.equal(metrics.sum("chainkeep_execution_chain_lag_blocks"), 0);

  for (const [target, reason] of Object.entries({
    "/v1/execution/blocks/4": "expired",
    "/v1/execution/blocks/17": "left_out",
    "/v1/execution/blocks/27": undefined,
    [`${BLOCKS}?start=1&end=5`]: "expired",
    "/v1/tables/execution/raw_blocks?start=3&end=10": "expired",
  })) {
    assert.equal((await api.refusal(target, 404, "not_indexed")).reason, reason, target);
  }
  const raw = await api.get("/v1/tables/execution/raw_blocks", { start: 5, end: 12 });
  assert.deepEqual([numbersOf(raw.data), raw.gaps], [[10, 11], ranges([5, 10])]);

  await poller.poll(api);
  assert.deepEqual([numbersOf(poller.rows), poller.rollbacks], [slotsIn([0, 15], [20, 27]), []]);
  await eventually(() => assert.deepEqual([numbersOf(stream.rows), stream.rollbacks], [[25, 26], []]));
  const overtaken = await api.get(BLOCKS, { limit: 2, cursor: slow.next_cursor });
  assert.deepEqual([numbersOf(overtaken.data), overtaken.gaps], [[5, 6], ranges([1, 5])]);
});

test("each loader of a staking store is 100% when it is complete, and when it is followed", async () => {
  const scenario = timetable(() => undefined);
  const settings = { ALTAIR_FORK_EPOCH: 1 };
  const devnet = await keepDevnet({ secondsPerSlot: SECONDS_PER_SLOT, scenario, settings, headSlot: 107 });
  const flags = { ...BOOKS, validators: "3,4", "start-slot": 3 };
  const store = await sync(devnet, flags);
  const api = await serveStore(store);
  async function assertAllDone(state: string, end: number): Promise<void> {
    const { loaders } = (await untilVerdict(api, { state, faults: 0 })).data.consensus;
    assert.equal(loaders[0].derived.at(-1).end, end);
    const percents = Object.fromEntries(loaders.map(({ name, percent }: Json) => [name, percent]));
    assert.partialDeepStrictEqual(percents, { validators: 100, validator_days: 100, attestation_rewards: 100 });
    // A loader whose fork has not come has nothing due.
    assert.deepEqual(new Set([...Object.values(percents), null]), new Set([100, null]), JSON.stringify(percents));
  }
  await assertAllDone("no_writer", devnet.finalizedSlot + 1);
  follow(beaconChainOf(devnet), { ...flags, store, "poll-ms": 500 });
  await eventually(() => assertAllDone("in_sync", devnet.headSlot + 1));
});
