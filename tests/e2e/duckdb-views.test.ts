// What a Parquet store offers DuckDB: a file of views, and Bloom filters.

import assert from "node:assert/strict";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { DOCUMENTED_TABLES, describeTable, type TableName } from "./support/api/forms.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import { fetchArguments } from "./support/commands.ts";
import { queryAll } from "./support/duckdb.ts";
import { selectAsJson } from "./support/engine.ts";
import { expectedExecutionTables } from "./support/execution/oracle.ts";
import { expectedTables } from "./support/oracle.ts";
import { runProgram } from "./support/program.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { keepDevnet } from "./support/staking/nodes.ts";

const ODD_NAME = "it's a [store] *";

const devnet = await keepDevnet({ joined: true, headSlot: 67 });
const [consensus, execution] = [await expectedTables(devnet), await expectedExecutionTables(String(devnet.rpc))];
const home = scratchDirectory();
const store = join(home, ODD_NAME);
const flags = { rpc: devnet.rpc, store: ODD_NAME, loaders: "blocks,validators", "validator-mode": "epoch" };
await runSuccessfully(["sync", ...fetchArguments(devnet, flags)], { cwd: home });

/** From an empty folder. */
function throughViews(root: string, statements: string[]) {
  return selectAsJson(statements, async (sql) => {
    const init = ["-init", join(root, "views.sql")];
    const { code, stdout, stderr } = await runProgram("duckdb", [...init, "-bail", "-list", "-noheader", "-c", sql]);
    assert.equal(code, 0, stderr);
    return stdout;
  });
}

async function assertViewsJoin(root: string): Promise<void> {
  const [joined] = await throughViews(root, [
    "SELECT slot, block_hash FROM consensus.execution_payloads JOIN execution.blocks USING (block_hash) ORDER BY slot",
  ]);
  assert.notDeepEqual(joined, []);
  assert.deepEqual(
    joined,
    consensus.execution_payloads.map(({ slot, block_hash }) => ({ slot, block_hash })),
  );
}

test("views.sql gives every table of both layers, though the store's path was relative and is odd", async () => {
  // The name would match this one too, as a glob.
  cpSync(join(store, "consensus"), join(home, `${ODD_NAME}twin`, "consensus"), { recursive: true });
  const [views] = await throughViews(store, [
    "SELECT schema_name || '.' || view_name AS name FROM duckdb_views() WHERE NOT internal",
  ]);
  assert.deepEqual(views.map(({ name }) => name).sort(), DOCUMENTED_TABLES.toSorted());
  await assertViewsJoin(store);
});

test("after a move, migrate points the views at the new place", async () => {
  const [old, moved] = [join(scratchDirectory(), "store"), join(scratchDirectory(), "slot=1")];
  cpSync(store, old, { recursive: true });
  await runSuccessfully(["migrate", "--store", old]);
  cpSync(old, moved, { recursive: true });
  rmSync(old, { recursive: true });
  await runSuccessfully(["migrate", "--store", moved]);
  await assertViewsJoin(moved);
});

test("each hash or address that is looked up has a Bloom filter, which keeps what is there and excludes what is not", async () => {
  const plain = scratchDirectory();
  cpSync(store, plain, { recursive: true });
  const filesOf = (table: TableName) => `'${join(plain, ...table.split("."), "0*.parquet")}'`;
  const filled = { consensus, execution } as Record<string, Record<string, object[]>>;
  const lookups = DOCUMENTED_TABLES.flatMap((table) => {
    const [schema, name] = table.split(".");
    const { indexed, columns } = describeTable(table);
    const hexes = columns.filter((column) => column.type === "hex" && indexed.includes(column.name));
    return hexes.flatMap(({ name: column }) => {
      const value = filled[schema][name]?.map((row) => Reflect.get(row, column)).find(Boolean);
      return value ? [{ table, column, value }] : [];
    });
  });
  const pubkey = `0x${Buffer.from(devnet.chain.head.state.validators.getReadonly(1).pubkey).toString("hex")}`;
  lookups.push({ table: "consensus.validators", column: "pubkey", value: pubkey });
  assert.ok(lookups.length >= 15, `only ${lookups.length} columns have values`);

  const results = await queryAll(
    lookups.map(({ table, column, value }) => {
      const excluded = (probed: string) =>
        `(SELECT bool_and(bloom_filter_excludes) FROM parquet_bloom_probe(${filesOf(table)}, '${column}', '${probed}'))`;
      return `SELECT ${excluded(value)} AS present, ${excluded(`0x${"ab".repeat(32)}`)} AS absent`;
    }),
  );
  for (const [index, { table, column }] of lookups.entries())
    assert.deepEqual(results[index], [{ present: false, absent: true }], `${table}.${column}`);
});
