// With no file of contracts, the verbs of upkeep report on event tables, and find and mend their damage.

import assert from "node:assert/strict";
import { rmSync, statSync, truncateSync } from "node:fs";
import { describe, test } from "node:test";
import { FAILURE } from "./support/commands.ts";
import { LogChain } from "./support/events/chain.ts";
import { assertEvents } from "./support/events/checks.ts";
import { syncEvents } from "./support/events/commands.ts";
import { MARKET, marketLogs } from "./support/events/market.ts";
import { serveLogs } from "./support/events/node.ts";
import { expectedEvents } from "./support/events/oracle.ts";
import { assertSound, runOn, runPrinted, succeedOn } from "./support/repair/findings.ts";
import { rangesOfFiles, tamperWith } from "./support/store-files.ts";

const HEAD = 399;
const chain = new LogChain({ logsAt: marketLogs() });
const expected = expectedEvents(chain, MARKET, [0, HEAD + 1]);

async function filledStore() {
  const node = await serveLogs(chain, HEAD);
  return { node, ...(await syncEvents(node, MARKET)) };
}

const firstFile = (store: string, table: string): string => [...rangesOfFiles(store, table, "execution").keys()][0];
const cutInHalf = (file: string): void => truncateSync(file, Math.floor(statSync(file).size / 2));

test("status tells how far the events are complete, and neither verify nor maintain check finds a fault", async () => {
  const { store } = await filledStore();
  const { stdout } = await succeedOn(store, "status");
  assert.match(stdout, /events/);
  assert.match(stdout, new RegExp(`^execution.events +100% +blocks 0 to ${HEAD} `, "m"));
  await assertSound(store);
});

describe("verify finds, and the commands that it prints mend,", () => {
  const DAMAGE: Record<string, { harm(store: string): unknown; needsNode?: boolean }> = {
    "an event table's file that is cut short": { harm: (store) => cutInHalf(firstFile(store, "token_evt_transfer")) },
    "an event table's file that is gone": { harm: (store) => rmSync(firstFile(store, "pool_evt_swap")) },
    "an amount that was changed": {
      harm: (store) =>
        tamperWith(store, "token_evt_transfer", "SELECT * REPLACE ('1' AS value) FROM original", "execution"),
    },
    "undecoded logs that are gone": { harm: (store) => rmSync(firstFile(store, "undecoded_logs")) },
    "children that are gone": { harm: (store) => rmSync(firstFile(store, "contract_children")) },
    "kept logs that are cut short": { harm: (store) => cutInHalf(firstFile(store, "raw_events")), needsNode: true },
    "kept logs that are gone": { harm: (store) => rmSync(firstFile(store, "raw_events")), needsNode: true },
  };
  for (const [damage, { harm, needsNode }] of Object.entries(DAMAGE)) {
    test(needsNode ? damage : `${damage}, with no node`, async () => {
      const { store, node } = await filledStore();
      await harm(store);
      const report = await runOn(store, "verify");
      assert.equal(report.code, FAILURE, report.stdout + report.stderr);
      assert.match(report.findings.join(), /^execution\.events, blocks/);
      await runPrinted(store, report, needsNode ? { url: "", rpc: node.url } : undefined);
      await assertEvents(store, expected);
      await assertSound(store);
    });
  }
});

test("maintain fix --force replaces an event table's file that is gone", async () => {
  const { store, node } = await filledStore();
  rmSync(firstFile(store, "token_evt_transfer"));
  await succeedOn(store, "maintain fix", { rpc: node.url, force: true });
  await assertEvents(store, expected);
  await assertSound(store);
});

test("given both ends, maintain check finds what two runs have left out, and maintain fix fills it", async () => {
  const [node, contracts] = [await serveLogs(chain, HEAD), { token: MARKET.token }];
  const { store } = await syncEvents(node, contracts, { "end-block": 130 });
  await syncEvents(node, undefined, { store, "start-block": 270 });
  assert.deepEqual((await runOn(store, "maintain check")).findings, []);
  const whole = { "start-block": 0, "end-block": HEAD + 1 };
  assert.deepEqual((await runOn(store, "maintain check", whole)).findings, [
    "execution.events, blocks 130 to 269: gap",
  ]);
  await succeedOn(store, "maintain fix", { ...whole, rpc: node.url });
  await assertEvents(store, expectedEvents(chain, contracts, [0, HEAD + 1]));
  await assertSound(store);
});

test("blocks between two runs that were searched only for children are not taken for complete", async () => {
  const node = await serveLogs(chain, HEAD);
  const { store } = await syncEvents(node, MARKET, { "end-block": 130 });
  await syncEvents(node, undefined, { store, "start-block": 270 });
  await succeedOn(store, "maintain fix", { rpc: node.url });
  await assertEvents(store, expected);
  await assertSound(store);
});

test("--no-raw gives the same rows and keeps no logs, in later runs too", async () => {
  const { store } = await syncEvents(await serveLogs(chain, 249), MARKET, { "no-raw": true });
  await syncEvents(await serveLogs(chain, HEAD), undefined, { store });
  await assertEvents(store, expected);
  assert.deepEqual([...rangesOfFiles(store, "raw_events", "execution")], []);
  await succeedOn(store, "maintain check");
});
