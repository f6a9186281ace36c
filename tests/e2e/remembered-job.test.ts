// A run that leaves out a loader or a scope carries on with those that the store was last given.

import assert from "node:assert/strict";
import { test } from "node:test";
import { runSuccessfully } from "./support/chainkeep.ts";
import { type Flags, load, type Range, sync, trySync, within } from "./support/commands.ts";
import { slotsAskedOf } from "./support/rules.ts";
import { proxyTo } from "./support/servers.ts";
import { assertStakingRows } from "./support/staking/checks.ts";
import { keepDevnet } from "./support/staking/nodes.ts";
import { readTable } from "./support/tables.ts";

const FIRST: Range = [40, 48];
const BOTH: Range = [40, 56];
const PLAIN: Flags = { loaders: undefined, "end-slot": BOTH[1] };

const devnet = await keepDevnet({ headSlot: 83 });

test("a plain sync keeps up the rewards and duties of the validators last given, and says so", async () => {
  const store = await sync(devnet, { ...PLAIN, ...within(FIRST), validators: "11,22", "validator-mode": "epoch" });
  const { code, stderr } = await trySync(devnet, { ...PLAIN, store });
  assert.equal(code, 0, stderr);
  assert.match(stderr, /carries on with what it was last given: --validators 11,22 --validator-mode epoch\n/);
  const tables = ["attestation_rewards", "attestation_duties", "validators"] as const;
  await assertStakingRows(devnet, store, tables, BOTH, { validators: [11, 22], snapshots: [40, 48] });

  await sync(devnet, { ...PLAIN, store, validators: "all" });
  await assertStakingRows(devnet, store, tables, BOTH, { snapshots: [40, 48] });
});

test("a store without raw replies or senders stays so, until --raw or --senders", async () => {
  const store = await sync(devnet, { ...within(FIRST), "no-raw": true, "skip-senders": true });
  const node = await proxyTo(devnet);
  const senders = async () =>
    new Set((await readTable(store, "transactions")).map(({ from_address }) => from_address !== null));
  await sync(node, { ...PLAIN, store });
  assert.ok(slotsAskedOf(node).every((slot) => slot >= FIRST[1]));
  assert.deepEqual(await readTable(store, "raw_blocks"), []);
  assert.deepEqual(await readTable(store, "rewards"), []);

  await sync(node, { ...PLAIN, store, raw: true });
  await runSuccessfully(["transform", "batch", "--store", store]);
  const blocks = devnet.blocks.filter(({ slot }) => slot >= BOTH[0] && slot < BOTH[1]);
  assert.equal((await readTable(store, "raw_blocks")).length, blocks.length);
  assert.deepEqual(await senders(), new Set([false]));

  await sync(node, { ...PLAIN, store, senders: true });
  assert.deepEqual(await senders(), new Set([true]));
});

test("the loaders of a backfill do not replace those of the store's job", async () => {
  const store = await sync(devnet, { ...within(FIRST), loaders: "proposer_duties" });
  await load(devnet, { ...within(FIRST), store, loaders: "committees" });
  await sync(devnet, { ...PLAIN, ...within(BOTH), store });
  await assertStakingRows(devnet, store, ["proposer_duties"], BOTH);
});
