// A node whose eth_getLogs is silently wrong does not get its rows into the store.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { toHex } from "viem";
import { type Node, type Range, slotsIn } from "./support/commands.ts";
import { type ChainPlan, LogChain, type PlacedLog } from "./support/events/chain.ts";
import { assertEvents } from "./support/events/checks.ts";
import { syncEvents } from "./support/events/commands.ts";
import { approval, OTHER_TOKEN, TOKEN, TRANSFERS, transfer } from "./support/events/market.ts";
import { type Behaviour, callsOf, type Query, serveLogs } from "./support/events/node.ts";
import { expectedEvents } from "./support/events/oracle.ts";
import { BLOCK_LIMITS, limitedTo } from "./support/events/refusals.ts";
import { PATIENT } from "./support/execution/commands.ts";
import { refusal } from "./support/execution/node.ts";
import { succeedOn } from "./support/repair/findings.ts";
import { proxyTo } from "./support/servers.ts";

const CONTRACTS = { token: TRANSFERS };
const END = 900;
const HEAD = END - 1;

const withMatchEvery = (period: number, others = 2): ChainPlan["logsAt"] => {
  return (number) => [
    ...(number % others === 0 ? [transfer(OTHER_TOKEN, number), approval(TOKEN, number)] : []),
    ...(number % period === period - 1 ? [transfer(TOKEN, number)] : []),
  ];
};

const busy = new LogChain({ logsAt: withMatchEvery(1) });

const CHAINS: Record<string, LogChain> = {
  "a match in every block": busy,
  "a match in one block of 40": new LogChain({ logsAt: withMatchEvery(40, 1) }),
  "a match in one block of 7, and most others empty": new LogChain({ logsAt: withMatchEvery(7, 100) }),
  "a match in one block of 30, and no other logs": new LogChain({ logsAt: withMatchEvery(30, END) }),
};

/** Gives the run's log. */
async function assertEndsRight(nodes: Node | Node[], chain: LogChain): Promise<string> {
  const { store, stderr } = await syncEvents(nodes, CONTRACTS, { ...PATIENT, "end-block": END });
  await assertEvents(store, expectedEvents(chain, CONTRACTS, [0, END]));
  await succeedOn(store, "verify");
  return stderr;
}

const warnsOf = (log: string, { url }: Node): boolean => new RegExp(` warning .*${new URL(url).host}\\b`).test(log);

const editing = (edit: (logs: PlacedLog[], query: Query) => PlacedLog[]): Behaviour => ({
  getLogs: (query, honest) => edit(honest(query), query),
});

const blindTo = ([start, end]: Range): Behaviour =>
  editing((logs) => logs.filter(({ blockNumber }) => Number(blockNumber) < start || Number(blockNumber) >= end));

describe("a node that cuts its replies at 1,000 logs", () => {
  const CUTS: Record<string, (number: number) => number> = {
    "in the middle of a block": () => 7,
    "between two blocks": () => 10,
    "within one block that has more": (number) => (number === 456 ? 1200 : number % 2),
  };
  for (const [where, countAt] of Object.entries(CUTS)) {
    test(where, async () => {
      const chain = new LogChain({
        logsAt: (at) => slotsIn([0, countAt(at)]).map((index) => transfer(TOKEN, at + index)),
      });
      let cuts = 0;
      const cutting = editing((logs) => {
        if (logs.length > 1000) cuts++;
        return logs.slice(0, 1000);
      });
      await assertEndsRight(await serveLogs(chain, HEAD, cutting), chain);
      assert.ok(cuts > 0);
    });
  }
});

describe("a node that lags", () => {
  test("as one of the backends behind a balancer", async () => {
    const [fresh, stale] = await Promise.all([serveLogs(busy, HEAD), serveLogs(busy, HEAD - 150)]);
    let turn = 0;
    const balancer = await proxyTo(fresh, async ({ body }, forward) => {
      if (!body.includes("eth_getLogs") || turn++ % 3 === 2) return forward();
      const reply = await fetch(stale.url, { method: "POST", body: String(body) });
      return { status: reply.status, body: await reply.text() };
    });
    await assertEndsRight(balancer, busy);
    assert.ok(stale.queries.some(({ range }) => range[1] > stale.head + 1));
  });

  test("beside one that does not", async () => {
    await assertEndsRight(await Promise.all([serveLogs(busy, HEAD - 400), serveLogs(busy, HEAD)]), busy);
  });

  for (const [period, lag] of [
    [1, 5],
    [7, 50],
  ]) {
    test(`only in its index of logs, by ${lag} blocks, with a match in one block of ${period}`, async () => {
      const chain = new LogChain({ logsAt: withMatchEvery(period, 1) });
      await assertEndsRight(await serveLogs(chain, HEAD, blindTo([END - lag, END])), chain);
    });
  }
});

