// `prune` drops what is old, and what it has dropped is no fault.

import "../../tools/devnet/preset.ts";

import assert from "node:assert/strict";
import { test } from "node:test";
import { timetable } from "../../tools/devnet/timetable.ts";
import { dateOf, during } from "./support/books/calendar.ts";
import { assertBooks, syncBooks } from "./support/books/checks.ts";
import { SECONDS_PER_SLOT } from "./support/books/long-chain.ts";
import { expectedBooks } from "./support/books/oracle.ts";
import { assertFailed, BAD_USAGE, type Flags, slotsIn } from "./support/commands.ts";
import { LogChain } from "./support/events/chain.ts";
import { assertEvents } from "./support/events/checks.ts";
import { syncEvents } from "./support/events/commands.ts";
import { marketLogs, POOLS, TRANSFERS } from "./support/events/market.ts";
import { serveLogs } from "./support/events/node.ts";
import { expectedEvents } from "./support/events/oracle.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { syncRpc, trySyncRpc } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { asksForWholeBlock, serveExecution } from "./support/execution/node.ts";
import { assertFinds, assertSound, runOn, succeedOn } from "./support/repair/findings.ts";
import { column } from "./support/rows.ts";
import { keepDevnet } from "./support/staking/nodes.ts";
import { fingerprint } from "./support/store-files.ts";
import { startStores } from "./support/store-servers.ts";
import { readExecutionTables, readTable } from "./support/tables.ts";

const END = 40;
const WHOLE: Flags = { "start-block": 0, "chunk-size": 10 };
const chain = await makeChain(CHAIN_IDS.unknown, [0, END]);
const { stores } = await startStores();

const timeOf = (number: number): string =>
  new Date(1000 * Number(chain.blocks[number].block.timestamp)).toISOString().replace(".000", "");

async function blocksFetchedBy(flags: Flags): Promise<number[]> {
  const node = await serveExecution(chain);
  await syncRpc(node, flags);
  return node.calls
    .filter(asksForWholeBlock)
    .map(({ block }) => Number(block))
    .sort((a, b) => a - b);
}

for (const { kind, newStore } of stores) {
  test(`${kind}: replies and then rows go, stay away, and come back for a start that asks`, async () => {
    const store = await syncRpc(await serveExecution(chain), { ...WHOLE, store: newStore() });
    await succeedOn(store, "prune", { "before-block": 35, "raw-only": true, yes: true });
    await succeedOn(store, "prune", { before: timeOf(21), yes: true });

    const { blocks, raw_blocks, changes } = await readExecutionTables(store, ["blocks", "raw_blocks", "changes"]);
    assert.deepEqual(column(blocks, "block_number").map(Number), slotsIn([20, END]));
    assert.deepEqual(column(raw_blocks, "block_number").map(Number), slotsIn([30, END]));
    assert.deepEqual(
      changes
        .slice(-2)
        .map(({ kind, stage, start_block, end_block }) => `${kind} ${stage} ${start_block}-${end_block}`),
      ["expired load 0-29", "expired transform 0-19"],
    );
    await assertSound(store);
    assert.deepEqual(await blocksFetchedBy({ store }), []);

    assert.deepEqual(await blocksFetchedBy({ store, "start-block": 0 }), slotsIn([0, 30]));
    await assertHoldsChain(store, chain);
  });
}

test("without --yes it only shows what would go, and why the rest stays", async () => {
  const store = await syncRpc(await serveExecution(chain), WHOLE);
  const before = fingerprint(store);
  const { stdout } = await succeedOn(store, "prune", { "before-block": 1000 });
  assert.equal(
    stdout,
    "execution.blocks: would drop blocks 0 to 29; the last finalized block and all after it stay\n" +
      "nothing was changed; add --yes to drop these for good\n",
  );
  assert.equal(
    (await succeedOn(store, "prune", { before: "2001-01-01", yes: true })).stdout,
    "there is nothing to drop\n",
  );
  assert.deepEqual(fingerprint(store), before);

  assertFailed(await runOn(store, "prune", { yes: true }), /say what is to go/, BAD_USAGE);
  assertFailed(await runOn(store, "prune", { before: "7d", "before-block": 5 }), /not both/, BAD_USAGE);
  assertFailed(await trySyncRpc(await serveExecution(chain), { store, keep: "7d" }), /need --follow/, BAD_USAGE);
  assertFailed(
    await trySyncRpc(await serveExecution(chain), { store, keep: "7", follow: true }),
    /such as 90d/,
    BAD_USAGE,
  );
});

test("two ranges that were asked for apart are no fault, and a plain sync says what it passes over", async () => {
  const node = await serveExecution(chain);
  const store = await syncRpc(node, { ...WHOLE, "end-block": 5 });
  await syncRpc(node, { store, "start-block": 30 });
  await assertFinds(store, "status", []);
  assert.match(
    (await trySyncRpc(node, { store })).stderr,
    /passing over blocks 5 to 29, which no run has asked for; --start-block 5/,
  );
  await assertHoldsChain(store, chain, {
    ranges: [
      [0, 5],
      [30, END],
    ],
  });
});

test("a contract's events are cut at any block, but a factory's stay whole", async () => {
  const market = new LogChain({ logsAt: marketLogs() });
  const node = await serveLogs(market, 199);
  const contracts = { token: TRANSFERS };
  const { store } = await syncEvents(node, contracts);
  await succeedOn(store, "prune", { "before-block": 123, yes: true });
  await syncEvents(node, undefined, { store });
  await assertEvents(store, expectedEvents(market, contracts, [123, 200]));
  await assertSound(store);
  await syncEvents(node, undefined, { store, "start-block": 0 });
  await assertEvents(store, expectedEvents(market, contracts, [0, 200]));

  const pools = await syncEvents(node, POOLS);
  assert.match(
    (await succeedOn(pools.store, "prune", { "before-block": 123, yes: true })).stdout,
    /factory's children/,
  );
  await assertEvents(pools.store, expectedEvents(market, POOLS, [0, 200]));
});

test("the books outlive their inputs, and the next day still has what it needs", async () => {
  const devnet = await keepDevnet({
    secondsPerSlot: SECONDS_PER_SLOT,
    scenario: timetable(() => undefined),
    settings: { ALTAIR_FORK_EPOCH: 1 },
    headSlot: 145,
  });
  const store = await syncBooks(devnet, { ...during(devnet.chain, [1, 3]), "chunk-size": 8 });
  const before = (await readTable(store, "attestation_rewards")).length;
  const loaders = "blocks,rewards,attestation_rewards,sync_committee_rewards,validators";
  const { stdout } = await succeedOn(store, "prune", { before: dateOf(devnet.chain, 4), loaders, yes: true });
  assert.ok((await readTable(store, "attestation_rewards")).length < before / 2, stdout);
  await assertSound(store);

  await syncBooks(devnet, { store, until: dateOf(devnet.chain, 4) });
  await assertBooks(store, expectedBooks(devnet.chain, [1, 4]));
  await assertSound(store);
});
