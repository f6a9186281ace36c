// The store keeps the definitions of contracts, and a change to them costs only what is new.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { type Range, slotsIn } from "./support/commands.ts";
import { LogChain } from "./support/events/chain.ts";
import { assertEvents } from "./support/events/checks.ts";
import { syncEvents, trySyncEvents } from "./support/events/commands.ts";
import { type Contracts, contractsFile } from "./support/events/contracts.ts";
import * as market from "./support/events/market.ts";
import { callsOf, type LogNode, matcher, serveLogs } from "./support/events/node.ts";
import { expectedEvents } from "./support/events/oracle.ts";
import { atMostBlocks } from "./support/events/refusals.ts";
import { assertSound, succeedOn } from "./support/repair/findings.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { fingerprint } from "./support/store-files.ts";
import { startStores } from "./support/store-servers.ts";

const { APPROVAL, eventOf, HOLDERS, OTHER_TOKEN, TOKEN, TRANSFER, TRANSFERS } = market;
const { stores } = await startStores();

const HEAD = 599;
const ALL: Range = [0, HEAD + 1];
const chain = new LogChain({ logsAt: market.marketLogs() });
const expectedOf = (contracts: Contracts) => expectedEvents(chain, contracts, ALL);

/** The blocks in which the node was asked for a log that `contracts` has a row of. Probes of one block are left out. */
function fetchedAgain({ queries }: LogNode, contracts: Contracts): number[] {
  const rows = Object.values(expectedOf(contracts)).flat();
  const stored = new Set(rows.map((row) => `${row.block_number} ${row.log_index}`));
  return queries
    .filter(({ range }) => range[1] - range[0] > 1)
    .flatMap((query) => chain.logsIn(query.range, matcher(query)))
    .filter((log) => stored.has(`${Number(log.blockNumber)} ${Number(log.logIndex)}`))
    .map((log) => Number(log.blockNumber));
}

describe("only what is new is fetched for", () => {
  const first = { ...TRANSFERS, start_block: 250, end_block: 450 };
  const CHANGES: Record<string, Contracts> = {
    "a new contract": { other: { ...TRANSFERS, address: OTHER_TOKEN } },
    "a new address": { token: { ...first, address: [TOKEN, OTHER_TOKEN] } },
    "a new event": { token: { ...first, abi: [TRANSFER, APPROVAL] } },
    "an earlier start": { token: { ...first, start_block: 33 } },
    "a later end": { token: { ...first, end_block: 577 } },
  };
  for (const [change, contracts] of Object.entries(CHANGES)) {
    for (const { kind, newStore } of change === "a new address" ? stores : stores.slice(0, 1)) {
      test(`${change}, on ${kind}`, async () => {
        const { store } = await syncEvents(await serveLogs(chain, HEAD), { token: first }, { store: newStore() });
        await assertEvents(store, expectedOf({ token: first }));
        const node = await serveLogs(chain, HEAD);
        await syncEvents(node, contracts, { store });
        await assertEvents(store, expectedOf({ token: first, ...contracts }));
        assert.deepEqual(fetchedAgain(node, { token: first }), []);
        await assertSound(store);
      });
    }
  }
});

test("the same command again fetches nothing, and a plain sync goes on with every contract", async () => {
  const [token, other] = [TRANSFERS, { ...TRANSFERS, address: OTHER_TOKEN }];
  const { store } = await syncEvents(await serveLogs(chain, 349), { token });
  await syncEvents(await serveLogs(chain, 349), { other }, { store });
  const node = await serveLogs(chain, 349);
  await syncEvents(node, { token }, { store });
  assert.deepEqual([node.queries, callsOf(node, "eth_getBlockReceipts")], [[], []]);

  node.head = node.finalized = HEAD;
  await syncEvents(node, undefined, { store });
  await assertEvents(store, expectedOf({ token, other }));
  for (const { range } of node.queries) assert.ok(range[0] >= 350, `asked again for ${range}`);
});

for (const { kind, newStore } of stores) {
  test(`a corrected ABI decodes the kept logs again with no node, on ${kind}`, async () => {
    const mistaken = { ...TRANSFERS, abi: [eventOf("Transfer(address indexed from, address to, uint256 value)")] };
    const { store } = await syncEvents(await serveLogs(chain, HEAD), { token: mistaken }, { store: newStore() });
    assert.deepEqual(expectedOf({ token: mistaken }).token_evt_transfer, []);
    await assertEvents(store, expectedOf({ token: mistaken }));

    await succeedOn(store, "transform batch", { contracts: contractsFile({ token: TRANSFERS }) });
    await assertEvents(store, expectedOf({ token: TRANSFERS }), false);
    await assertSound(store);
  });

  test(`two processes that add a contract each at once end with both, on ${kind}`, async () => {
    const node = await serveLogs(chain, HEAD, { getLogs: atMostBlocks(20) });
    const [store, other] = [newStore(), { ...TRANSFERS, address: OTHER_TOKEN }];
    await Promise.all([market.MARKET, { other }].map((contracts) => syncEvents(node, contracts, { store })));
    await assertEvents(store, expectedOf({ ...market.MARKET, other }));
    await assertSound(store);
  });
}

test("three processes with the same command share one store", async () => {
  const [node, store] = [await serveLogs(chain, HEAD, { getLogs: atMostBlocks(20) }), scratchDirectory()];
  await Promise.all(slotsIn([0, 3]).map(() => syncEvents(node, market.MARKET, { store, "chunk-size": 10 })));
  await assertEvents(store, expectedOf(market.MARKET));
  await assertSound(store);
});

test("a definition that would change a table's columns is refused with the way out, and changes nothing", async () => {
  const node = await serveLogs(chain, HEAD);
  const { store } = await syncEvents(node, { token: TRANSFERS });
  const before = fingerprint(store);
  const abi = [eventOf("Transfer(address indexed src, address indexed dst, uint256 wad)")];
  const { code, stderr } = await trySyncEvents(node, { token: { ...TRANSFERS, abi } }, { store });
  assert.notEqual(code, 0);
  assert.match(stderr, /token_evt_transfer.*(another|new|other) name/s);
  assert.deepEqual(fingerprint(store), before);
  await syncEvents(node, { renamed: { ...TRANSFERS, abi } }, { store });
  await assertEvents(store, expectedOf({ token: TRANSFERS, renamed: { ...TRANSFERS, abi } }));
});

describe("where", () => {
  const [alice, bob, carol] = HOLDERS;
  const contracts: Contracts = {
    incoming: { ...TRANSFERS, where: { to: alice } },
    between: { ...TRANSFERS, address: undefined, where: { from: [bob, carol], to: alice } },
  };

  for (const [source, flags] of Object.entries({ eth_getLogs: {}, receipts: { strict: true } as const })) {
    test(`keeps only the logs with those arguments, from ${source}`, async () => {
      const node = await serveLogs(chain, HEAD);
      await assertEvents((await syncEvents(node, contracts, flags)).store, expectedOf(contracts));
      const unfiltered = node.queries.filter(({ range, topics }) => range[1] - range[0] > 1 && !topics[2]);
      assert.deepEqual(unfiltered, []);
    });
  }

  test("takes in the logs of a value that is added later", async () => {
    const node = await serveLogs(chain, HEAD);
    const { store } = await syncEvents(node, { incoming: contracts.incoming });
    const wider = { incoming: { ...TRANSFERS, where: { to: [alice, bob] } } };
    await syncEvents(node, wider, { store });
    await assertEvents(store, expectedOf(wider));
  });
});
