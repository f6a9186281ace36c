// Nodes differ in how they serve states, rewards and blobs, and in how they say that they cannot.

import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { cutShort, type Rule } from "../../tools/devnet/proxy.ts";
import { assertFailed, type Node, type Range, slotsIn, sync, trySync, within } from "./support/commands.ts";
import {
  fieldCase,
  type RecordedChain,
  serveRecordedChain,
  WITH_FIELD_CASES,
} from "./support/endpoints/field-cases.ts";
import { expectedTables } from "./support/oracle.ts";
import { assertSameRows, assertSameTables, hex } from "./support/rows.ts";
import { NOT_FOUND } from "./support/rules.ts";
import { assertStakingRows, slotsMarked } from "./support/staking/checks.ts";
import { keepDevnet, nodeWhere, refusing, rewriting } from "./support/staking/nodes.ts";
import { expectedStakingTables } from "./support/staking/oracle.ts";
import type { StakingTable } from "./support/staking/tables.ts";
import { readTable, readTables } from "./support/tables.ts";

const ALTAIR: Range = [16, 32];
const INTO_DENEB: Range = [56, 72];
const ELECTRA: Range = [80, 96];
const FULU: Range = [104, 112];
const SNAPSHOT = 40;

const VALIDATORS = /\/states\/\d+\/validators/;
const BLOBS = /\/beacon\/blobs\//;
const EITHER_BLOB_ROUTE = /\/beacon\/blob(s|_sidecars)\//;

const reversed = rewriting((items: unknown[]) => items.toReversed());

const devnet = await keepDevnet({ headSlot: 131 });
const oneSnapshot = { ...within([SNAPSHOT, SNAPSHOT + 1]), loaders: "validators", "validator-mode": "all_slots" };

async function assertLoads(node: Node, table: StakingTable, range: Range, options = {}): Promise<void> {
  await assertStakingRows(devnet, await sync(node, { ...within(range), loaders: table }), [table], range, options);
}

function assertSnapshot(store: string, validators?: number[]): Promise<void> {
  const options = { snapshots: [SNAPSHOT], validators };
  return assertStakingRows(devnet, store, ["validators"], [SNAPSHOT, SNAPSHOT + 1], options);
}

/** Gives the last line of the run. The loader `rewards` must not be held up. */
async function assertBlobsUnavailable(rule: Rule, range: Range): Promise<string> {
  const node = await nodeWhere(devnet, EITHER_BLOB_ROUTE, rule);
  const run = await trySync(node, { ...within(range), loaders: "blob_sidecars,rewards" });
  assertFailed(run, /blob_sidecars is unavailable/);
  assert.deepEqual(await readTable(run.store, "blob_sidecars"), []);
  const unavailable = await slotsMarked(run.store, "blob_sidecars", "unavailable");
  const { blob_sidecars } = await expectedStakingTables(devnet, { startSlot: range[0], endSlot: range[1] });
  for (const { slot } of blob_sidecars) assert.ok(unavailable.includes(Number(slot)), `slot ${slot} is not marked`);
  await assertStakingRows(devnet, run.store, ["rewards"], range);
  return run.stderr.trimEnd().split("\n").at(-1) ?? "";
}

test("rewards of pruned states are unavailable, not zero, and a node that has them fills them in", async () => {
  const pruned = await keepDevnet({ headSlot: 67, keepStates: 27 });
  const flags = { ...within([16, 48]), loaders: "rewards", "chunk-size": 8 };
  const run = await trySync(pruned, flags);
  assertFailed(run, /rewards is unavailable/);
  assert.deepEqual(await slotsMarked(run.store, "rewards", "unavailable"), slotsIn([16, 40]));
  await assertStakingRows(devnet, run.store, ["rewards"], [40, 48]);

  await sync(devnet, { ...flags, store: run.store });
  await assertStakingRows(devnet, run.store, ["rewards"], [16, 48]);
});

test("phase0 is not asked for rewards, and an epoch that gives 404 is a gap of that loader alone", async () => {
  const node = await nodeWhere(devnet, /\/rewards\/attestations\/2$/, () => NOT_FOUND);
  const run = await trySync(node, { ...within([0, 32]), loaders: "attestation_rewards,rewards" });
  assertFailed(run, /attestation_rewards is unavailable/);
  assert.ok(!node.requests.some(({ path }) => /\/rewards\/attestations\/[01]$/.test(path)));
  assert.deepEqual(await slotsMarked(run.store, "attestation_rewards", "unavailable"), slotsIn([16, 24]));
  await assertStakingRows(devnet, run.store, ["attestation_rewards"], [24, 32]);
  await assertStakingRows(devnet, run.store, ["rewards"], [0, 32]);
});

