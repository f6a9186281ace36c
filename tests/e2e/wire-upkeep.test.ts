// What reads `raw_blocks` reads RLP as it does JSON, in every kind of store.

import assert from "node:assert/strict";
import { test } from "node:test";
import { slotsIn } from "./support/commands.ts";
import type { PlacedLog } from "./support/events/chain.ts";
import { assertEvents } from "./support/events/checks.ts";
import { eventFlags, syncEvents } from "./support/events/commands.ts";
import { TRANSFERS } from "./support/events/market.ts";
import { expectedEvents } from "./support/events/oracle.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { syncRpc, withinBlocks } from "./support/execution/commands.ts";
import { TOKEN } from "./support/execution/entries.ts";
import { executionTablesOf } from "./support/execution/oracle.ts";
import {
  assertKeptAsRlp,
  formsAskedOf,
  numbersKeptAsRlp,
  RLP,
  rlpAnswer,
  serveRlp,
  sized,
} from "./support/execution/rlp-node.ts";
import { assertFinds, runPrinted, succeedOn } from "./support/repair/findings.ts";
import { assertSameTables, EXECUTION_TABLES } from "./support/rows.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { tamperWith } from "./support/store-files.ts";
import { startStores } from "./support/store-servers.ts";
import { readExecutionTables } from "./support/tables.ts";
import { makeTracedChain } from "./support/traces/made-up-chain.ts";
import { readTraceTables, serveTraces } from "./support/traces/node.ts";
import { traceTablesOf } from "./support/traces/oracle.ts";

const BLOCKS = 8;
const ALL = withinBlocks([0, BLOCKS]);
const LOADING = { ...RLP, ...ALL, "metrics-port": 0 };

const chain = sized(await makeTracedChain(BLOCKS));
const { databases } = await startStores();

const CONTRACTS = { token: { ...TRANSFERS, address: TOKEN } };
const logs = chain.blocks.flatMap(({ block, receipts }) =>
  receipts.flatMap((receipt) => receipt.logs.map((log) => ({ ...log, blockTimestamp: block.timestamp }) as PlacedLog)),
);
const events = expectedEvents({ logsIn: () => logs }, CONTRACTS, [0, BLOCKS]);

const rawRowsOf = async (store: string) => (await readExecutionTables(store, ["raw_blocks"])).raw_blocks;

test("a store with both forms is verified, and a damaged table is derived again with no node", async () => {
  const node = await serveRlp(chain);
  const store = await syncRpc(node, withinBlocks([0, 3]));
  await syncRpc(node, { ...RLP, ...withinBlocks([0, 6]), store });
  await syncRpc(node, { ...ALL, wire: "json", store });
  assert.deepEqual(numbersKeptAsRlp(await rawRowsOf(store)), [3, 4, 5]);
  await assertFinds(store, "verify", []);

  const edit = "SELECT * REPLACE (if(block_number = 4, gas + 1, gas) AS gas) FROM original";
  await tamperWith(store, "transactions", edit, "execution");
  await assertFinds(store, "verify", ["execution.blocks, block 4: bad_rows"]);
  await succeedOn(store, "transform reprocess", ALL);
  await assertHoldsChain(store, chain);
});

test("verify finds RLP that was changed in the store, and the command that it prints fetches it again", async () => {
  const node = await serveRlp(chain);
  const store = await syncRpc(node, { ...RLP, ...ALL, "chunk-size": 1 });
  const changed = (name: string, number: number) =>
    `if(block_number = ${number}, ${name}[:-3] || '7f', ${name}) AS ${name}`;
  const edit = `SELECT * REPLACE (${changed("payload", 2)}, ${changed("receipts", 5)}) FROM original`;
  await tamperWith(store, "raw_blocks", edit, "execution");
  const faults = [2, 5].map((number) => `execution.blocks, block ${number}: bad_raw`);
  await runPrinted(store, await assertFinds(store, "verify", faults), { url: "", rpc: node.url });
  await assertFinds(store, "verify", []);
});

test("senders are recovered in spite of --skip-senders, as RLP does not tell them", async () => {
  await assertHoldsChain(await syncRpc(await serveRlp(chain), { ...RLP, ...ALL, "skip-senders": true }), chain);
});

test("after load backfill, transform batch derives blocks, traces and events from RLP with no node", async () => {
  const [store, node] = [scratchDirectory(), await serveTraces(chain, { answer: (call) => rlpAnswer(chain, call) })];
  await succeedOn(store, "load backfill", { ...LOADING, rpc: node.url, loaders: "traces" });
  assertKeptAsRlp(await rawRowsOf(store), chain.blocks);
  await succeedOn(store, "transform batch", eventFlags(CONTRACTS, { loaders: "blocks,traces,events" }));
  await assertHoldsChain(store, chain);
  assertSameTables(await readTraceTables(store), traceTablesOf(chain.blocks));
  await assertEvents(store, events, true);
  await assertFinds(store, "verify", []);
});

test("--no-raw gives the same blocks, traces and events from RLP", async () => {
  const node = await serveTraces(chain, { answer: (call) => rlpAnswer(chain, call) });
  const { store } = await syncEvents(node, CONTRACTS, { ...ALL, "no-raw": true, loaders: "blocks,traces,events" });
  assert.deepEqual(formsAskedOf(node).rlp, slotsIn([0, BLOCKS]));
  assertSameTables(await readExecutionTables(store), await executionTablesOf(chain.blocks));
  assertSameTables(await readTraceTables(store), traceTablesOf(chain.blocks));
  await assertEvents(store, events, true);
});

test("--strict takes verified events from a node with --wire rlp", async () => {
  assert.notEqual(events.token_evt_transfer.length, 0);
  const { store } = await syncEvents(await serveRlp(chain), CONTRACTS, { ...RLP, ...ALL, strict: true });
  await assertEvents(store, events, true);
});

for (const { kind, newStore } of databases) {
  test(`${kind} keeps RLP as it came, and derives from it`, async () => {
    const store = newStore();
    await succeedOn(store, "load backfill", { ...LOADING, rpc: (await serveRlp(chain)).url });
    await succeedOn(store, "transform batch");
    const tables = await readExecutionTables(store, [...EXECUTION_TABLES, "raw_blocks"]);
    assertKeptAsRlp(tables.raw_blocks, chain.blocks);
    assertSameTables(tables, await executionTablesOf(chain.blocks));
  });
}
