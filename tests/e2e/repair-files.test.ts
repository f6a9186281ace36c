// Parquet files that are cut short, and stores whose scope a repair has to keep.

import assert from "node:assert/strict";
import { basename } from "node:path";
import { describe, test } from "node:test";
import { type Flags, within } from "./support/commands.ts";
import { withinBlocks } from "./support/execution/commands.ts";
import { cutInHalf, damage, loadRowOf } from "./support/repair/damage.ts";
import { assertFinds, assertSound, runOn, runPrinted, succeedOn } from "./support/repair/findings.ts";
import { asReference, copyOf, startRepairTestbed } from "./support/repair/testbed.ts";
import { filesOf } from "./support/store-files.ts";
import type { Schema } from "./support/stores.ts";

const { devnet, clean, syncBoth, assertClean } = await startRepairTestbed();

/** Cuts the table's first file of rows, or its `base.parquet`, and gives that file's name. */
function cut(store: string, name: string, { base = false } = {}): string {
  const [schema, table] = name.split(".") as [Schema, string];
  const file = filesOf(store, table, schema).at(base ? -1 : 0) ?? assert.fail(`${name} has no file`);
  assert.equal(basename(file) === "base.parquet", base);
  cutInHalf(file);
  return basename(file);
}

/** What a file's name says that it holds, as a finding puts it. */
const rangeOf = (file: string) => file.match(/\d+/g)?.map(Number).join(" to ");

describe("a file that is cut short:", () => {
  test("a derived table's, merged from four chunks, is derived again with no node", async () => {
    const store = copyOf(clean);
    assert.equal(cut(store, "consensus.attestations"), "000000000040-000000000055.parquet");
    assert.equal(cut(store, "execution.logs"), "000000000000-000000000015.parquet");
    const validators = rangeOf(cut(store, "consensus.validators"));
    const report = await assertFinds(store, "verify", [
      "consensus.blocks, slots 40 to 55: bad_rows",
      `consensus.validators, slots ${validators}: bad_rows`,
      "execution.blocks, blocks 0 to 15: bad_rows",
    ]);
    await runPrinted(store, report);
    await assertClean(store);
    await assertSound(store);
  });

  test("a derived table's, of one chunk, is named with that chunk", async () => {
    const store = await syncBoth({ ...within([40, 44]), ...withinBlocks([0, 4]), loaders: "blocks" });
    await syncBoth({ ...within([48, 52]), ...withinBlocks([8, 12]), loaders: "blocks", store });
    const reference = await asReference(store);
    cut(store, "consensus.slots");
    cut(store, "execution.transactions");
    const found = ["consensus.blocks, slots 40 to 43: bad_rows", "execution.blocks, blocks 0 to 3: bad_rows"];
    await runPrinted(store, await assertFinds(store, "verify", found));
    await reference.assertClean(store);
    await assertFinds(store, "verify", []);
  });

  test("a raw table's is fetched again", async () => {
    const store = copyOf(clean);
    for (const table of ["consensus.raw_blocks", "execution.raw_blocks"]) cut(store, table);
    const found = ["consensus.blocks, slots 40 to 55: bad_raw", "execution.blocks, blocks 0 to 15: bad_raw"];
    await runPrinted(store, await assertFinds(store, "verify", found), devnet);
    await assertClean(store);
    await assertSound(store);
  });

  const RECORDS: Record<string, { base?: boolean }> = {
    load_state_chunks: {},
    transformer_progress: {},
    coverage: { base: true },
    checkpoints: { base: true },
    blocks: { base: true },
  };
  for (const [table, which] of Object.entries(RECORDS)) {
    test(`${which.base ? "the base.parquet" : "one"} of ${table} is a lost record, which fix restores`, async () => {
      const store = copyOf(clean);
      for (const schema of ["consensus", "execution"]) cut(store, `${schema}.${table}`, which);
      const found = ["consensus: lost_record", "execution: lost_record"];
      await assertFinds(store, "verify", found);
      const report = await assertFinds(store, "maintain check", found);
      assert.match(report.stdout, new RegExp(`execution/${table}/`));
      await runPrinted(store, report, devnet);
      await assertSound(store);
      // Only a node knows the finalized height, and the next sync records it.
      if (table === "checkpoints") await syncBoth({ store });
      await assertClean(store);
    });
  }

  test("store_info cannot be restored, and fix says so", async () => {
    const store = copyOf(clean);
    cut(store, "consensus.store_info", { base: true });
    const { code, stderr } = await runOn(store, "maintain fix", {}, devnet);
    assert.equal(code, 1);
    assert.match(stderr, /store_info.*restore it from a copy/);
  });
});

describe("a repair keeps the scope of a store that was made with", () => {
  const SCOPES: Record<string, Flags> = {
    "--skip-senders and --validators": { "skip-senders": true, validators: "1,3" },
    "--no-raw": { "no-raw": true, loaders: "blocks,rewards" },
  };
  for (const [name, flags] of Object.entries(SCOPES)) {
    test(name, async () => {
      const store = await syncBoth(flags);
      const reference = await asReference(store);
      const dataset = flags.validators ? "validators" : "rewards";
      await damage(
        store,
        loadRowOf("consensus", "blocks", 44),
        loadRowOf("consensus", dataset, 40),
        loadRowOf("execution", "blocks", 12),
      );
      const gaps = await assertFinds(store, "maintain check", [
        "consensus.blocks, slots 44 to 47: gap",
        `consensus.${dataset}, slots 40 to 43: gap`,
        "execution.blocks, blocks 12 to 15: gap",
      ]);
      await runPrinted(store, gaps, devnet);
      await reference.assertClean(store);

      const range = rangeOf(cut(store, "consensus.transactions"));
      const rows = await assertFinds(store, "verify", [`consensus.blocks, slots ${range}: bad_rows`]);
      await runPrinted(store, rows, flags["no-raw"] ? devnet : undefined);
      await reference.assertClean(store);

      await succeedOn(store, "maintain fix", { force: true }, devnet);
      await reference.assertClean(store);
      await assertSound(store);
      if (flags["no-raw"])
        assert.deepEqual(
          filesOf(store, "raw_blocks").map((file) => basename(file)),
          ["base.parquet"],
        );
    });
  }
});
