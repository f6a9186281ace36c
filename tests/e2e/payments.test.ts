// What blocks paid their proposers, against viem's sums over anvil's receipts.

import "../../tools/devnet/preset.ts";

import assert from "node:assert/strict";
import { test } from "node:test";
import { computeTimeAtSlot } from "@lodestar/state-transition";
import { jsonReply, type RunningProxy } from "../../tools/devnet/proxy.ts";
import { during } from "./support/books/calendar.ts";
import { syncBooks } from "./support/books/checks.ts";
import { DAYS, expectedPayments, keepPaidChain, type Payment } from "./support/books/paid-chain.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import { assertFailed, type Range, sync, trySync, within } from "./support/commands.ts";
import { amount, assertSameRows, timestamp } from "./support/rows.ts";
import { proxyTo } from "./support/servers.ts";
import { readColumns, readExecutionTables, readTable } from "./support/tables.ts";

const SLOTS: Range = [25, 62];

const devnet = await keepPaidChain();
const execution = { url: devnet.rpc };
const oracle = await expectedPayments(devnet, SLOTS);
const PAYMENTS = { ...within(SLOTS), loaders: "proposer_payments" };

async function assertPayments(store: string, expected: Payment[]): Promise<void> {
  const rows = await readTable(store, "proposer_payments");
  const due = expected.map(({ tip: _tip, priority_fees, payment, ...rest }) => ({
    ...rest,
    slot_timestamp: timestamp(
      computeTimeAtSlot(devnet.chain.config, rest.slot, devnet.chain.genesis.state.genesisTime),
    ),
    ...amount("priority_fees", priority_fees),
    ...amount("payment", payment),
  }));
  assertSameRows(rows, due, "proposer_payments");
}

const callsTo = ({ requests }: RunningProxy): { method: string; params: unknown[] }[] =>
  requests.flatMap(({ body }) => JSON.parse(String(body)));

test("each block's fees and payment are those of its receipts, and are derived again without a node", async () => {
  assert.ok(oracle.some(({ method }) => method === "builder_transfer"));
  assert.ok(oracle.some(({ tip }) => tip > 0n));
  assert.ok(oracle.some(({ priority_fees }) => priority_fees === 0n));
  const store = await sync(devnet, { ...PAYMENTS, rpc: devnet.rpc, validators: "all" });
  await assertPayments(store, oracle);

  await runSuccessfully(["verify", "--store", store]);
  await runSuccessfully(["transform", "reprocess", "--start-slot", "25", "--end-slot", "62", "--store", store]);
  await assertPayments(store, oracle);
});

test("the execution node is asked only for the receipts of the listed validators' blocks", async () => {
  const validators = [
    ...new Set(oracle.filter(({ slot }) => [33, 34, 55].includes(slot)).map((paid) => paid.proposer_index)),
  ];
  const theirs = oracle.filter(({ proposer_index }) => validators.includes(proposer_index));
  const node = await proxyTo(execution);
  const store = await syncBooks(devnet, {
    ...during(devnet.chain, DAYS),
    rpc: node.url,
    validators: validators.join(),
  });
  await assertPayments(store, theirs);

  const calls = callsTo(node);
  const asked = calls.filter(({ method }) => method.includes("Receipt")).map(({ params }) => params[0]);
  assert.deepEqual(
    asked.sort(),
    theirs
      .filter((paid) => paid.priority_fees > 0n)
      .map((paid) => paid.block_hash)
      .sort(),
  );
  // The rest tell which chain the node is on, and how far.
  assert.ok(calls.length - asked.length <= 10, `other calls: ${calls.map(({ method }) => method)}`);
  if ((await readColumns(store, "execution")).blocks)
    assert.deepEqual((await readExecutionTables(store, ["blocks"])).blocks, []);
});

type Receipt = Record<string, unknown>;

const FORGERIES: [string, (receipts: Receipt[]) => Receipt[], RegExp][] = [
  [
    "overstate their gas",
    (receipts) => receipts.with(-1, { ...receipts.at(-1), cumulativeGasUsed: "0xffffff" }),
    /receipts root/,
  ],
  [
    "fail the builder's transfer",
    (receipts) => receipts.with(-1, { ...receipts.at(-1), status: "0x0" }),
    /receipts root/,
  ],
  ["lack the last one", (receipts) => receipts.slice(0, -1), /\d+ receipts for \d+ transactions/],
];

for (const [name, forge, reason] of FORGERIES) {
  test(`receipts that ${name} are refused`, async () => {
    const forger = await proxyTo(execution, async ({ body }, forward) => {
      const honest = await forward();
      if (!String(body).includes("eth_getBlockReceipts")) return honest;
      const forged = (reply: { result: Receipt[] }) => ({ ...reply, result: forge(reply.result) });
      const replies = JSON.parse(String(honest.body));
      return jsonReply(200, Array.isArray(replies) ? replies.map(forged) : forged(replies));
    });
    const result = await trySync(devnet, { ...PAYMENTS, ...within([33, 34]), rpc: forger.url, validators: "all" });
    assertFailed(result, reason);
    await assertPayments(result.store, []);
  });
}
