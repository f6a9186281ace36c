// What long ranges cost in calls to a metered node, and in the store's bookkeeping.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { describe, test } from "node:test";
import { slotsIn } from "./support/commands.ts";
import { LogChain } from "./support/events/chain.ts";
import { assertEvents } from "./support/events/checks.ts";
import { syncEvents } from "./support/events/commands.ts";
import { OTHER_TOKEN, TOKEN, TRANSFERS, transfer } from "./support/events/market.ts";
import { serveLogs } from "./support/events/node.ts";
import { expectedEvents } from "./support/events/oracle.ts";
import { BLOCK_LIMITS, limitedTo } from "./support/events/refusals.ts";
import { seededBy } from "./support/seeds.ts";
import { readExecutionTables } from "./support/tables.ts";

const { seededBelow } = seededBy("COST_SEED");

describe("20 million blocks with 10,000 matches, at 10,000 blocks a request, take few calls, rows and files", () => {
  const [blocks, stride] = [20_000_000, 500];
  // One of each four blocks with logs has a match.
  const hasMatch = (index: number) => index % 4 === seededBelow(4, `match ${Math.floor(index / 4)}`);
  const logsAt = (number: number) => [transfer(hasMatch(number / stride) ? TOKEN : OTHER_TOKEN, number)];
  const chain = new LogChain({ id: 777, madeUpHashes: true, stride, logsAt });
  const expected = expectedEvents(chain, { token: TRANSFERS }, [0, blocks]);
  assert.equal(expected.token_evt_transfer.length, 10_000);

  // The default depends on the machine's cores.
  for (const workers of [3, 17]) {
    test(`with ${workers} workers`, async (context) => {
      const node = await serveLogs(chain, blocks - 1, { getLogs: limitedTo(BLOCK_LIMITS.Infura) });
      const { store } = await syncEvents(node, { token: TRANSFERS }, { workers });
      await assertEvents(store, expected, false);

      const records = await readExecutionTables(store, ["coverage", "load_state_chunks", "transformer_progress"]);
      const rows = Object.values(records).flat().length;
      const files = readdirSync(store, { recursive: true, withFileTypes: true }).filter((entry) =>
        entry.isFile(),
      ).length;
      const figures = `${node.calls.length} calls, ${rows} rows of coverage and chunks, ${files} files`;
      context.diagnostic(figures);
      assert.ok(node.calls.length <= 4500 && rows <= 2000 && files <= 500, figures);
    });
  }
});

describe("a week of a token that is in every mainnet block, at 500 blocks a request,", () => {
  const [first, slots, firstTime] = [21_000_000, 7 * 7200, 1_729_345_547];
  // One slot in a hundred is missed.
  const times = slotsIn([0, slots]).flatMap((slot) => (seededBelow(100, `slot ${slot}`) ? firstTime + 12 * slot : []));
  const end = first + times.length;
  const chain = new LogChain({
    id: 1,
    first,
    logsAt: (number) => [transfer(TOKEN, number)],
    timestampOf: (number) => times[number - first],
  });
  const contracts = { token: { ...TRANSFERS, start_block: first } };
  const expected = expectedEvents(chain, contracts, [first, end]);

  for (const { timestamps, most } of [
    { timestamps: true, most: 500 },
    { timestamps: false, most: 6000 },
  ]) {
    test(`takes under ${most} calls ${timestamps ? "with" : "without"} timestamps in the logs`, async (context) => {
      const node = await serveLogs(chain, end - 1, {
        timestamps,
        getLogs: limitedTo(BLOCK_LIMITS["Alchemy's free plan"]),
      });
      const { store } = await syncEvents(node, contracts);
      context.diagnostic(`${node.calls.length} calls`);
      await assertEvents(store, expected, false);
      assert.ok(node.calls.length < most, `${node.calls.length} calls`);
    });
  }
});
