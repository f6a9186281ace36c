// What `maintain` and `transform reprocess` find and touch, to the slot.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { startPostgres } from "../../tools/databases/postgres.ts";
import { jsonReply } from "../../tools/devnet/proxy.ts";
import { slotsOf } from "./support/changes.ts";
import { assertRefused, BAD_USAGE, load, type Range, slotsIn, sync, trySync, within } from "./support/commands.ts";
import { beaconChainOf } from "./support/follow-chains.ts";
import { follow } from "./support/follow-process.ts";
import { eventually } from "./support/follow-waiting.ts";
import { psql } from "./support/postgres.ts";
import {
  damage,
  damageCoverage,
  forgetRequests,
  loadRowOf,
  progressRowOf,
  setLoaderVersion,
} from "./support/repair/damage.ts";
import { assertFinds, runOn, runPrinted, succeedOn } from "./support/repair/findings.ts";
import { copyOf } from "./support/repair/testbed.ts";
import { block, changingSpec, hiding, idsOf, slotsAskedOf, when } from "./support/rules.ts";
import { proxyTo } from "./support/servers.ts";
import { fingerprint } from "./support/store-files.ts";
import { keep } from "./support/store-servers.ts";
import { newStoreIn, schemaName } from "./support/stores.ts";
import { readTable } from "./support/tables.ts";
import { startTestbed } from "./support/testbed.ts";

const [{ devnet, assertHolds, blockAt }, postgres] = await Promise.all([startTestbed(), keep(startPostgres())]);

const RANGE: Range = [8, 32];
const IN_CHUNKS = { ...within(RANGE), "chunk-size": 8 };
const whole = await sync(devnet, IN_CHUNKS);

/** The slots that `work` writes. */
async function slotsChangedBy(store: string, work: () => Promise<unknown>): Promise<number[]> {
  const earlier = (await readTable(store, "changes")).length;
  await work();
  return slotsOf((await readTable(store, "changes")).slice(earlier));
}

describe("with bounds that cut through chunks,", () => {
  test("check and fix are exact", async () => {
    const store = await sync(devnet, { ...IN_CHUNKS, "end-slot": 10 });
    await sync(devnet, { ...within([30, 32]), store });
    await forgetRequests(store);
    await assertFinds(store, "maintain check", ["consensus.blocks, slots 10 to 29: gap"]);
    await assertFinds(store, "maintain check", ["consensus.blocks, slots 13 to 18: gap"], within([13, 19]));
    await assertFinds(store, "maintain check", [], within([8, 10]));
    await assertFinds(store, "maintain check", ["consensus.blocks, slots 32 to 34: gap"], within([30, 35]));

    const before = fingerprint(store);
    await succeedOn(store, "maintain fix", { "dry-run": true }, devnet);
    assert.deepEqual(fingerprint(store), before);
    await succeedOn(store, "maintain fix", within([13, 19]), devnet);
    await assertHolds(store, [8, 10], [13, 19], [30, 32]);
    await succeedOn(store, "maintain fix", {}, devnet);
    await assertHolds(store, RANGE);
  });

  // A stored chunk is fetched again whole.
  for (const [verb, written, asked] of [
    ["maintain fix --force", [8, 24], [8, 24]],
    ["maintain reset --status completed", [8, 24], [8, 24]],
    ["transform reprocess", [13, 19], [0, 0]],
  ] as const) {
    test(`${verb} writes slots ${written[0]} to ${written[1] - 1}`, async () => {
      const [store, node] = [copyOf(whole), await proxyTo(devnet)];
      assert.deepEqual(
        await slotsChangedBy(store, () => succeedOn(store, verb, within([13, 19]), node)),
        slotsIn(written),
      );
      assert.deepEqual(slotsAskedOf(node), slotsIn(asked));
      await assertHolds(store, RANGE);
      await assertFinds(store, "verify", []);
    });
  }
});

test("check --json gives each finding with an exclusive end and its command", async () => {
  const store = await load(devnet, IN_CHUNKS);
  const { code, stdout } = await runOn(store, "maintain check", { json: true });
  const finding = {
    layer: "consensus",
    loader: "blocks",
    kind: "untransformed",
    start: 8,
    end: 32,
    cause: "these slots are loaded, and not yet derived",
    fault: true,
    command: `chainkeep transform reprocess --start-slot 8 --end-slot 32 --loaders blocks --store ${store}`,
  };
  assert.deepEqual([code, JSON.parse(stdout)], [1, { faults: 1, findings: [finding] }]);
});

test("a day with no snapshot of the validators is a gap, and slots that have none due are not", async () => {
  // The devnet's first day ends with slot 99.
  const store = await sync(devnet, { ...within([80, 112]), "chunk-size": 8 });
  for (const start of [80, 90, 104])
    await sync(devnet, { ...within([start, start + 4]), loaders: "validators", store });
  await forgetRequests(store);
  const report = await assertFinds(store, "maintain check", ["consensus.validators, slots 94 to 103: gap"]);
  assert.match(report.stdout, /it lacks the snapshot of slot 99 \(2025-01-01T23:59:54Z\)/);
  await runPrinted(store, report, devnet);
  assert.deepEqual(new Set((await readTable(store, "validators")).map(({ slot }) => slot)), new Set([99]));
  await assertFinds(store, "maintain check", []);
});

