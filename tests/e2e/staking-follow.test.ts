// A follower takes rewards and duties while the node still has their states, and corrects them after a reorg.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Devnet } from "../../tools/devnet/devnet.ts";
import { sync, trySync, within } from "./support/commands.ts";
import { beaconChainOf } from "./support/follow-chains.ts";
import { gatewayTo } from "./support/follow-gateway.ts";
import { follow } from "./support/follow-process.ts";
import { assertReaches } from "./support/follow-store.ts";
import { eventually } from "./support/follow-waiting.ts";
import { assertSameTables } from "./support/rows.ts";
import { keepDevnet, nodeWhere } from "./support/staking/nodes.ts";
import { expectedStakingTables } from "./support/staking/oracle.ts";
import { readTables } from "./support/tables.ts";

const SLOTS_PER_EPOCH = 8;
const START = 40;
const BY_BLOCK = ["rewards", "sync_committee_rewards", "sync_participation"] as const;
const BY_EPOCH = ["proposer_duties", "committees", "attestation_rewards", "attestation_duties"] as const;
const TABLES = [...BY_BLOCK, ...BY_EPOCH];
const flags = { loaders: TABLES.join(), "start-slot": START };

/** The head must be the last slot of an epoch, where the loaders by block and by epoch end alike. */
async function untilCaughtUp(devnet: Devnet, store: string) {
  const oracle = await expectedStakingTables(devnet, { startSlot: START, upTo: "head" });
  const expected = Object.fromEntries(TABLES.map((table) => [table, oracle[table]]));
  await eventually(async () => assertSameTables(await readTables(store, TABLES), expected));
  return oracle;
}

test("a node that keeps one epoch of states yields every epoch's rewards and duties", async () => {
  const devnet = await keepDevnet({ headSlot: START + SLOTS_PER_EPOCH - 1, keepStates: SLOTS_PER_EPOCH });
  const { store, stop } = follow(beaconChainOf(devnet), flags);
  await untilCaughtUp(devnet, store);
  for (let epochs = 0; epochs < 3; epochs++) {
    await devnet.addSlots(SLOTS_PER_EPOCH);
    await untilCaughtUp(devnet, store);
  }
  await stop();
});

test("a reorg at the head corrects the rewards and duties, those of the epoch before too", async () => {
  const devnet = await keepDevnet({ headSlot: START + 2 * SLOTS_PER_EPOCH - 1 });
  const node = await gatewayTo(beaconChainOf(devnet));
  const { store, stop } = follow(node, flags);
  const orphaned = await untilCaughtUp(devnet, store);

  // The new branch misses most of the epoch, so the last votes of the one before come late.
  await node.atOnce(() => devnet.reorg({ depth: SLOTS_PER_EPOCH, missedSlots: SLOTS_PER_EPOCH - 3, length: 3 }));
  const corrected = await untilCaughtUp(devnet, store);
  for (const table of [...BY_BLOCK, "attestation_rewards", "attestation_duties"] as const) {
    assert.notDeepEqual(corrected[table], orphaned[table], `the reorg left ${table} as it was`);
  }
  await stop();
});

test("a reorg waits for no worker, and one that has fetched an orphan's rewards does not store them", async () => {
  const devnet = await keepDevnet({ headSlot: START + SLOTS_PER_EPOCH - 1 });
  const chain = beaconChainOf(devnet);
  const orphan = await chain.head();
  const store = await sync(devnet, within([START, orphan.position + 1]));
  const [fetched, goOn] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  const node = await nodeWhere(devnet, /rewards\/blocks/, async (_, forward) => {
    const reply = await forward();
    fetched.resolve();
    return goOn.promise.then(() => reply);
  });
  const bounds = within([orphan.position, orphan.position + 1]);
  const worker = trySync(node, { ...bounds, loaders: "rewards", "retry-for": 60, timeout: 600, store });
  await fetched.promise;

  await devnet.reorg({ depth: 1, missedSlots: 1, length: 1 });
  const follower = follow(chain, { "start-slot": START, store });
  assert.equal((await assertReaches(chain, store, START)).reorgs.length, 1);
  await follower.stop();

  goOn.resolve();
  const { code, stderr } = await worker;
  assert.equal(code, 0, stderr);
  assert.deepEqual(await readTables(store, ["raw_rewards", "rewards"]), { raw_rewards: [], rewards: [] });
});
