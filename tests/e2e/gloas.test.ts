// From Gloas a payload comes apart from its block, and only the next block tells whether it counts.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { assertFailed, type Range, sync, trySync, within } from "./support/commands.ts";
import { beaconChainOf } from "./support/follow-chains.ts";
import { gatewayTo } from "./support/follow-gateway.ts";
import { follow } from "./support/follow-process.ts";
import { eventually } from "./support/follow-waiting.ts";
import { expectedTables } from "./support/oracle.ts";
import { assertSameTables, hex, type Row } from "./support/rows.ts";
import { NOT_FOUND } from "./support/rules.ts";
import { keepDevnet, nodeWhere, rewriting } from "./support/staking/nodes.ts";
import { expectedStakingTables } from "./support/staking/oracle.ts";
import { readTable, readTables } from "./support/tables.ts";

const ENVELOPES = /\/execution_payload_envelopes\//;
const BUILDER_BIT = 2 ** 40;

const devnet = await keepDevnet({ gloas: true });
const gloas: Range = [128, devnet.finalizedSlot];
const blocksOnly = { loaders: "blocks" };
const oracle = await expectedTables(devnet, { startSlot: gloas[0], endSlot: gloas[1] });

async function assertHolds(store: string, [startSlot, endSlot]: Range): Promise<Record<string, Row[]>> {
  const expected = await expectedTables(devnet, { startSlot, endSlot });
  const stored = await readTables(store, Object.keys(expected));
  assertSameTables(stored, expected);
  return stored;
}

function envelopeOf(slot: number): RegExp {
  const { root } = devnet.chain.bySlot(slot) ?? assert.fail(`the devnet missed slot ${slot}`);
  return new RegExp(`${ENVELOPES.source}(${slot}|${hex(root)})$`);
}

function firstSlotIn(rows: Row[]): number {
  return Number((rows[0] ?? assert.fail("the devnet has no such row")).slot);
}

test("requests belong to the slot whose payload made them, not to the child that repeats them", async () => {
  const slot = firstSlotIn(oracle.deposit_requests);
  const range: Range = [slot, slot + 1];
  const stored = await assertHolds(await sync(devnet, { ...blocksOnly, ...within(range) }), range);
  assert.equal(stored.deposit_requests?.length, 2);
});

test("a payload that no block built on is withheld, and its envelope is not asked for", async () => {
  const withheld = oracle.execution_payload_bids?.filter(({ payload_status }) => payload_status === "withheld") ?? [];
  assert.ok(withheld.some(({ slot }) => devnet.chain.bySlot(Number(slot))?.payload?.revealed));
  const node = await nodeWhere(devnet, ENVELOPES, (_, forward) => forward());
  await assertHolds(await sync(node, { ...blocksOnly, ...within(gloas), "chunk-size": 8 }), gloas);
  for (const { slot } of withheld) {
    assert.ok(!node.requests.some(({ path }) => envelopeOf(Number(slot)).test(path)), `slot ${slot} was asked for`);
  }
});

test("a 404 for a payload that the next block built on does not pass for a withheld one", async () => {
  const slot = firstSlotIn(oracle.execution_payloads);
  const node = await nodeWhere(devnet, envelopeOf(slot), () => NOT_FOUND);
  const run = await trySync(node, { ...blocksOnly, ...within([slot, slot + 1]) });
  assertFailed(run, /envelope|payload/);
  assert.deepEqual(await readTable(run.store, "execution_payload_bids"), []);
});

test("votes for a payload, withdrawals of builders and their requests are all stored", async () => {
  const stored = await assertHolds(await sync(devnet, { ...blocksOnly, ...within(gloas), wire: "ssz" }), gloas);
  assert.deepEqual(new Set(stored.attestations?.map(({ committee_index }) => committee_index)), new Set([0, 1]));
  assert.ok(stored.withdrawals?.some(({ validator_index }) => Number(validator_index) >= BUILDER_BIT));
  assert.ok(stored.builder_deposit_requests?.length && stored.builder_exit_requests?.length);
});

interface Envelope {
  payload: { transactions: string[]; withdrawals: object[] };
  execution_requests: { deposits: object[] };
}