for (const [name, chain] of Object.entries(CHAINS)) {
  describe(`with ${name}, a node that answers [] for`, () => {
    for (const [index, third] of ["first", "middle", "last"].entries()) {
      test(`the ${third} third of the range is named, and receipts are used`, async () => {
        const node = await serveLogs(chain, HEAD, blindTo([(index * END) / 3, ((index + 1) * END) / 3]));
        const log = await assertEndsRight(node, chain);
        assert.ok(warnsOf(log, node), log);
      });
    }

    test("a third of the range leaves it to an honest one, which is not blamed", async () => {
      const [blind, honest] = await Promise.all([serveLogs(chain, HEAD, blindTo([300, 600])), serveLogs(chain, HEAD)]);
      const log = await assertEndsRight([blind, honest], chain);
      assert.ok(!warnsOf(log, honest), log);
      assert.ok([blind, honest].flatMap((node) => callsOf(node, "eth_getBlockReceipts")).length < END / 3);
    });
  });
}

describe("with windows that are narrower than the gaps between a chain's logs, a node that answers [] for", () => {
  const chain = new LogChain({ logsAt: withMatchEvery(60, END) });
  for (const [index, third] of ["first", "middle", "last"].entries()) {
    test(`the ${third} third of the range is named`, async () => {
      const limited = limitedTo({ ...BLOCK_LIMITS.geth, blocks: 2 });
      const blind = blindTo([(index * END) / 3, ((index + 1) * END) / 3]);
      const getLogs: Behaviour["getLogs"] = (query, honest) => limited(query, (part) => blind.getLogs(part, honest));
      const node = await serveLogs(chain, HEAD, { getLogs });
      const log = await assertEndsRight(node, chain);
      assert.ok(warnsOf(log, node), log);
    });
  }
});

test("a node that answers [] to every window that touches a third of the range", async () => {
  const limited = limitedTo({ ...BLOCK_LIMITS.geth, blocks: 100 });
  const getLogs: Behaviour["getLogs"] = (query, honest) =>
    limited(query, query.range[0] < 600 && query.range[1] > 300 ? () => [] : honest);
  await assertEndsRight(await serveLogs(busy, HEAD, { getLogs }), busy);
});

describe("the rows are right from a node that", () => {
  const ignoring = (part: Partial<Query>): Behaviour => ({ getLogs: (query, honest) => honest({ ...query, ...part }) });
  const FAULTS: Record<string, Behaviour> = {
    "ignores the addresses": ignoring({ addresses: undefined }),
    "ignores the topics": ignoring({ topics: [] }),
    "ignores the range": ignoring({ range: [0, END] }),
    "gives each log twice": editing((logs) => logs.flatMap((log) => [log, log])),
    "gives the logs in reverse": editing((logs) => logs.toReversed()),
    "adds logs that a reorg removed": editing((logs) =>
      logs.flatMap((log) => [{ ...log, blockHash: toHex(1, { size: 32 }), removed: true }, log]),
    ),
    "counts logs from 0 in each transaction": editing((logs) => logs.map((log) => ({ ...log, logIndex: "0x0" }))),
    "gives every log the time 0": editing((logs) => logs.map((log) => ({ ...log, blockTimestamp: "0x0" }))),
    "gives other amounts": editing((logs) => logs.map((log) => ({ ...log, data: toHex(1, { size: 32 }) }))),
    "has no eth_getLogs": { getLogs: () => refusal(-32601, "the method eth_getLogs does not exist") },
    "forbids eth_getLogs": { getLogs: () => ({ ...refusal(-32001, "method not allowed"), status: 403 }) },
  };
  for (const [fault, behaviour] of Object.entries(FAULTS)) {
    test(fault, async () => void (await assertEndsRight(await serveLogs(busy, HEAD, behaviour), busy)));
  }
});

for (const [name, chain] of Object.entries(CHAINS)) {
  test(`with ${name}, an honest node is not blamed`, async () => {
    assert.doesNotMatch(await assertEndsRight(await serveLogs(chain, HEAD), chain), / warning /);
  });
}

test("the samples of an honest node on a busy chain take few receipts", async () => {
  const node = await serveLogs(busy, HEAD);
  await assertEndsRight(node, busy);
  assert.ok(callsOf(node, "eth_getBlockReceipts").length < 20);
});
