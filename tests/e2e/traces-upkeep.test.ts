// Traces go through each verb and each store as any loader's rows do.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { describe, test } from "node:test";
import { FAILURE } from "./support/commands.ts";
import { withinBlocks } from "./support/execution/commands.ts";
import { asksForWholeBlock, envelope, headerOf } from "./support/execution/node.ts";
import { EXECUTION } from "./support/follow-layers.ts";
import { follow } from "./support/follow-process.ts";
import { eventually } from "./support/follow-waiting.ts";
import { assertSound, runOn, runPrinted, succeedOn } from "./support/repair/findings.ts";
import { assertSameTables, column } from "./support/rows.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { proxyTo } from "./support/servers.ts";
import { filesOf, tamperWith } from "./support/store-files.ts";
import { startStores } from "./support/store-servers.ts";
import { readExecutionTables } from "./support/tables.ts";
import type { Tree } from "./support/traces/frames.ts";
import { makeTracedChain } from "./support/traces/made-up-chain.ts";
import {
  asksForTraces,
  readTraceTables,
  serveLiarAndHonest,
  serveTraces,
  syncTraces,
  type TracedChain,
} from "./support/traces/node.ts";
import { traceTablesOf } from "./support/traces/oracle.ts";

const BLOCKS = 8;
const ALL = { "start-block": 0 };

const chain = await makeTracedChain(BLOCKS);
const { stores } = await startStores();

async function assertHolds(store: string, { blocks }: TracedChain = chain): Promise<void> {
  assertSameTables(await readTraceTables(store), traceTablesOf(blocks));
}

test("raw_traces has each reply, from which a damaged table is derived again with no node", async () => {
  const store = await syncTraces(await serveTraces(chain), ALL);
  const { raw_traces } = await readExecutionTables(store, ["raw_traces"]);
  assert.deepEqual(
    raw_traces.map(({ payload }) => JSON.stringify(JSON.parse(String(payload)).result)),
    chain.blocks.slice(1).map(({ traces }) => JSON.stringify(traces)),
  );
  await assertSound(store);

  await tamperWith(store, "native_transfers", "SELECT * REPLACE ('1' AS value) FROM original", "execution");
  const report = await runOn(store, "verify");
  assert.equal(report.code, FAILURE, report.stdout + report.stderr);
  assert.match(report.findings.join(), /^execution\.traces, blocks/);
  await succeedOn(store, "transform reprocess", { ...withinBlocks([0, BLOCKS]), loaders: "traces" });
  await assertHolds(store);
  await assertSound(store);
});

test("verify finds replies that are gone, and the commands that it prints fetch them", async () => {
  const node = await serveTraces(chain);
  const store = await syncTraces(node, ALL);
  for (const file of filesOf(store, "raw_traces", "execution")) if (!file.endsWith("base.parquet")) rmSync(file);
  const report = await runOn(store, "verify");
  assert.match(report.findings.join(), /^execution\.traces, blocks/);
  await runPrinted(store, report, { url: "", rpc: node.url });
  await assertHolds(store);
  await assertSound(store);
});

test("load backfill derives no traces, and transform batch then does with no node", async () => {
  const [store, { url }] = [scratchDirectory(), await serveTraces(chain)];
  await succeedOn(store, "load backfill", { ...ALL, rpc: url, loaders: "traces", "metrics-port": 0 });
  assert.deepEqual((await readTraceTables(store)).traces, []);
  await succeedOn(store, "transform batch");
  await assertHolds(store);
});

test("--no-raw keeps no reply, and a later sync remembers that and the loader", async () => {
  const node = await serveTraces(chain);
  const store = await syncTraces(node, { ...withinBlocks([0, 4]), "no-raw": true });
  await syncTraces(node, { store, loaders: undefined });
  await assertHolds(store);
  assert.deepEqual((await readExecutionTables(store, ["raw_traces"])).raw_traces, []);
});

test("a follower replaces the traces of the blocks that a reorg drops", async () => {
  const FINALIZED = 2;
  const serveUnfinalized = (told: TracedChain) =>
    serveTraces(told, {
      answer(call) {
        const found = told.blocks[FINALIZED];
        return call.params[0] === "finalized" && { result: asksForWholeBlock(call) ? found.block : headerOf(found) };
      },
    });
  const other = await makeTracedChain(BLOCKS + 1, 5);
  const [before, after] = await Promise.all([chain, other].map(serveUnfinalized));
  const upstream = { url: before.url };
  const { url } = await proxyTo(upstream, async ({ body }) => {
    const reply = await fetch(upstream.url, { method: "POST", body: String(body) });
    return { status: reply.status, headers: { "content-type": "application/json" }, body: await reply.text() };
  });
  const follower = follow({ layer: EXECUTION, url }, { ...ALL, loaders: "traces" });
  await eventually(() => assertHolds(follower.store));
  upstream.url = after.url;
  await eventually(() => assertHolds(follower.store, other));
  await follower.stop();
  await assertSound(follower.store);
});

describe("a reply of over 8 MB", () => {
  const LONG = 3;
  const long: TracedChain = JSON.parse(JSON.stringify(chain));
  const trees = long.blocks[LONG].traces as Tree[];
  for (const [index, { result }] of trees.entries()) {
    Object.assign(result.calls?.[0] ?? {}, { input: `0x${`a${index}`.repeat(1_100_000)}` });
  }

  test("that goes wrong at its end is stored once from another node", async () => {
    const nodes = await serveLiarAndHonest(long, LONG, [...trees, trees[0]]);
    const store = await syncTraces(nodes, { ...withinBlocks([LONG, LONG + 1]), "retry-for": 10 });
    assert.ok(nodes.every(({ calls }) => calls.some(asksForTraces)));
    await assertHolds(store, { ...long, blocks: [long.blocks[LONG]] });
    await assertSound(store);
  });

  for (const { kind, newStore } of stores) {
    test(`is kept in parts in ${kind}, which verify derives the same rows from`, async () => {
      const node = await serveTraces(long);
      const store = await syncTraces(node, { ...ALL, store: newStore() });
      await assertHolds(store, long);
      const { raw_traces, raw_traces_parts } = await readExecutionTables(store, ["raw_traces", "raw_traces_parts"]);
      const inParts = raw_traces.filter(({ payload }) => payload === null);
      assert.deepEqual(column(inParts, "block_number"), [LONG]);
      const asked = node.calls.find((call) => asksForTraces(call) && call.block === LONG);
      const reply = JSON.stringify(envelope(asked?.id ?? null, { result: trees }));
      assert.ok(column(raw_traces_parts, "payload").join("") === reply, "the parts are not the reply");
      await succeedOn(store, "verify");
    });
  }
});