const changeAmount = ([first]: object[]) => Object.assign(first ?? assert.fail("the list is empty"), { amount: "7" });

const DAMAGES: Record<string, [rows: Row[], damage: (envelope: Envelope) => unknown]> = {
  transaction: [oracle.transactions, ({ payload }) => payload.transactions.splice(0, 1, "0x7f00")],
  withdrawal: [oracle.withdrawals, ({ payload }) => changeAmount(payload.withdrawals)],
  request: [oracle.deposit_requests, ({ execution_requests }) => changeAmount(execution_requests.deposits)],
};

for (const [part, [rows, damage]] of Object.entries(DAMAGES)) {
  test(`an envelope with a changed ${part} is never stored`, async () => {
    const slot = firstSlotIn(rows);
    const rule = rewriting((signed: { message: Envelope }) => {
      damage(signed.message);
      return signed;
    });
    const node = await nodeWhere(devnet, envelopeOf(slot), rule);
    const run = await trySync(node, { ...blocksOnly, ...within([slot, slot + 1]) });
    assertFailed(run, /that was bid/);
    await assertHolds(run.store, [slot, slot]);
    assert.deepEqual(await readTable(run.store, "raw_blocks"), []);
  });
}

describe("a follower mends a reorg that only changes whether a stored block's payload counts,", () => {
  for (const [situation, depth] of Object.entries({ "not yet stored": 1, stored: 2 })) {
    test(`with the child ${situation}`, async () => {
      await devnet.addSlots(3);
      const parent = (devnet.blocks.at(-1 - depth) ?? assert.fail("the chain is too short")).slot;
      const start = parent - 2;
      const node = await gatewayTo(beaconChainOf(devnet));
      const { store, stop } = follow(node, { ...blocksOnly, "start-slot": start });
      async function settledStatus() {
        const stored = await eventually(() => assertHolds(store, [start, devnet.headSlot]));
        return stored.execution_payload_bids?.find(({ slot }) => slot === parent)?.payload_status;
      }

      assert.equal(await settledStatus(), "canonical");
      await node.atOnce(() => devnet.reorg({ depth, skipsParentPayload: true }));
      assert.equal(await settledStatus(), "withheld");
      await node.atOnce(() => devnet.reorg({ depth }));
      assert.equal(await settledStatus(), "canonical");
      await stop();
    });
  }
});

test("a payload that changes its status in a reorg that also lengthens the chain gains or loses its sidecars", async () => {
  const SIDECARS = ["blob_sidecars", "data_column_sidecars"] as const;
  const sidecarsIn = async ([startSlot, endSlot]: Range) => {
    const { blob_sidecars, data_column_sidecars } = await expectedStakingTables(devnet, { startSlot, endSlot });
    return { blob_sidecars, data_column_sidecars };
  };
  const hasBlobs = async (slot: number) => (await sidecarsIn([slot, slot + 1])).blob_sidecars.length > 0;
  const parent = () => (devnet.blocks.at(-2) ?? assert.fail("the chain is too short")).slot;
  do await devnet.addSlot();
  while (!(await hasBlobs(parent())));

  // The flipped block is the newest that is stored, so only its child's commit can tell.
  const slot = parent();
  const flags = { loaders: ["blocks", ...SIDECARS].join(), "start-slot": slot - 2 };
  const node = await gatewayTo(beaconChainOf(devnet));
  const { store, stop } = follow(node, flags);
  async function settledBlobs(): Promise<number> {
    const range: Range = [slot - 2, devnet.headSlot];
    const expected = await sidecarsIn(range);
    await eventually(() => assertHolds(store, range));
    await eventually(async () => assertSameTables(await readTables(store, SIDECARS), expected));
    return expected.blob_sidecars.filter((row) => row.slot === slot).length;
  }

  assert.notEqual(await settledBlobs(), 0);
  await node.atOnce(() => devnet.reorg({ depth: 1, length: 2, skipsParentPayload: true }));
  assert.equal(await settledBlobs(), 0);
  await node.atOnce(() => devnet.reorg({ depth: 2, length: 3 }));
  assert.notEqual(await settledBlobs(), 0);
  await stop();
});