for (const [form, inclusion_delay] of Object.entries({ absent: undefined, empty: "" })) {
  test(`penalties keep their sign, and an ${form} inclusion_delay is NULL`, async () => {
    const rule = rewriting((data: { total_rewards: object[] }) => ({
      ...data,
      total_rewards: data.total_rewards.map((reward) => ({ ...reward, inclusion_delay })),
    }));
    const node = await nodeWhere(devnet, /\/rewards\/attestations\//, rule);
    const store = await sync(node, { ...within(ALTAIR), loaders: "attestation_rewards" });
    const { attestation_rewards } = await expectedStakingTables(devnet, { startSlot: ALTAIR[0], endSlot: ALTAIR[1] });
    assert.ok(attestation_rewards.some(({ target }) => Number(target) < 0));
    const expected = attestation_rewards.map((row) => ({ ...row, inclusion_delay: null }));
    assertSameRows(await readTable(store, "attestation_rewards"), expected, "attestation_rewards");
  });
}

const withoutQuotes: Rule = async (_, forward) => {
  const reply = await forward();
  return { ...reply, body: String(reply.body).replace(/"(-?\d+)"/g, "$1") };
};

test("integers without quotes give the same rows, with all 64 bits", async () => {
  const tables = ["validators", "rewards", "attestation_rewards", "committees", "pending_deposits"] as const;
  const store = await sync(await nodeWhere(devnet, /^(?!.*\/events)/, withoutQuotes), {
    ...within(ELECTRA),
    loaders: tables.join(),
    "validator-mode": "all_slots",
  });
  await assertStakingRows(devnet, store, tables, ELECTRA, { snapshots: () => true });
  assertSameTables(
    await readTables(store),
    await expectedTables(devnet, { startSlot: ELECTRA[0], endSlot: ELECTRA[1] }),
  );
});

test("a block and a queue with amounts as Caplin writes them are stored", WITH_FIELD_CASES, async () => {
  const { chain, queue } = fieldCase<{ chain: RecordedChain; queue: object[] }>("bare-numbers");
  const { slot } = chain.blocks[1];
  const node = await serveRecordedChain(chain, { "/pending_deposits": { data: queue } });
  const store = await sync(node, { ...within([slot, slot + 1]), loaders: "blocks,pending_deposits" });
  const rows = await readTables(store, ["withdrawal_requests", "pending_deposits"]);
  const amounts = Object.values(rows).map((table) => table.map(({ amount }) => Number(amount)));
  assert.deepEqual(amounts, [[500_000_000], [1_000_000_000]]);
});

test("ideal rewards that start with an inactive validator's zeros, and lack inactivity, are stored rightly", async () => {
  type Amounts = Record<string, string>;
  const withoutInactivity = (items: Amounts[]) => items.map((item) => ({ ...item, inactivity: undefined }));
  const rule = rewriting(({ ideal_rewards, total_rewards }: Record<string, Amounts[]>) => ({
    ideal_rewards: withoutInactivity(
      ideal_rewards.flatMap((ideal) => [{ ...ideal, head: "0", target: "0", source: "0" }, ideal, ideal]),
    ),
    total_rewards: withoutInactivity(total_rewards),
  }));
  const node = await nodeWhere(devnet, /\/rewards\/attestations\//, rule);
  const store = await sync(node, { ...within(ALTAIR), loaders: "attestation_rewards" });
  const expected = await expectedStakingTables(devnet, { startSlot: ALTAIR[0], endSlot: ALTAIR[1] });
  for (const table of ["attestation_rewards", "ideal_attestation_rewards"] as const) {
    assertSameRows(
      await readTable(store, table),
      expected[table].map((row) => ({ ...row, inactivity: null })),
      table,
    );
  }
});

test("a validator list of megabytes is absent if cut short, and else kept whole, in parts", async () => {
  const list = await (await fetch(`${devnet.url}/eth/v1/beacon/states/${SNAPSHOT}/validators`)).text();
  const reply = { status: 200, body: list.replaceAll('{"index"', `${" ".repeat(40_000)}{"index"`) };

  const cut = await trySync(await nodeWhere(devnet, VALIDATORS, () => cutShort(reply)), oneSnapshot);
  assertFailed(cut, /validators/);
  const { store } = cut;
  const nothing = { validators: [], raw_validators: [], raw_validator_parts: [] };
  assert.deepEqual(await readTables(store, Object.keys(nothing)), nothing);

  await sync(await nodeWhere(devnet, VALIDATORS, () => reply), { ...oneSnapshot, store });
  await assertSnapshot(store);
  const raw = await readTables(store, ["raw_validators", "raw_validator_parts"]);
  assert.deepEqual(
    raw.raw_validators.map(({ payload }) => payload),
    [null],
  );
  assert.ok(raw.raw_validator_parts.length > 2);
  assert.ok(raw.raw_validator_parts.map(({ payload }) => payload).join("") === reply.body, "the parts differ");
});

test("more than 64 ids are posted, and a reply out of order that drops one is matched by index", async () => {
  const node = await nodeWhere(devnet, VALIDATORS, reversed);
  await assertSnapshot(await sync(node, { ...oneSnapshot, validators: "3-72,9999" }), slotsIn([3, 73]));
  const methods = node.requests.filter(({ path }) => VALIDATORS.test(path)).map(({ method }) => method);
  assert.deepEqual(new Set(methods), new Set(["POST"]));
});

test("an empty list for a block with commitments means that its blobs are pruned", async () => {
  const emptied = rewriting(() => []);
  assert.match(await assertBlobsUnavailable(emptied, INTO_DENEB), /none of the block's \d+ blobs/);
});

test("only blocks with commitments are asked for blobs", async () => {
  const { blob_commitments } = await expectedTables(devnet, { startSlot: INTO_DENEB[0], endSlot: INTO_DENEB[1] });
  const withBlobs = devnet.blocks.filter((block) => blob_commitments.some(({ slot }) => slot === block.slot));
  const node = await nodeWhere(devnet, EITHER_BLOB_ROUTE, (_, forward) => forward());
  await assertLoads(node, "blob_sidecars", INTO_DENEB);
  const asked = node.requests
    .filter(({ path }) => EITHER_BLOB_ROUTE.test(path))
    .map(({ path }) => path.split("/").pop());
  assert.deepEqual(new Set(asked), new Set(withBlobs.map(({ root }) => hex(root))));
});

test("a node that has dropped the first version of proposer duties is asked for the second", async () => {
  const secondOnly: Rule = ({ path }, forward) =>
    path.includes("/v1/") ? NOT_FOUND : forward(path.replace("/v2/", "/v1/"));
  await assertLoads(await nodeWhere(devnet, /\/duties\/proposer\//, secondOnly), "proposer_duties", ALTAIR);
});

test("a node that takes an empty list of validators for none has its rewards refused, not stored as empty", async () => {
  const node = await nodeWhere(
    devnet,
    /\/rewards\/attestations\//,
    rewriting((data: object) => ({ ...data, total_rewards: [] })),
  );
  assertFailed(await trySync(node, { ...within([16, 40]), loaders: "attestation_rewards" }), /has 0 validators/);
});

test("a node on loopback is asked not to compress, and is understood if it does", async () => {
  const node = await nodeWhere(devnet, /./, async (_, forward) => {
    const { status, headers, body } = await forward();
    return { status, headers: { ...headers, "content-encoding": "gzip" }, body: gzipSync(body) };
  });
  await assertSnapshot(await sync(node, oneSnapshot));
  assert.ok(node.requests.every(({ headers }) => headers["accept-encoding"] === "identity"));
});

test("a node without blob_sidecars gives blobs, and one without blobs gives sidecars", async () => {
  await assertLoads(await nodeWhere(devnet, /\/blob_sidecars\//, () => NOT_FOUND), "blob_sidecars", INTO_DENEB);
  const older = await nodeWhere(devnet, BLOBS, () => NOT_FOUND);
  await assertLoads(older, "blob_sidecars", INTO_DENEB, { blobRoute: "blob_sidecars" });
});

for (const status of [404, 500]) {
  test(`a ${status} for want of columns leaves blobs unavailable, and the user is told of supernodes`, async () => {
    const tooFew = refusing(status, "Insufficient data columns to reconstruct blobs");
    assert.match(await assertBlobsUnavailable(tooFew, FULU), /supernode/);
  });
}

test("a node's own few columns, in any order, are stored under their indexes and no others are", async () => {
  await assertLoads(await nodeWhere(devnet, /\/data_column_sidecars\//, reversed), "data_column_sidecars", FULU);
});

test("an aggregate of several committees is split among their members, across chunks too", async () => {
  const store = await sync(devnet, { ...within(ELECTRA), loaders: "attestation_duties", "chunk-size": 8 });
  const namesSeveral = (bits: unknown) => Number(bits).toString(2).replaceAll("0", "").length > 1;
  assert.ok((await readTable(store, "attestations")).some(({ committee_bits }) => namesSeveral(committee_bits)));
  await assertStakingRows(devnet, store, ["attestation_duties"], ELECTRA);
});
