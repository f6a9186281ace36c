// What `verify` says of sound stores, and of a root from elsewhere. The damage that it finds is in repair.test.ts.

import assert from "node:assert/strict";
import { test } from "node:test";
import { SHORT_HEAD_SLOT } from "../../tools/devnet/devnet.ts";
import { assertRefused, BAD_USAGE, sync, within } from "./support/commands.ts";
import { damage, loadRowOf } from "./support/repair/damage.ts";
import { assertFinds, runOn, runPrinted, succeedOn } from "./support/repair/findings.ts";
import { copyOf } from "./support/repair/testbed.ts";
import { hex } from "./support/rows.ts";
import { fingerprint } from "./support/store-files.ts";
import { startTestbed } from "./support/testbed.ts";

const { devnet, assertHolds, blockAt } = await startTestbed({ headSlot: SHORT_HEAD_SLOT });
const IN_CHUNKS = { ...within([0, 16]), "chunk-size": 4 };
const whole = await sync(devnet, IN_CHUNKS);

const trusting = (slot: number) => ({ "trusted-root": hex(blockAt(slot).root) });

test("a trusted root ties its block and those before it", async () => {
  const { stdout } = await succeedOn(whole, "verify", trusting(10));
  assert.deepEqual(stdout.trimEnd().split("\n"), [
    "consensus.blocks: 16 slots are sound",
    `consensus.blocks, slots 0 to 10: tied to ${hex(blockAt(10).root)}`,
    "no faults",
  ]);
});

test("a trusted root that the range lacks is a fault, and one that is no hash is bad usage", async () => {
  const { stdout } = await assertFinds(whole, "verify", ["consensus: untied"], trusting(20));
  const cause = `no block that passed verification has the hash ${hex(blockAt(20).root)}`;
  assert.ok(stdout.includes(`${cause}; the store is on another chain, or does not reach it\n`), stdout);
  await assertFinds(whole, "verify", ["consensus: untied"], { ...trusting(10), ...within([0, 8]) });
  assertRefused(await runOn(whole, "verify", { "trusted-root": "0x1234" }), /not 64 hex digits/, BAD_USAGE);
});

test("a tie ends at damage, and verify writes nothing", async () => {
  const store = copyOf(whole);
  await damage(store, { table: "consensus.raw_blocks", where: "slot = 6" });
  const before = fingerprint(store);
  const { stdout } = await assertFinds(store, "verify", ["consensus.blocks, slots 4 to 7: bad_raw"], trusting(10));
  assert.match(stdout, /slots 8 to 10: tied to/);
  await assertFinds(store, "verify", [], within([8, 16]));
  assert.deepEqual(fingerprint(store), before);
});

test("rows that no chunk accounts for are stray", async () => {
  const store = copyOf(whole);
  await damage(store, loadRowOf("consensus", "blocks", 8));
  const report = await assertFinds(store, "verify", ["consensus.blocks, slots 8 to 11: stray_rows"]);
  assert.match(report.stdout, /it has rows that no commit recorded/);
  await runPrinted(store, report, devnet);
  await assertHolds(store, [0, 16]);
});

test("without replies, verify says so, and still finds blocks that do not link", async () => {
  const store = await sync(devnet, { ...IN_CHUNKS, "no-raw": true });
  assert.match((await succeedOn(store, "verify")).stdout, /0 slots are sound; 16 have no replies to compare with/);
  await damage(store, { table: "consensus.blocks", where: "slot = 9" });
  await runPrinted(store, await assertFinds(store, "verify", ["consensus.blocks, slots 8 to 11: bad_link"]), devnet);
  await assertHolds(store, [0, 16]);
});
