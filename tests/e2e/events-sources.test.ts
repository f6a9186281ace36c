// Stored logs, checked receipts and eth_getLogs all give the same rows, on each store and through kills.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { type RunningChainkeep, startChainkeep } from "./support/chainkeep.ts";
import type { Flags, Range } from "./support/commands.ts";
import { LogChain } from "./support/events/chain.ts";
import { assertEvents } from "./support/events/checks.ts";
import { eventFlags, syncEvents } from "./support/events/commands.ts";
import { contractsFile } from "./support/events/contracts.ts";
import { MARKET, marketLogs, OTHER_TOKEN, TOKEN, TRANSFERS, transfer } from "./support/events/market.ts";
import { callsOf, serveLogs } from "./support/events/node.ts";
import { expectedEvents } from "./support/events/oracle.ts";
import { atMostBlocks } from "./support/events/refusals.ts";
import { rpcArguments, syncRpc } from "./support/execution/commands.ts";
import { assertSound, succeedOn } from "./support/repair/findings.ts";
import { seededBy } from "./support/seeds.ts";
import { FULL_SIZE, SIDE_BY_SIDE, startStores } from "./support/store-servers.ts";
import { readColumns, readExecutionTables } from "./support/tables.ts";

const { stores } = await startStores();
const { setting, seededBelow } = seededBy("CRASH_SEED");

const HEAD = 329;
const ALL: Range = [0, HEAD + 1];
const chain = new LogChain({ logsAt: marketLogs() });
const expected = expectedEvents(chain, MARKET, ALL);

for (const { kind, newStore } of stores) {
  describe(`on ${kind}`, () => {
    test("eth_getLogs gives unverified rows and no blocks, and --strict then verifies them from receipts", async () => {
      const { store } = await syncEvents(await serveLogs(chain, HEAD), MARKET, { store: newStore() });
      await assertEvents(store, expected, false);
      assert.deepEqual((await readExecutionTables(store, ["blocks"])).blocks, []);

      const node = await serveLogs(chain, HEAD);
      await syncEvents(node, undefined, { store, strict: true });
      await assertEvents(store, expected, true);
      assert.deepEqual(node.queries, []);
      await assertSound(store);
    });

    test("the store's own logs give verified rows with no node", async () => {
      const store = await syncRpc(await serveLogs(chain, HEAD), { "start-block": 0, store: newStore() });
      await succeedOn(store, "transform batch", { contracts: contractsFile(MARKET) });
      await assertEvents(store, expected, true);
      await assertSound(store);
    });

    test("one run takes stored logs, then eth_getLogs, then receipts above the finalized block", async () => {
      const node = await serveLogs(chain, { head: HEAD, finalized: 249 });
      const store = await syncRpc(node, { "start-block": 0, "end-block": 100, store: newStore() });
      await syncEvents(node, MARKET, { store, loaders: "events", "end-block": HEAD + 1 });
      await assertEvents(store, expected, (block) => block < 100 || block > node.finalized);
      for (const { range } of node.queries) assert.ok(range[0] >= 100 && range[1] <= 250, `asked for ${range}`);
    });
  });
}

for (const loaders of ["blocks,events", "blocks"]) {
  test(`--loaders ${loaders} with contracts indexes both, and asks for no logs`, async () => {
    const node = await serveLogs(chain, HEAD);
    const { store } = await syncEvents(node, MARKET, { loaders, "start-block": 0 });
    await assertEvents(store, expected, true);
    assert.equal((await readExecutionTables(store, ["blocks"])).blocks.length, HEAD + 1);
    assert.deepEqual(node.queries, []);
    assert.ok(callsOf(node, "eth_getBlockReceipts").length < 1.1 * HEAD, "the receipts were fetched twice");
  });
}

describe("--strict, where one block in 50 has a match,", () => {
  const logsAt = (number: number) => [transfer(number % 50 === 7 ? TOKEN : OTHER_TOKEN, number)];

  async function receiptsAskedOn(id: number): Promise<number> {
    const node = await serveLogs(new LogChain({ id, logsAt }), HEAD);
    const { store } = await syncEvents(node, { token: TRANSFERS }, { strict: true });
    await assertEvents(store, expectedEvents(node.chain, { token: TRANSFERS }, ALL), true);
    return new Set(callsOf(node, "eth_getBlockReceipts").map(({ params }) => params[0])).size;
  }

  test("skips the blocks that their bloom rules out", async () => assert.ok((await receiptsAskedOn(1337)) < 15));
  test("skips none on a chain whose blooms may be wrong", async () => assert.ok((await receiptsAskedOn(777)) > HEAD));
});

/** Counting from a call, and not from the start, lands alike on slow and fast machines. */
async function killedSync(flags: Flags, call: number, delayMs: number): Promise<boolean> {
  let running: RunningChainkeep | undefined;
  const node = await serveLogs(chain, HEAD, {
    getLogs: atMostBlocks(5),
    answer: () => void (node.calls.length === call && setTimeout(() => running?.child.kill("SIGKILL"), delayMs)),
  });
  running = startChainkeep(["sync", ...rpcArguments(node, eventFlags(MARKET, flags))]);
  const { code, signal, stderr } = await running.finished;
  assert.ok(signal === "SIGKILL" || code === 0, stderr);
  return signal === "SIGKILL";
}

const SOURCES: Record<string, { flags: Flags; calls: number; verified: boolean }> = {
  eth_getLogs: { flags: {}, calls: 150, verified: false },
  receipts: { flags: { strict: true }, calls: 500, verified: true },
  "blocks of the same run": { flags: { loaders: "blocks,events", "start-block": 0 }, calls: 650, verified: true },
};

// On a database each kill costs the wait for a lease to end.
describe("after SIGKILL at random moments, the same command ends with the right rows", SIDE_BY_SIDE, () => {
  for (const { kind, newStore } of stores) {
    for (const [source, { flags, calls, verified }] of Object.entries(SOURCES)) {
      const skip = kind === "clickhouse" && source !== "eth_getLogs" && !FULL_SIZE;
      test(`from ${source}, on ${kind}`, { skip }, async (context) => {
        context.diagnostic(setting);
        const store = newStore();
        const settings = { ...flags, store, "chunk-size": 10, workers: 2 };
        const attempts = (kind === "parquet" ? 4 : 1) * (FULL_SIZE ? 5 : 1);
        let kills = 0;
        for (let attempt = 0; attempt < attempts; attempt++) {
          const label = `${kind} ${source} ${attempt}`;
          const call = 10 + seededBelow(Math.floor(calls / Math.min(attempts + 1, 4)), `call ${label}`);
          if (await killedSync(settings, call, seededBelow(10, `delay ${label}`))) kills++;
          if ("store_info" in (await readColumns(store, "execution"))) await succeedOn(store, "verify");
        }
        assert.ok(kills > 0, "every run ended before its kill");
        await syncEvents(await serveLogs(chain, HEAD), MARKET, settings);
        await assertEvents(store, expected, verified);
        await assertSound(store);
      });
    }
  }
});
