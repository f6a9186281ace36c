// A run completes whatever a node's limit on eth_getLogs is, and however it says so.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { slotsIn } from "./support/commands.ts";
import { LogChain } from "./support/events/chain.ts";
import { assertEvents } from "./support/events/checks.ts";
import { syncEvents } from "./support/events/commands.ts";
import { OTHER_TOKEN, TOKEN, TRANSFERS, transfer } from "./support/events/market.ts";
import { type Behaviour, callsOf, type LogNode, serveLogs, widthOf } from "./support/events/node.ts";
import { expectedEvents } from "./support/events/oracle.ts";
import { atMostBlocks, BLOCK_LIMITS, type Limit, LOG_LIMITS, limitedTo } from "./support/events/refusals.ts";
import { PATIENT } from "./support/execution/commands.ts";
import { FULL_SIZE } from "./support/store-servers.ts";

const CONTRACTS = { token: TRANSFERS };

const sparse = (stride: number) =>
  new LogChain({
    id: 777,
    madeUpHashes: true,
    stride,
    logsAt: (number) => [transfer(OTHER_TOKEN, number), transfer(TOKEN, number)],
  });

const dense = (logsOf: (number: number) => number) =>
  new LogChain({ logsAt: (number) => slotsIn([0, logsOf(number)]).map((index) => transfer(TOKEN, number + index)) });

async function assertCompletes(chain: LogChain, end: number, behaviour: Behaviour): Promise<LogNode> {
  const node = await serveLogs(chain, end - 1, behaviour);
  const { store } = await syncEvents(node, CONTRACTS, PATIENT);
  await assertEvents(store, expectedEvents(chain, CONTRACTS, [0, end]));
  return node;
}

/** The limit was met, and the run went on with eth_getLogs. */
async function assertLearns(chain: LogChain, end: number, limit: Limit, behaviour: Behaviour = {}): Promise<LogNode> {
  let refusals = 0;
  const refusal: Limit["refusal"] = (...about) => {
    refusals++;
    return limit.refusal(...about);
  };
  const node = await assertCompletes(chain, end, { ...behaviour, getLogs: limitedTo({ ...limit, refusal }) });
  assert.ok(refusals > 0, "the limit was never met");
  assert.ok(callsOf(node, "eth_getBlockReceipts").length < end / 10, "the run fell back on receipts");
  return node;
}

describe("a limit on blocks is learnt, with at most three times the calls that it needs, from", () => {
  for (const [who, limit] of Object.entries(BLOCK_LIMITS)) {
    for (const batches of who.includes("Ankr") || who.includes("nobody") ? [true, false] : [true]) {
      test(batches ? who : `${who}, which takes no batches`, async () => {
        const { blocks = 0 } = limit;
        const { queries } = await assertLearns(sparse(blocks - 1), 60 * blocks, limit, { batches });
        assert.ok(queries.length <= 3 * 60, `${queries.length} calls of eth_getLogs`);
      });
    }
  }
});

describe("a limit on logs is kept to, where a burst follows a long calm, on", () => {
  // A reply may be held to less than its refusal says, which keeps the chain small.
  const scale = FULL_SIZE ? 1 : 1 / 20;
  for (const [who, { logs = 0, refusal }] of Object.entries(LOG_LIMITS)) {
    test(who, async () => {
      const chain = dense((number) =>
        number >= 900 && number < 930 ? (logs * scale) / 10 + 1 : Number(number % 50 === 0),
      );
      await assertLearns(chain, 1200, { logs: logs * scale, refusal });
    });
  }
});

test("one block with more logs than a reply may hold is taken from its receipts", async () => {
  const chain = dense((number) => (number === 123 ? 150 : number % 2));
  await assertCompletes(chain, 300, { getLogs: limitedTo({ ...LOG_LIMITS.Infura, logs: 100 }) });
});

test("a limit of ten blocks is kept to", async () => {
  const { queries } = await assertCompletes(sparse(7), 1000, { getLogs: atMostBlocks(10) });
  assert.ok(queries.length <= 300, `${queries.length} calls of eth_getLogs`);
});

test("the window grows again after a burst has shrunk it", async () => {
  const chain = new LogChain({
    id: 777,
    madeUpHashes: true,
    stride: 100,
    logsAt: (number) => slotsIn([0, number < 1000 ? 90 : 0]).map((index) => transfer(TOKEN, index)),
  });
  const { queries } = await assertLearns(chain, 1_000_000, { ...LOG_LIMITS.Erigon, logs: 100 });
  assert.ok(Math.max(...queries.filter(({ range }) => range[0] > 1000).map(widthOf)) >= 10_000);
  assert.ok(queries.length < 300, `${queries.length} calls of eth_getLogs`);
});

test("logs with no timestamps get them from headers, on a chain with uneven block times", async () => {
  // Every block has a log, as on a public network, so no headers go to a sample's search for one.
  const logsAt = (number: number) => [transfer(number % 211 === 0 ? TOKEN : OTHER_TOKEN, number)];
  const node = await assertCompletes(new LogChain({ id: 777, madeUpHashes: true, logsAt }), 20_000, {
    timestamps: false,
  });
  // Each query goes with the header of its last block, and the samples that add queries are drawn at random.
  const lastBlocks = new Set(node.queries.map(({ range }) => range[1] - 1));
  const headers = callsOf(node, "eth_getBlockByNumber").filter(
    ({ params }) => !params[1] && !lastBlocks.has(Number(params[0])),
  );
  assert.ok(headers.length < 95 + 15, `${headers.length} headers for 95 blocks with logs`);
});
