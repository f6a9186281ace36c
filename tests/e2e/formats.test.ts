// A store of each format that was ever released opens whole, in each kind. support/fixtures/write.ts wrote them.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { suite, test } from "node:test";
import { runSuccessfully } from "./support/chainkeep.ts";
import { assertCoverageFitsChunks } from "./support/coverage.ts";
import { emptyTables, FIXTURES, readNamed, type Tables } from "./support/fixtures/record.ts";
import { assertRecorded, recordedIn, restoreFixture } from "./support/fixtures/restore.ts";
import { CONSENSUS, EXECUTION } from "./support/follow-layers.ts";
import { assertOldTypesWork } from "./support/operating/dbt.ts";
import type { Row } from "./support/rows.ts";
import { FULL_SIZE, SIDE_BY_SIDE, startStores } from "./support/store-servers.ts";
import { SCHEMAS, storeArguments } from "./support/stores.ts";

/** A re-derivation writes its time into these. */
const LOGS = /\.(load_state_chunks|transformer_progress|changes)$/;

/** The tables that have come since the newest fixtures were released. */
const NEWER_TABLES: string[] = [];

const formats = readdirSync(FIXTURES).filter((name) => name.startsWith("format-"));
const { stores } = await startStores();

/** Those that this state table names in either layer, as `schema.loader`. */
function loadersIn(tables: Tables, table: string, keep = (_row: Row) => true): Set<string> {
  const inLayer = (schema: string) =>
    (tables[`${schema}.${table}`] ?? []).filter(keep).map(({ loader_name }) => `${schema}.${loader_name}`);
  return new Set(SCHEMAS.flatMap(inLayer));
}

async function assertCoverage(store: string): Promise<void> {
  for (const layer of [CONSENSUS, EXECUTION]) await assertCoverageFitsChunks(layer, store);
}

test("the newest fixtures have rows in every table", async () => {
  for (const { kind } of stores) {
    assert.deepEqual(await emptyTables(recordedIn(`format-${formats.length}`, kind)), NEWER_TABLES, kind);
  }
});

suite("a store of a released format", SIDE_BY_SIDE, () => {
  for (const format of formats) {
    for (const { kind, newStore } of stores) {
      test(`${kind}, ${format}: it migrates, is sound, keeps its rows, and derives the same again`, async () => {
        const store = newStore();
        const run = async (...verb: string[]) => (await runSuccessfully([...verb, ...storeArguments(store)])).stdout;
        const recorded = await restoreFixture(format, store);

        await run("migrate");
        const before = await readNamed(store, Object.keys(recorded));
        assertRecorded(before, recorded);
        await assertCoverage(store);
        if (kind === "clickhouse") await assertOldTypesWork(store, before["consensus.validators"] ?? []);
        const [, verified] = await Promise.all([run("status"), run("verify")]);
        const loaders = loadersIn(before, "checkpoints");
        assert.deepEqual(new Set(verified.match(/^\S+(?=: [1-9].* sound$)/gm)), loaders);

        // Commits to ClickHouse are costly, and `verify` has just derived and compared the other loaders' rows.
        const onlyBlocks = kind === "clickhouse" && !FULL_SIZE;
        await run("transform", "reprocess", ...(onlyBlocks ? ["--loaders", "blocks"] : []));
        const after = await readNamed(store, Object.keys(recorded));
        const replaced = loadersIn(after, "changes", (row) => row.kind === "replaced");
        assert.deepEqual(replaced, onlyBlocks ? new Set(["consensus.blocks", "execution.blocks"]) : loaders);
        assertRecorded(after, recorded, LOGS);
        await assertCoverage(store);
      });
    }
  }
});