test("a chunk that another version of its loader derived is stale until it is derived again", async () => {
  const store = copyOf(whole);
  await setLoaderVersion(store, "consensus", [16, 24], "loader_version - 1");
  const report = await assertFinds(store, "status", ["consensus.blocks, slots 16 to 23: stale_version"]);
  assert.deepEqual(await slotsChangedBy(store, () => runPrinted(store, report)), slotsIn([16, 24]));
  await assertFinds(store, "status", []);
  await assertHolds(store, RANGE);
});

test("status goes by coverage, and fix rebuilds that from the chunk rows", async () => {
  const store = copyOf(whole);
  await damageCoverage(store, { schema: "consensus", loader: "blocks", stage: "transform", range: [16, 24] });
  await assertFinds(store, "status", ["consensus.blocks, slots 16 to 23: untransformed"]);
  await succeedOn(store, "maintain fix", {}, devnet);
  assert.deepEqual(await readTable(store, "coverage"), await readTable(whole, "coverage"));
  await assertFinds(store, "status", []);
  await assertHolds(store, RANGE);
});

test("a claim whose lease has ended is stale, and a live one is no fault", async () => {
  const store = await sync(devnet, { ...IN_CHUNKS, "end-slot": 16, store: newStoreIn(postgres) });
  await sync(devnet, { ...within([24, 32]), store });
  const leases = `${schemaName(store)}.chainkeep_leases`;
  await psql(store, `INSERT INTO ${leases} VALUES (1, 'other', 'blocks', '[16,24)', now() + interval '1 hour')`);
  await assertFinds(store, "maintain check", []);
  await psql(store, `UPDATE ${leases} SET expires_at = now() - interval '1 s'`);
  const report = await assertFinds(store, "maintain check", ["consensus.blocks, slots 16 to 23: stale_claim"]);
  await runPrinted(store, report, devnet);
  await assertHolds(store, RANGE);
  await assertFinds(store, "maintain check", []);
});

test("reset forgets the ranges of one status, within its bounds", async () => {
  const pruned = hiding(devnet.blocks.filter(({ slot }) => slot < 8).flatMap(idsOf));
  const failing = when(block(idsOf(blockAt(18))), () => jsonReply(500, { message: "out of order" }), pruned);
  const { store } = await trySync(await proxyTo(devnet, failing), { ...IN_CHUNKS, "start-slot": 0 });
  const finds = (...expected: string[]) =>
    assertFinds(
      store,
      "maintain check",
      expected.map((finding) => `consensus.blocks, slots ${finding}`),
      { detailed: true, "start-slot": 0 },
    );
  const reset = async (flags = {}) => (await succeedOn(store, "maintain reset", flags)).stdout;

  await finds("0 to 7: unavailable", "16 to 23: failed");
  await assertFinds(store, "maintain check", ["consensus.blocks, slots 16 to 23: failed"]);
  assert.match(await reset({ status: "claimed" }), /^nothing to reset/);
  assert.equal(await reset(within([0, 20])), "consensus.blocks, slots 16 to 19: pending again\n");
  await finds("0 to 7: unavailable", "16 to 19: gap", "20 to 23: failed");
  assert.equal(await reset({ status: "unavailable" }), "consensus.blocks, slots 0 to 7: pending again\n");
  const report = await finds("0 to 7: gap", "16 to 19: gap", "20 to 23: failed");
  await runPrinted(store, report, devnet);
  await assertHolds(store, [0, 32]);
});

test("refresh-specs stores the node's configuration as it is now", async () => {
  const store = copyOf(whole);
  assertRefused(await runOn(store, "maintain refresh-specs"), /give one with --beacon/, BAD_USAGE);
  await succeedOn(store, "maintain refresh-specs", {}, await proxyTo(devnet, changingSpec({ A_NEW_LIMIT: "7" })));
  const specsOf = async (of: string) =>
    Object.fromEntries((await readTable(of, "specs")).map((row) => [row.parameter_name, row.parameter_value]));
  assert.deepEqual(await specsOf(store), { ...(await specsOf(whole)), A_NEW_LIMIT: "7" });
  await assertHolds(store, RANGE);
});

test("a follower fills a gap that opens behind it", async () => {
  const range: Range = [112, devnet.headSlot + 1];
  const store = newStoreIn(postgres);
  const { stop } = follow(beaconChainOf(devnet), { "start-slot": range[0], "chunk-size": 4, store });
  await eventually(() => assertHolds(store, range));
  await damage(
    store,
    { table: "consensus.attestations", where: "slot IN (117, 125)" },
    loadRowOf("consensus", "blocks", 116),
    progressRowOf("consensus", "blocks", 124),
  );
  await damageCoverage(store, { schema: "consensus", loader: "blocks", stage: "load", range: [116, 120] });
  await damageCoverage(store, { schema: "consensus", loader: "blocks", stage: "transform", range: [124, 128] });
  await eventually(() => assertHolds(store, range));
  await stop();
});

test("--max-memory lowers the number of workers, and refuses less than one needs", async () => {
  const { store, stderr } = await trySync(devnet, { ...IN_CHUNKS, workers: 8, "max-memory": "350M" });
  assert.match(stderr, /the memory limit allows 2 of 8 workers/);
  await assertHolds(store, RANGE);
  assertRefused(await trySync(devnet, { "max-memory": "10M" }), /--max-memory must be at least \d+M/, BAD_USAGE);
  assertRefused(await trySync(devnet, { "max-memory": "plenty" }), /--max-memory/, BAD_USAGE);
});
