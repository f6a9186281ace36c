// The probes and the log, as an operator's tools read them.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { SHORT_HEAD_SLOT } from "../../tools/devnet/devnet.ts";
import { DROP, HANG, type Rule } from "../../tools/devnet/proxy.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import { fetchArguments } from "./support/commands.ts";
import { CONSENSUS } from "./support/follow-layers.ts";
import { follow } from "./support/follow-process.ts";
import { eventually } from "./support/follow-waiting.ts";
import { probe, scrape, untilProbe } from "./support/operating/metrics.ts";
import { anyBlock, block, idsOf, when } from "./support/rules.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { proxyTo, serve } from "./support/servers.ts";
import { startTestbed } from "./support/testbed.ts";

const { devnet, blockAt, assertHolds } = await startTestbed({ headSlot: SHORT_HEAD_SLOT });

describe("the probes", () => {
  const FAULTS: Record<string, Rule> = { down: () => DROP, stuck: when(anyBlock, () => HANG) };
  for (const [name, fault] of Object.entries(FAULTS)) {
    test(`/health fails while the node is ${name}, and recovers`, async () => {
      let failing = false;
      const node = await proxyTo(
        devnet,
        when(() => failing, fault),
      );
      await using follower = follow({ ...node, layer: CONSENSUS }, { "stall-after": 1, timeout: 2 });
      await untilProbe(follower, "ready", 200);
      failing = true;
      await devnet.addSlots(1);
      const { status, reason } = await untilProbe(follower, "health", 503);
      assert.equal(status, "stalled");
      assert.match(String(reason), /consensus layer has work due/);
      failing = false;
      await untilProbe(follower, "health", 200);
      await follower.stop();
    });
  }

  test("/health stays ok while there is nothing to do", async () => {
    const node = await proxyTo(devnet);
    await using follower = follow({ ...node, layer: CONSENSUS }, { "stall-after": 1, "poll-ms": 100 });
    await untilProbe(follower, "ready", 200);
    // So many looks at the head take longer than the limit.
    const idleUntil = node.requests.length + 40;
    await eventually(() => assert.ok(node.requests.length >= idleUntil));
    // A busy machine may stall one look. If idleness counted, nothing here could make it well again.
    assert.deepEqual(await untilProbe(follower, "health", 200), { code: 200, status: "ok", reason: null });
  });

  test("/ready is 503 while history is lacking, and 200 once it is in", async () => {
    const { promise: released, resolve: release } = Promise.withResolvers<void>();
    const held = block(idsOf(blockAt(10)));
    const node = await proxyTo(
      devnet,
      when(held, (_, forward) => released.then(() => forward())),
    );
    await using follower = follow({ ...node, layer: CONSENSUS }, { "start-slot": 0, "chunk-size": 4 });
    await eventually(async () => {
      const metrics = await scrape(follower);
      assert.equal(metrics.sum("beacon_indexer_highest_raw_slot"), devnet.headSlot);
      assert.ok(node.requests.some(held) && metrics.sum("beacon_indexer_chunks_in_progress") > 0);
    });
    assert.equal((await probe(follower, "ready")).code, 503);
    assert.equal((await probe(follower, "health")).code, 200);
    release();
    await untilProbe(follower, "ready", 200);
  });
});

describe("the log", () => {
  const syncWith = async (settings: Record<string, string>) => {
    const store = scratchDirectory();
    const args = ["sync", ...fetchArguments(devnet, { store, "end-slot": 8 })];
    const { stderr } = await runSuccessfully(args, { env: settings });
    await assertHolds(store, [0, 8]);
    return stderr.trimEnd().split("\n");
  };

  test("only warns of a metrics port that is taken", async () => {
    const { port } = new URL((await serve(() => ({ status: 200 }))).url);
    assert.match((await syncWith({ METRICS_PORT: port })).join("\n"), new RegExp(`warning .*${port}.*without metrics`));
  });

  test("is a JSON object a line with FORCE_JSON_LOGS", async () => {
    for (const line of await syncWith({ FORCE_JSON_LOGS: "True", FULU_START_SLOT: "1" })) {
      assert.deepEqual(Object.keys(JSON.parse(line)), ["timestamp", "level", "event"]);
    }
  });

  test("has one line for all the settings that are ignored", async () => {
    const lines = await syncWith({ PARQUET_ROWS_PER_FILE: "9", FULU_START_SLOT: "1", ELECTRA_START_SLOT: "" });
    const ignoring = lines.flatMap((line) => line.match(/ignoring (.*), which/)?.[1] ?? []);
    assert.deepEqual(ignoring, ["PARQUET_ROWS_PER_FILE, FULU_START_SLOT"]);
  });
});
