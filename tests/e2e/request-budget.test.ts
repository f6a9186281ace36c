// A run that must end early keeps the blocks that it has paid for.

import assert from "node:assert/strict";
import type { ChildProcess } from "node:child_process";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { jsonReply } from "../../tools/devnet/proxy.ts";
import { startChainkeep } from "./support/chainkeep.ts";
import { assertFailed, type Flags } from "./support/commands.ts";
import { LogChain } from "./support/events/chain.ts";
import { assertEvents } from "./support/events/checks.ts";
import { syncEvents, trySyncEvents } from "./support/events/commands.ts";
import { TOKEN, TRANSFERS, transfer } from "./support/events/market.ts";
import { serveLogs } from "./support/events/node.ts";
import { expectedEvents } from "./support/events/oracle.ts";
import { BLOCK_LIMITS, limitedTo } from "./support/events/refusals.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { rpcArguments, syncRpc, trySyncRpc } from "./support/execution/commands.ts";
import { asksForReceipts, asksForWholeBlock, type ExecutionNode, serveExecution } from "./support/execution/node.ts";
import { eventually } from "./support/follow-waiting.ts";
import { assertFinds } from "./support/repair/findings.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { startStores } from "./support/store-servers.ts";
import { readExecutionTables } from "./support/tables.ts";
import { makeTracedChain } from "./support/traces/made-up-chain.ts";
import { asksForTraces, serveTraces } from "./support/traces/node.ts";

const BLOCKS = 100;
const FROM_START: Flags = { "start-block": 0 };
/** The last blocks in hand have too few after them to be known as canonical. */
const UNTIED = 5;

const chain = await makeTracedChain(BLOCKS);
const { stores } = await startStores();

const receiptsGiven = ({ calls }: ExecutionNode): number => calls.filter(asksForReceipts).length;

/** The store has the first blocks whole, and at least `least` of them. Gives how many. */
async function assertKeeps(store: string, least: number): Promise<number> {
  const kept = (await readExecutionTables(store, ["blocks"])).blocks.length;
  assert.ok(kept >= least && kept < BLOCKS, `${kept} blocks are kept, of at least ${least}`);
  await assertHoldsChain(store, chain, { ranges: [[0, kept]] });
  return kept;
}

test("--max-requests is never passed, most of it is kept, and the next run fetches only the rest", async () => {
  const node = await serveExecution(chain);
  const run = await trySyncRpc(node, { ...FROM_START, "max-requests": 150 });
  assertFailed(run, /stopped at --max-requests 150/);
  assert.ok(node.calls.length <= 150, `${node.calls.length} calls`);
  const kept = await assertKeeps(run.store, 60);
  await assertFinds(run.store, "maintain check", [`execution.blocks, blocks ${kept} to ${BLOCKS - 1}: gap`]);

  const next = await serveExecution(chain);
  await syncRpc(next, { store: run.store });
  assert.equal(next.calls.filter(asksForWholeBlock).length, BLOCKS - kept);
  await assertHoldsChain(run.store, chain);
});

test("a follower ends at its budget too, and not as a success", async () => {
  const flags: Flags = { ...FROM_START, follow: true, metrics: "false", "poll-ms": 1, "max-requests": 300 };
  const node = await serveExecution(chain);
  assertFailed(await trySyncRpc(node, flags), /stopped at --max-requests 300/);
  assert.ok(node.calls.length <= 300, `${node.calls.length} calls`);
});

test("the traces that a budget has paid for are kept", async () => {
  const store = await syncRpc(await serveExecution(chain), FROM_START);
  const node = await serveTraces(chain);
  assertFailed(await trySyncRpc(node, { store, loaders: "traces", "max-requests": 40 }), /--max-requests 40/);
  const { raw_traces } = await readExecutionTables(store, ["raw_traces"]);
  const asked = new Set(node.calls.filter(asksForTraces).map(({ block }) => block));
  assert.ok(asked.size > 20);
  assert.equal(raw_traces.length, asked.size);
});

test("runs with a small budget add up to all of a contract's events", async () => {
  const end = 50_000;
  const logs = new LogChain({
    id: 777,
    madeUpHashes: true,
    stride: 5,
    logsAt: (number) => [transfer(TOKEN, number)],
  });
  const node = await serveLogs(logs, end - 1, { getLogs: limitedTo(BLOCK_LIMITS.Cloudflare) });
  const contracts = { token: TRANSFERS };
  const run = await trySyncEvents(node, contracts, { "max-requests": 60 });
  assertFailed(run, /--max-requests 60/);
  const { event_blocks } = await readExecutionTables(run.store, ["event_blocks"]);
  assert.ok(event_blocks.length > 0);
  await syncEvents(node, contracts, { store: run.store });
  await assertEvents(run.store, expectedEvents(logs, contracts, [0, end]), false);
});

test("a quota that runs out loses only the last few blocks", async () => {
  let given = 0;
  const node: ExecutionNode = await serveExecution(chain, {
    reply() {
      if (node.calls.length > 120) return jsonReply(429, { error: "monthly quota exceeded" });
      given = receiptsGiven(node);
    },
  });
  const run = await trySyncRpc(node, { ...FROM_START, "max-requests-per-second": 200, workers: 8 });
  assertFailed(run, /monthly quota exceeded/);
  assert.ok(given > 30);
  await assertKeeps(run.store, given - UNTIED);
});

async function assertInterruptionKeeps(store: string, interrupt: (child: ChildProcess) => unknown): Promise<void> {
  const node = await serveExecution(chain);
  const { child, finished } = startChainkeep([
    "sync",
    ...rpcArguments(node, { ...FROM_START, store, "max-requests-per-second": 20 }),
  ]);
  await eventually(() => assert.ok(receiptsGiven(node) >= 20));
  await interrupt(child);
  assertFailed(await finished, /interrupted/);
  await assertKeeps(store, 20 - 2 * UNTIED);
}

for (const { kind, newStore } of stores) {
  test(`${kind}: Ctrl-C commits the blocks in hand`, () =>
    assertInterruptionKeeps(newStore(), (child) => child.kill("SIGINT")));
}

for (const signal of ["SIGINT", "SIGTERM"] as const) {
  test(`${signal} commits the blocks in hand when it is repeated, as timeout(1) does`, () =>
    assertInterruptionKeeps(scratchDirectory(), async (child) => {
      while (child.kill(signal)) await sleep(1);
    }));
}
