// A user learns what a run costs before it starts.

import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { assertFailed, BAD_USAGE, type Flags, fetchArguments, type Node } from "./support/commands.ts";
import { FIGURES, foretoldAndReal } from "./support/costs.ts";
import { LogChain } from "./support/events/chain.ts";
import { eventFlags } from "./support/events/commands.ts";
import { TOKEN, TRANSFERS, transfer } from "./support/events/market.ts";
import { serveLogs } from "./support/events/node.ts";
import { BLOCK_LIMITS, limitedTo } from "./support/events/refusals.ts";
import { syncRpc, trySyncRpc, withinBlocks } from "./support/execution/commands.ts";
import { serveExecution } from "./support/execution/node.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { fingerprint } from "./support/store-files.ts";
import { makeTracedChain } from "./support/traces/made-up-chain.ts";
import { serveTraces } from "./support/traces/node.ts";

const BLOCKS = 400;
const chain = await makeTracedChain(BLOCKS);
const transfersIn = (number: number) =>
  Array.from({ length: 1 + (number % 3) }, (_, index) => transfer(TOKEN, number + index));

async function assertForetells(context: TestContext, node: Node, flags: Flags): Promise<void> {
  const { foretold, sample, real } = await foretoldAndReal(node, fetchArguments([], flags));
  const ratios = FIGURES.map((figure) => foretold[figure] / real[figure]);
  const told = `${FIGURES} are ${ratios.map((ratio) => ratio.toFixed(2))} of the run's, from ${sample.calls} of ${real.calls} calls`;
  context.diagnostic(told);
  assert.ok(ratios.every((ratio) => Math.abs(ratio - 1) <= 0.3) && sample.calls < real.calls / 2, told);
}

for (const loaders of ["blocks", "traces"]) {
  test(`the estimate for ${loaders} is within 30% of the run`, async (context) => {
    await assertForetells(context, await serveTraces(chain), { loaders, "start-block": 0 });
  });
}

test("the estimate for events is within 30% of the run", async (context) => {
  const logs = new LogChain({ id: 777, madeUpHashes: true, stride: 100, logsAt: transfersIn });
  const node = await serveLogs(logs, 400_000, { getLogs: limitedTo(BLOCK_LIMITS.Cloudflare) });
  await assertForetells(context, node, eventFlags({ token: TRANSFERS }));
});

test("a dry run prints a table, and leaves no store and no sample behind", async () => {
  const [store, temporary] = [join(scratchDirectory(), "new"), scratchDirectory()];
  const flags: Flags = { store, "dry-run": true, ...withinBlocks([0, 20]) };
  const { code, stdout, stderr } = await trySyncRpc(await serveExecution(chain), flags, { env: { TMPDIR: temporary } });
  assert.equal(code, 0, stderr);
  assert.match(stdout, /^loader +to fetch +calls +download +disk +duration\nexecution\.blocks +20 blocks +\d+ /);
  assert.match(stdout, /The store has [\d.]+ \w+ free\./);
  assert.ok(!existsSync(store));
  assert.deepEqual(readdirSync(temporary), []);
});

test("a dry run counts only what the store lacks, and changes nothing in it", async () => {
  const node = await serveTraces(chain);
  const store = await syncRpc(node, withinBlocks([100, 130]));
  const before = fingerprint(store);
  const { stdout } = await trySyncRpc(node, {
    store,
    loaders: "traces",
    "end-block": 140,
    "dry-run": true,
    json: true,
  });
  const costs: { name: string; positions: number }[] = JSON.parse(stdout).loaders;
  assert.deepEqual(Object.fromEntries(costs.map(({ name, positions }) => [name, positions])), {
    blocks: 10,
    traces: 40,
  });
  assert.deepEqual(fingerprint(store), before);
});

test("a run opens with its network, store, loaders, range and dates", async () => {
  const { stderr, store } = await trySyncRpc(await serveTraces(chain), { loaders: "traces", ...withinBlocks([3, 9]) });
  const day = new Date(1000 * Number(chain.blocks[3].block.timestamp)).toISOString().slice(0, 10);
  const [first, second] = stderr.split("\n");
  assert.ok(first.endsWith(`indexing the execution layer of chain ${chain.id} into ${store}`), first);
  assert.ok(second.endsWith(`blocks, traces of the execution layer: blocks 3 to 8 (${day})`), second);
});

test("a whole chain that does not fit is refused before a new store is made, unless a start is given", async () => {
  const endless = new LogChain({ id: 777, madeUpHashes: true, stride: 50_000_000_000, logsAt: transfersIn });
  const node = await serveLogs(endless, 50_000_000_000);
  const store = join(scratchDirectory(), "new");
  assertFailed(
    await trySyncRpc(node, { store }),
    /the whole chain would take about .* free; give --since 7d .* --start-block 0/,
  );
  assert.ok(!existsSync(store));
  assertFailed(await trySyncRpc(node, { store, "start-block": 0, "max-requests": 40 }), /stopped at --max-requests 40/);
});

test("--json without --dry-run is refused", async () => {
  assertFailed(await trySyncRpc(await serveExecution(chain), { json: true }), /--json needs --dry-run/, BAD_USAGE);
});
