// The files and addresses that say whose validators they are, and a follower that keeps up with both.

import "../../tools/devnet/preset.ts";

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { getAddress } from "viem";
import { signDeposit } from "../../tools/devnet/deposits.ts";
import { publicKey, withdrawalAddress } from "../../tools/devnet/keys.ts";
import { assertFailed, BAD_USAGE, type Flags, type Node, sync, trySync, within } from "./support/commands.ts";
import { CONSENSUS } from "./support/follow-layers.ts";
import { type Follower, follow } from "./support/follow-process.ts";
import { eventually } from "./support/follow-waiting.ts";
import { untilProbe } from "./support/operating/metrics.ts";
import { hex } from "./support/rows.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { proxyTo } from "./support/servers.ts";
import { keepDevnet } from "./support/staking/nodes.ts";
import { startStores } from "./support/store-servers.ts";
import { readTable } from "./support/tables.ts";

const EPOCH = 8;
const START = 64;
/** Its deposit is made in slot 85, and it joins the registry once that is finalized. */
const NEWCOMER = 146;
/** It withdraws to no address until a test gives it one. */
const CHANGER = 47;

const [devnet, { stores }] = await Promise.all([keepDevnet({ headSlot: 87 }), startStores()]);
const keyOf = (index: number) => hex(publicKey(index));
const addressOf = (index: number) => hex(withdrawalAddress(index));
const brief = { ...within([48, 56]), loaders: "attestation_rewards" };

function fileOf(text: string, name = "mine.csv") {
  const path = join(scratchDirectory(), name);
  const write = (text: string) => writeFileSync(path, text);
  write(text);
  return { validators: `@${path}`, write };
}

function depositData(...indexes: number[]): string {
  const deposits = indexes.map((index) => signDeposit(index, 32e9));
  return JSON.stringify(
    deposits.map(({ pubkey, withdrawalCredentials, amount, signature }) => ({
      pubkey: hex(pubkey).slice(2),
      withdrawal_credentials: hex(withdrawalCredentials).slice(2),
      amount,
      signature: hex(signature).slice(2),
      network_name: "devnet",
    })),
  );
}

/** The label of each validator that is watched. */
async function watchedIn(store: string) {
  const rows = (await readTable(store, "validator_labels")).filter(({ watched }) => watched);
  return Object.fromEntries(rows.map((row) => [row.validator_index, row.label]));
}

/** The validators that have a reward for the last epoch that has any. */
async function rewardedIn(store: string): Promise<number[]> {
  const rows = await readTable(store, "attestation_rewards");
  return rows.filter(({ slot }) => slot === rows.at(-1)?.slot).map((row) => Number(row.validator_index));
}

for (const { kind, newStore } of stores) {
  test(`${kind}: a spreadsheet's labels are stored as text, and a dropped validator keeps its own`, async () => {
    const odd = `it's "ours"; \\N 🏠`;
    const lines = [
      "\uFEFFOur validators;;;;",
      "Index;PubKey;Label;Fee Recipient;Notes",
      `3;;=1+1;${getAddress(addressOf(0))};bought in May`,
      `;${keyOf(4)};"${odd.replaceAll('"', '""')}";;`,
      `5;${keyOf(5).slice(2).toUpperCase()};;;`,
    ];
    const store = await sync(devnet, {
      ...brief,
      store: newStore(),
      validators: fileOf(lines.join("\r\n")).validators,
    });
    const described = async () =>
      (await readTable(store, "validator_labels")).map((row) => [
        Number(row.validator_index),
        row.pubkey,
        row.label,
        row.fee_recipient,
      ]);
    const expected = [
      [3, keyOf(3), "=1+1", addressOf(0)],
      [4, keyOf(4), odd, null],
      [5, keyOf(5), "", null],
    ];
    assert.deepEqual(await described(), expected);
    assert.deepEqual(await rewardedIn(store), [3, 4, 5]);

    await sync(devnet, { ...brief, store, validators: "4" });
    assert.deepEqual(await described(), expected);
    assert.deepEqual(await watchedIn(store), { 4: odd });
  });
}

test("deposit data selects its validators, and names a key that the chain lacks", async () => {
  const { validators } = fileOf(depositData(144, 145, NEWCOMER), "deposit_data-1712345678.json");
  const { store, code, stderr } = await trySync(devnet, { ...brief, validators });
  assert.equal(code, 0, stderr);
  assert.ok(stderr.includes(`no validator ${keyOf(NEWCOMER)} yet`), stderr);
  assert.deepEqual(await watchedIn(store), { 144: "", 145: "" });
});

test("a withdrawal address selects its validator, whether it had that from the start or changed to it", async () => {
  const store = await sync(devnet, { ...brief, validators: [getAddress(addressOf(6)), addressOf(41)].join() });
  assert.deepEqual(await rewardedIn(store), [6, 41]);
});

