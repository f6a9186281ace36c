// From phase0 to Gloas, every loader leaves the oracles' rows in every store.

import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { test } from "node:test";
import { runSuccessfully } from "./support/chainkeep.ts";
import { checksum } from "./support/checksum.ts";
import { load, sync, within } from "./support/commands.ts";
import { expectedTables } from "./support/oracle.ts";
import { assertSameTables } from "./support/rows.ts";
import { ALL_LOADERS, isStartSlotOfEpoch } from "./support/staking/checks.ts";
import { keepDevnet, nodeWhere } from "./support/staking/nodes.ts";
import { expectedStakingTables } from "./support/staking/oracle.ts";
import { assertAgreesWithParticipation } from "./support/staking/participation.ts";
import { startStores } from "./support/store-servers.ts";
import { storeArguments } from "./support/stores.ts";
import { readTable, readTables } from "./support/tables.ts";

const SLOTS_PER_EPOCH = 8;

const [devnet, { databases }] = await Promise.all([keepDevnet({ gloas: true }), startStores()]);
const endSlot = devnet.finalizedSlot;
const everything = { ...within([0, endSlot]), loaders: ALL_LOADERS, "validator-mode": "epoch" };

const expected = {
  // The last epoch's votes may be in the blocks of the next, which are stored for them.
  ...(await expectedTables(devnet, { endSlot: endSlot + SLOTS_PER_EPOCH })),
  ...(await expectedStakingTables(devnet, { endSlot, snapshots: isStartSlotOfEpoch })),
};

async function assertOraclesRows(store: string): Promise<void> {
  assertSameTables(await readTables(store, Object.keys(expected)), expected);
}

for (const { kind, newStore } of databases) {
  test(`${kind}: a sync of every loader gives the oracles' rows`, async () => {
    // One chunk, as each commit to ClickHouse is costly.
    await assertOraclesRows(await sync(devnet, { ...everything, "chunk-size": 200, store: newStore() }));
  });
}

test("parquet: a sync from SSZ gives the oracles' rows, and duties that agree with the states' flags", async () => {
  const store = await sync(devnet, { ...everything, wire: "ssz" });
  await assertOraclesRows(store);
  assertAgreesWithParticipation(devnet, await readTable(store, "attestation_duties"));
});

test("parquet: load keeps each reply byte for byte, and transform then gives the oracles' rows", async () => {
  const digest = (text: unknown) => hash("sha256", String(text));
  const served = new Set<string>();
  const node = await nodeWhere(devnet, /./, async (_, forward) => {
    const reply = await forward();
    served.add(digest(reply.body));
    return reply;
  });
  const store = await load(node, everything);
  assert.deepEqual(await readTables(store, ["rewards", "validators"]), { rewards: [], validators: [] });

  const derivedFromOthers = ["validator_changes", "attestation_duties", "sync_participation"];
  const rawTables = ALL_LOADERS.split(",")
    .filter((loader) => !derivedFromOthers.includes(loader))
    .map((loader) => `raw_${loader}`);
  for (const [table, rows] of Object.entries(await readTables(store, rawTables))) {
    assert.ok(rows.length > 0, `${table} is empty`);
    for (const { slot, payload, payload_hash, envelope } of rows) {
      assert.ok(served.has(digest(payload)), `${table} has a reply for slot ${slot} that was not served`);
      assert.equal(payload_hash, checksum(`${payload}${envelope ?? ""}`));
      if (envelope) assert.ok(served.has(digest(envelope)), `the envelope of slot ${slot} was not served`);
    }
  }

  await runSuccessfully(["transform", "batch", ...storeArguments(store)]);
  await assertOraclesRows(store);
});
