// A factory's children are found, and indexed from the block that made them.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { type Flags, slotsIn } from "./support/commands.ts";
import { type Log, LogChain } from "./support/events/chain.ts";
import { assertEvents } from "./support/events/checks.ts";
import { syncEvents } from "./support/events/commands.ts";
import type { Contracts } from "./support/events/contracts.ts";
import { addressOf, creation, FACTORY, marketLogs, POOL_CREATED, POOLS, SWAP, swap } from "./support/events/market.ts";
import { type Behaviour, serveLogs } from "./support/events/node.ts";
import { expectedEvents } from "./support/events/oracle.ts";
import { atMostBlocks } from "./support/events/refusals.ts";
import { refusal } from "./support/execution/node.ts";
import { assertSound } from "./support/repair/findings.ts";
import { column } from "./support/rows.ts";
import { FULL_SIZE } from "./support/store-servers.ts";

const HEAD = 399;
const [POOL, HOOK, STRANGER] = ["pool", "hook", "stranger"].map(addressOf);
const market = new LogChain({ logsAt: marketLogs() });

const chainOf = (blocks: Record<number, Log[]>) => new LogChain({ logsAt: (number) => blocks[number] ?? [] });

const SOURCES: Record<string, Flags> = {
  eth_getLogs: {},
  receipts: { strict: true },
  "stored logs": { loaders: "blocks,events", "start-block": 0 },
};

for (const [source, flags] of Object.entries(SOURCES)) {
  describe(`from ${source}`, () => {
    test("a child counts from its constructor's logs on, once, and a stranger's child not at all", async () => {
      const chain = chainOf({
        10: [swap(POOL, 1)],
        150: [swap(POOL, 2), creation(FACTORY, POOL), swap(POOL, 3), creation(STRANGER, HOOK), swap(HOOK, 4)],
        151: [creation(FACTORY, POOL), swap(POOL, 5)],
        [HEAD]: [swap(POOL, 6), swap(STRANGER, 7)],
      });
      const expected = expectedEvents(chain, POOLS, [0, HEAD + 1]);
      assert.deepEqual(column(expected.pool_evt_swap, "sqrt_price_x96"), ["2", "3", "5", "6"]);
      await assertEvents((await syncEvents(await serveLogs(chain, HEAD), POOLS, flags)).store, expected);
    });

    test("a child that is a factory itself has children, even in its own block", async () => {
      const contracts: Contracts = {
        hook: { factory: { contract: "pool", event: "PoolCreated", parameter: "pool" }, abi: [SWAP] },
        pool: { ...POOLS.pool, abi: [SWAP, POOL_CREATED] },
        factory: POOLS.factory,
      };
      const chain = chainOf({
        50: [swap(HOOK, 1), creation(POOL, HOOK), creation(FACTORY, POOL)],
        250: [creation(POOL, STRANGER), swap(HOOK, 2)],
        350: [swap(STRANGER, 3), swap(POOL, 4)],
      });
      const expected = expectedEvents(chain, contracts, [0, HEAD + 1]);
      assert.deepEqual(column(expected.hook_evt_swap, "sqrt_price_x96"), ["1", "2", "3"]);
      await assertEvents((await syncEvents(await serveLogs(chain, HEAD), contracts, flags)).store, expected);
    });
  });
}

test("children that were made before the run's start are indexed from that start", async () => {
  const { store } = await syncEvents(await serveLogs(market, HEAD), POOLS, { "start-block": 250 });
  const { pool_evt_swap, contract_children } = expectedEvents(market, POOLS, [250, HEAD + 1]);
  await assertEvents(store, { pool_evt_swap, contract_children });
  await assertSound(store);
});

test("a factory that is given by its address is searched from its deployment", async () => {
  const factory = { contract: FACTORY, event: "PoolCreated(address indexed token, address pool)", parameter: "pool" };
  const node = await serveLogs(market, HEAD, { deployments: { [FACTORY]: 1 } });
  const { store } = await syncEvents(node, { pool: { factory, abi: [SWAP] } }, { "start-block": 250 });
  const { pool_evt_swap, contract_children } = expectedEvents(market, POOLS, [250, HEAD + 1]);
  await assertEvents(store, { pool_evt_swap, contract_children });
});

test("a later run goes on with the children that an earlier one found", async () => {
  const { store } = await syncEvents(await serveLogs(market, 249), POOLS);
  const node = await serveLogs(market, HEAD);
  await syncEvents(node, undefined, { store });
  await assertEvents(store, expectedEvents(market, POOLS, [0, HEAD + 1]));
  for (const { range } of node.queries) assert.ok(range[0] >= 250, `asked again for ${range}`);
});

test("children that are defined after their factory was indexed are found", async () => {
  const node = await serveLogs(market, HEAD);
  const { store } = await syncEvents(node, { factory: POOLS.factory });
  await syncEvents(node, POOLS, { store });
  await assertEvents(store, expectedEvents(market, POOLS, [0, HEAD + 1]));
});

test("with narrow windows and many workers, no child's logs are fetched before it is known", async () => {
  const node = await serveLogs(market, 2999, { getLogs: atMostBlocks(25) });
  const { store } = await syncEvents(node, POOLS, { workers: 6, "chunk-size": 10 });
  await assertEvents(store, expectedEvents(market, POOLS, [0, 3000]));
});

test("a node that hides a third of the creations costs no child its logs", async () => {
  const hidden = (block: number) => block >= 130 && block < 270;
  const getLogs: Behaviour["getLogs"] = (query, honest) =>
    honest(query).filter((log) => !hidden(Number(log.blockNumber)));
  const { store } = await syncEvents(await serveLogs(market, HEAD, { getLogs }), POOLS);
  await assertEvents(store, expectedEvents(market, POOLS, [0, HEAD + 1]));
});

const CHILDREN = FULL_SIZE ? 100_000 : 10_000;

test(`${CHILDREN} children are indexed from a node that takes 1,000 addresses a request`, async (context) => {
  const [perBlock, stride] = [50, 100];
  const end = (CHILDREN / perBlock) * stride;
  const child = (index: number) => addressOf(`child ${index}`);
  const blocks = slotsIn([0, CHILDREN / perBlock]).map((step) => [
    ...slotsIn([step * perBlock, (step + 1) * perBlock]).map((index) => creation(FACTORY, child(index))),
    ...[0, 7 * step, (step + 1) * perBlock - 1, (step + 1) * perBlock].map((index) => swap(child(index), step)),
  ]);
  const chain = new LogChain({ id: 777, madeUpHashes: true, stride, logsAt: (number) => blocks[number / stride] });
  const getLogs: Behaviour["getLogs"] = (query, honest) =>
    Number(query.addresses?.length) > 1000
      ? refusal(-32602, "exceed max addresses")
      : atMostBlocks(10_000)(query, honest);
  const node = await serveLogs(chain, end - 1, { getLogs });
  const { store } = await syncEvents(node, POOLS);
  context.diagnostic(`${node.calls.length} calls`);
  await assertEvents(store, expectedEvents(chain, POOLS, [0, end]));
  assert.ok(node.calls.length < 1000, `${node.calls.length} calls`);
});