test("an index that disagrees with its key is refused by its line", async () => {
  const { validators } = fileOf(`index,pubkey\n3,${keyOf(3)}\n4,${keyOf(5)}\n`);
  const result = await trySync(devnet, { ...brief, validators });
  assertFailed(result, /line 3 of \S+mine\.csv has index 4, but its key is that of validator 5/, BAD_USAGE);
});

function followWith(node: Node, flags: Flags): Follower {
  return follow({ url: node.url, layer: CONSENSUS }, { loaders: undefined, "start-slot": START, ...flags });
}

const untilWatched = (follower: Follower, labels: Record<number, string>) =>
  eventually(async () => assert.deepEqual(await watchedIn(follower.store), labels, follower.log()));

const untilRewarded = (follower: Follower, indexes: number[]) =>
  eventually(async () => assert.deepEqual(await rewardedIn(follower.store), indexes, follower.log()));

const untilLogged = (follower: Follower, pattern: RegExp) => eventually(() => assert.match(follower.log(), pattern));

test("a follower takes up a new row and a new label, and outlasts a broken edit", async () => {
  const { validators, write } = fileOf("index,label\n3,home\n");
  const follower = followWith(devnet, { validators });
  await untilRewarded(follower, [3]);

  write("index,label\n3,home\n4,office\n");
  await untilWatched(follower, { 3: "home", 4: "office" });
  await untilRewarded(follower, [3, 4]);

  write("index,label\n3,barn\n4,office\n");
  await untilWatched(follower, { 3: "barn", 4: "office" });

  write("index,label\n3,barn\nfour,office\n");
  await untilLogged(follower, /'four' on line 3 of \S+ is not an index.*the validators stay as they were/);
  await devnet.addSlot();
  await eventually(async () => {
    assert.equal(Number((await readTable(follower.store, "blocks")).at(-1)?.slot), devnet.headSlot);
  });
  assert.deepEqual(await watchedIn(follower.store), { 3: "barn", 4: "office" });

  write("index,label\n4,office\n");
  await untilWatched(follower, { 4: "office" });
  await follower.stop();
});

// They share one stretch of the chain, in which the newcomer arrives.
describe("as the chain goes on, a follower", { concurrency: true }, () => {
  const ready = Array.from({ length: 3 }, () => Promise.withResolvers<void>());
  const grown = Promise.all(ready.map(({ promise }) => promise)).then(async () => {
    while (devnet.chain.head.state.validators.length <= NEWCOMER) await devnet.addSlot();
    assert.ok(await devnet.addSlot({ blsChanges: [CHANGER] }));
  });
  function untilGrown(): Promise<void> {
    ready.pop()?.resolve();
    return grown;
  }

  test("picks up a key, and does not ask again for the rewards from before it", async () => {
    const node = await proxyTo(devnet);
    const follower = followWith(node, { validators: fileOf(depositData(3, NEWCOMER), "deposit_data.json").validators });
    const asked = (epoch: number) =>
      node.requests.filter(({ path }) => path.endsWith(`/rewards/attestations/${epoch}`)).length;
    await untilRewarded(follower, [3]);
    await untilGrown();
    await untilWatched(follower, { 3: "", [NEWCOMER]: "" });
    await untilLogged(follower, /now names 2 validators/);
    await follower.stop();
    // This does whatever the follower still had to.
    await sync(node, { store: follower.store, loaders: undefined, "retry-for": 60, "start-slot": START });
    assert.equal(asked(START / EPOCH), 1);
  });

  test("waits for its only key, and then starts", async () => {
    const follower = followWith(devnet, { validators: fileOf(`pubkey,label\n${keyOf(NEWCOMER)},new\n`).validators });
    await untilLogged(follower, /waiting until the chain has one of --validators/);
    await untilGrown();
    await untilWatched(follower, { [NEWCOMER]: "new" });
    await untilProbe(follower, "ready", 200);
    await follower.stop();
  });

  test("picks up a new validator of a withdrawal address, and one that changes to it", async () => {
    const rows = [6, CHANGER, NEWCOMER].map((index) => `${addressOf(index)},wallet ${index}`);
    const follower = followWith(devnet, {
      validators: fileOf(["withdrawal_address,label", ...rows].join("\n")).validators,
    });
    await untilWatched(follower, { 6: "wallet 6" });
    await untilGrown();
    // Once an epoch, it looks through the changes that it has stored.
    await eventually(async () => {
      assert.equal(Number((await readTable(follower.store, "bls_changes")).at(-1)?.validator_index), CHANGER);
    });
    await devnet.addSlots(EPOCH);
    await untilWatched(follower, { 6: "wallet 6", [CHANGER]: `wallet ${CHANGER}`, [NEWCOMER]: `wallet ${NEWCOMER}` });
    await follower.stop();
  });
});
