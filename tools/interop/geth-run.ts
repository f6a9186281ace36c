// Holds stores of blocks and of events against a real geth: while it runs, after a clean restart, and after a crash.

import assert from "node:assert/strict";
import { expectedExecutionTables } from "../../tests/e2e/support/execution/oracle.ts";
import { column, EXECUTION_TABLES } from "../../tests/e2e/support/rows.ts";
import { blockNumberAt } from "../devnet/json-rpc.ts";
import { eventStores } from "./event-stores.ts";
import { type Geth, startGeth } from "./geth.ts";
import { verify } from "./indexer.ts";
import { deployMarket } from "./market.ts";
import type { Report } from "./report.ts";
import { compareSources } from "./sources.ts";
import { FollowedStore, runPrintedFix, syncedStore } from "./stores.ts";
import { growTo, TRANSACTION_TYPES } from "./traffic.ts";

/** `geth --dev` finalizes each block whose number is a multiple of this. */
const EPOCH = 32;

/** A comparison proves nothing of what the traffic has left out. */
async function requireEveryKind({ url }: Geth): Promise<void> {
  const tables = await expectedExecutionTables(url);
  for (const table of EXECUTION_TABLES) assert.ok(tables[table].length > 0, `the traffic made no ${table}`);
  assert.deepEqual(new Set(column(tables.transactions, "transaction_type")), new Set(TRANSACTION_TYPES));
  assert.deepEqual(new Set(column(tables.transactions, "status")), new Set([0, 1]));
}

export async function checkGeth(report: Report, program: string): Promise<void> {
  await using geth = await startGeth(program);
  report.say(`execution node: ${await geth.rpc("web3_clientVersion")}`);
  await using followed = new FollowedStore(geth);
  const market = await deployMarket(geth.rpc);
  const stores = [syncedStore(geth), followed, ...eventStores(geth, market)];

  async function growAndCompare(moment: string, number: number, { mayNeedFix = false } = {}): Promise<void> {
    await growTo(geth.rpc, number, market);
    for (const store of stores) {
      report.say(`${store.command}, ${moment}: geth is at block ${await blockNumberAt(geth.rpc, "latest")}`);
      let stopped = await store.catchUp();
      if (stopped && mayNeedFix) {
        await runPrintedFix(report, geth, store, stopped);
        stopped = await store.catchUp();
      }
      if (stopped) throw new Error(`\`${store.command}\` stopped:\n${stopped.stderr}`);
      await store.compare(report);
    }
  }

  await growAndCompare("at first", EPOCH + 4);
  await requireEveryKind(geth);

  await geth.restart("stop");
  await growAndCompare("after a clean restart", 3 * EPOCH + 4);

  const before = await blockNumberAt(geth.rpc, "latest");
  await geth.restart("kill");
  const kept = await blockNumberAt(geth.rpc, "latest");
  report.say(`kill -9 took geth from block ${before} to block ${kept}`);
  // Far enough to finalize a block of the new branch, which is then still the shorter one.
  const nextFinalized = EPOCH * (Math.floor(kept / EPOCH) + 1);
  await growAndCompare("after kill -9", nextFinalized + 4, { mayNeedFix: true });
  await growAndCompare("past the old head", Math.max(before, nextFinalized) + EPOCH);

  await followed.stop();
  for (const { command, folder } of stores) {
    report.say(`${command}, at the end`);
    await verify(report, folder);
  }
  await compareSources(report, geth, { ere: await blockNumberAt(geth.rpc, "latest") });
}
