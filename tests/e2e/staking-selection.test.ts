// Which loaders run, for which validators, and at which slots.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { runSuccessfully } from "./support/chainkeep.ts";
import {
  assertFailed,
  assertRefused,
  BAD_USAGE,
  type Node,
  type Range,
  sync,
  trySync,
  within,
} from "./support/commands.ts";
import { hex } from "./support/rows.ts";
import { NOT_FOUND } from "./support/rules.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { assertStakingRows, coverageOf } from "./support/staking/checks.ts";
import { keepDevnet, nodeWhere } from "./support/staking/nodes.ts";
import { readTable } from "./support/tables.ts";

/** Midnight falls within it, after a slot that is missed. */
const RANGE: Range = [88, 104];
const NARROWED = ["attestation_rewards", "sync_committee_rewards", "sync_participation", "validators"] as const;

const devnet = await keepDevnet({ headSlot: 131 });
const narrowable = { ...within(RANGE), loaders: NARROWED.join() };
const keyOf = (index: number) => hex(devnet.chain.head.state.validators.getReadonly(index).pubkey);

/** Of the sync committee, so that each has rows in every table. */
const [first = 0, second = 0, third = 0] = new Set(
  devnet.chain.stateAt(RANGE[0]).epochCtx.currentSyncCommitteeIndexed.validatorIndices,
);

function fileOf(text: string): string {
  const path = join(scratchDirectory(), "validators.txt");
  writeFileSync(path, text);
  return `@${path}`;
}

function assertNarrowedTo(store: string, validators?: number[]): Promise<void> {
  return assertStakingRows(devnet, store, NARROWED, RANGE, { validators });
}

async function syncWithNoLoaders(node: Node, ...flags: string[]) {
  const store = scratchDirectory();
  const range = ["--start-slot", String(RANGE[0]), "--end-slot", String(RANGE[1])];
  return { store, ...(await runSuccessfully(["sync", "--beacon", node.url, "--store", store, ...range, ...flags])) };
}

const LISTS = {
  indexes: `${first},${second}`,
  "an index and a key": `${first},${keyOf(second)}`,
  "a file": fileOf(`# ours\n${keyOf(first)}\r\n${second} # the newer\n`),
};

for (const [form, validators] of Object.entries(LISTS)) {
  test(`--validators with ${form} narrows the tables`, async () => {
    await assertNarrowedTo(await sync(devnet, { ...narrowable, validators }), [first, second]);
  });
}

test("coverage remembers the filter: the same asks nothing, another adds to it, and all is due again", async () => {
  const store = await sync(devnet, { ...narrowable, validators: `${first},${second}` });
  const areFiltered = async () =>
    new Set((await coverageOf(store, "attestation_rewards")).map(({ validator_filter }) => validator_filter !== null));
  assert.deepEqual(await areFiltered(), new Set([true]));

  const pruned = await nodeWhere(devnet, /\/rewards\/|\/states\/\d+\//, () => NOT_FOUND);
  await sync(pruned, { ...narrowable, store, validators: first });
  await assertNarrowedTo(store, [first, second]);

  await sync(devnet, { ...narrowable, store, validators: third });
  await assertNarrowedTo(store, [first, second, third]);

  const widened = { ...narrowable, store, validators: "all" };
  const unfiltered = await trySync(pruned, { ...widened, loaders: "attestation_rewards,validators" });
  assertFailed(unfiltered, /attestation_rewards is unavailable/);
  await assertNarrowedTo(store, [first, second, third]);

  await sync(devnet, widened);
  await assertNarrowedTo(store);
  assert.deepEqual(await areFiltered(), new Set([false]));
});

test("an index that the chain lacks gets a warning, as a key does", async () => {
  const { code, stderr } = await trySync(devnet, { ...narrowable, validators: `${first},99999` });
  assert.equal(code, 0, stderr);
  const count = devnet.chain.head.state.validators.length;
  assert.match(stderr, new RegExp(`warning the chain has no validator 99999 yet; it has ${count}\n`));
});

describe("duties at the ends of a range that cuts through epochs", () => {
  const DUTIES = ["attestation_duties", "sync_participation"] as const;
  const flags = { loaders: DUTIES.join(), validators: first };

  for (const follow of [undefined, true] as const) {
    test(`are stored by sync${follow ? " --follow" : ""}`, async () => {
      const range = within([RANGE[0] + 3, RANGE[1] - 3]);
      const store = await sync(devnet, { ...flags, ...range, follow, metrics: "false" });
      await assertStakingRows(devnet, store, DUTIES, RANGE, { validators: [first] });
    });
  }

  test("are work left, if their votes can still be included", async () => {
    const result = await trySync(devnet, { ...flags, ...within([112, devnet.headSlot - 6]) });
    assertFailed(result, /attestation_duties is left pending for slots 120 to 127/);
  });
});

test("a mistyped or empty list of validators is refused", async () => {
  const refusals: [string, RegExp][] = [
    ["1,2x", /'2x' is no validator index/],
    ["9-3", /'9-3' is no validator index/],
    [keyOf(1).slice(0, -1), /key of 96 hex digits/],
    [fileOf("1\ntwo\n"), /'two' on line 2/],
    [fileOf("# nobody\n"), /names no validator/],
  ];
  for (const [validators, reason] of refusals) {
    assertRefused(await trySync(devnet, { ...narrowable, validators }), reason, BAD_USAGE);
  }
});

for (const snapshots of [
  [8, 50, 110],
  [110, 50, 8],
  [8, 110, 50],
]) {
  test(`snapshots loaded in the order ${snapshots.join(", ")} give the changes between neighbours`, async () => {
    const flags = { store: scratchDirectory(), loaders: "validators", "validator-mode": "all_slots" };
    for (const slot of snapshots) await sync(devnet, { ...flags, ...within([slot, slot + 1]) });
    await assertStakingRows(devnet, flags.store, ["validators", "validator_changes"], [8, 111], { snapshots });
  });
}

test("with no --loaders, rewards and a daily snapshot are taken", async () => {
  const { store, stderr } = await syncWithNoLoaders(devnet);
  await assertStakingRows(devnet, store, ["rewards", "validators"], RANGE);
  assert.doesNotMatch(stderr, /leaving out/);
});

test("with no --loaders, what the node cannot serve is left out, and a line says why", async () => {
  const { store, stderr } = await syncWithNoLoaders(await nodeWhere(devnet, /\/rewards\//, () => NOT_FOUND));
  assert.match(stderr, /leaving out rewards, which the node cannot serve: .*404/);
  assert.deepEqual(await readTable(store, "rewards"), []);
  await assertStakingRows(devnet, store, ["validators"], RANGE);
});

test("with no --loaders, --validators turns on the rewards and duties", async () => {
  const { store } = await syncWithNoLoaders(devnet, "--validators", String(first));
  const options = { validators: [first] };
  const tables = [...NARROWED, "rewards", "proposer_duties", "attestation_duties"] as const;
  // The first day with books begins at slot 100, and needs the two epochs before that one.
  await assertStakingRows(devnet, store, tables, [80, RANGE[1]], options);
});
