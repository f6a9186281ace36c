// Traces of a real EVM, held against its balances.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { toHex } from "viem";
import { startAnvil } from "../../tools/devnet/anvil.ts";
import { CALLER, CALLER_FUNDS, callTraffic, DEEP_GAS } from "../../tools/devnet/call-traffic.ts";
import type { Range } from "./support/commands.ts";
import { withinBlocks } from "./support/execution/commands.ts";
import { assertSameRows, assertSameTables } from "./support/rows.ts";
import { proxyTo } from "./support/servers.ts";
import { ledgerOfNode, storedLedger } from "./support/traces/ledger.ts";
import { addressesIn, assertEveryKindOfFrame, fetchTraced, hiding } from "./support/traces/live.ts";
import { readTraceTables, syncTraces } from "./support/traces/node.ts";
import { traceTablesOf } from "./support/traces/oracle.ts";

const anvil = await startAnvil({ finalityDepth: 2 });
after(() => anvil.close());

await anvil.rpc("anvil_setBalance", CALLER.address, toHex(CALLER_FUNDS));
await anvil.rpc("evm_setBlockGasLimit", toHex(2n * DEEP_GAS));
// The balances that were set have no transaction, so the first block is left out.
await anvil.mine(2);
for (const transactions of await callTraffic()) {
  for (const signed of transactions) await anvil.rpc("eth_sendRawTransaction", signed);
  await anvil.mine(1);
}
const hoarding = anvil.headNumber;
await anvil.mine(2);

const range: Range = [2, hoarding];
const blocks = await fetchTraced(anvil.rpc, range);
const expected = traceTablesOf(blocks);

test("the traffic has every kind of frame, of transfer and of fee", () => {
  assertEveryKindOfFrame(expected);
  const types = blocks.flatMap(({ receipts }) => receipts.map(({ type }) => Number(type)));
  assert.deepEqual(new Set(types), new Set([0, 1, 2, 3, 4]));
});

for (const [api, hidden] of [
  ["callTracer", /^trace_/],
  ["trace_block", /^debug_/],
] as const) {
  test(`from anvil's ${api}`, async (t) => {
    const store = await syncTraces(await proxyTo(anvil, hiding(hidden)), withinBlocks(range));

    await t.test("the manual's ledger is the change of each balance in each block", async () => {
      const ledger = await storedLedger(store);
      assert.notDeepEqual(ledger, []);
      assertSameRows(ledger, await ledgerOfNode(anvil.rpc, addressesIn(blocks, ledger), ...range), "ledger");
    });

    await t.test("the rows are the oracle's for callTracer", async () => {
      assertSameTables(await readTraceTables(store), expected);
    });
  });
}

// revm tells of such a self-destruct with the parties and the value of the transfer before it.
test("an old contract that self-destructs to itself keeps its ether, by either API", async () => {
  const one: Range = [hoarding, hoarding + 1];
  const expected = await ledgerOfNode(anvil.rpc, addressesIn(await fetchTraced(anvil.rpc, one), []), ...one);
  for (const hidden of [/^trace_/, /^debug_/]) {
    const store = await syncTraces(await proxyTo(anvil, hiding(hidden)), withinBlocks(one));
    assertSameRows(await storedLedger(store), expected, "ledger");
  }
});
