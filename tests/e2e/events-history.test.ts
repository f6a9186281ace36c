// Histories that a first guess gets wrong: one that is pruned, and one that turns busy.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertFailed } from "./support/commands.ts";
import { LogChain } from "./support/events/chain.ts";
import { assertEvents } from "./support/events/checks.ts";
import { syncEvents, trySyncEvents } from "./support/events/commands.ts";
import type { Contracts } from "./support/events/contracts.ts";
import { addressOf, creation, FACTORY, POOLS, SWAP, swap } from "./support/events/market.ts";
import { serveLogs } from "./support/events/node.ts";
import { expectedEvents } from "./support/events/oracle.ts";
import { refusal } from "./support/execution/node.ts";
import { runOn } from "./support/repair/findings.ts";

const POOL = addressOf("pool");

test("a factory whose history is pruned ends the run, and a node that has it gives every row", async () => {
  const [OLDEST, HEAD] = [200, 399];
  const chain = new LogChain({
    logsAt: (number) => (number === 50 ? [creation(FACTORY, POOL)] : number % 30 === 0 ? [swap(POOL, number)] : []),
  });
  const pruned = await serveLogs(chain, HEAD, {
    answer: ({ method, params: [subject] }) => {
      const first = method === "eth_getLogs" ? (subject as { fromBlock: string }).fromBlock : subject;
      return Number(first) > 0 && Number(first) < OLDEST && refusal(4444, "pruned history unavailable");
    },
  });
  const contracts: Contracts = { ...POOLS, factory: { ...POOLS.factory, start_block: undefined } };
  const run = await trySyncEvents(pruned, contracts);
  assertFailed(run, /no node has blocks 0 to 199, in which a factory may have made children/);

  const { store } = run;
  assert.equal((await runOn(store, "maintain reset", { status: "unavailable" })).code, 0);
  await syncEvents(await serveLogs(chain, HEAD), undefined, { store });
  await assertEvents(store, expectedEvents(chain, POOLS, [0, HEAD + 1]));
});

test("a busy contract's window is not widened by a quiet one beside it", async () => {
  const [HEAD, LOGS_A_BLOCK] = [1499, 61];
  const swaps = Array.from({ length: LOGS_A_BLOCK }, (_, index) => swap(POOL, index));
  const node = await serveLogs(new LogChain({ logsAt: () => swaps }), HEAD);
  const contracts: Contracts = { pool: { address: POOL, abi: [SWAP] }, quiet: { abi: ["event Never()"] } };
  await syncEvents(node, contracts, { "start-block": 0, workers: 1, "no-raw": true });
  const widths = node.queries.filter(({ addresses }) => addresses).map(({ range: [start, end] }) => end - start);
  assert.ok(Math.max(...widths) * LOGS_A_BLOCK <= 30_000, `it asked for ${widths} blocks`);
});
