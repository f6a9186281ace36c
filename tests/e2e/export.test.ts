// `chainkeep export` from each store, to stdout and to files, against the devnet's oracle.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { SHORT_HEAD_SLOT } from "../../tools/devnet/devnet.ts";
import { asOracleRows, readCsv, type TableName } from "./support/api/forms.ts";
import { CHAINKEEP } from "./support/chainkeep.ts";
import { assertFailed, assertRefused, BAD_USAGE, type Flags, type Range, sync, within } from "./support/commands.ts";
import { query } from "./support/duckdb.ts";
import { parseRows } from "./support/engine.ts";
import { syncEvents } from "./support/events/commands.ts";
import { serveLogs } from "./support/events/node.ts";
import { assertGap, exportArguments, exportTables, fillGaps, tryExport } from "./support/export/commands.ts";
import { assertTidy, readLake } from "./support/export/lake.ts";
import { BOARD_CONTRACT, chainOf, expectedNotes, logsOf, NOTES, noise, notesIn } from "./support/export/notes.ts";
import { runProgram } from "./support/program.ts";
import { succeedOn } from "./support/repair/findings.ts";
import { assertSameRows, type Row } from "./support/rows.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { proxyTo } from "./support/servers.ts";
import { startStores } from "./support/store-servers.ts";
import { newStoreIn, reachedBy } from "./support/stores.ts";
import { startTestbed } from "./support/testbed.ts";

const [{ devnet, oracle, finalizedRange }, { stores, postgres, clickhouse }] = await Promise.all([
  startTestbed({ headSlot: SHORT_HEAD_SLOT }),
  startStores(),
]);
const plain = await sync(devnet);

type Table = keyof typeof oracle;

const expected = (table: Table, ...ranges: Range[]): Row[] =>
  oracle[table].filter(({ slot }) => ranges.some(([start, end]) => Number(slot) >= start && Number(slot) < end));

function assertRows(rows: Row[], table: Table, ...ranges: Range[]): void {
  assert.notDeepEqual(rows, []);
  assertSameRows(asOracleRows(`consensus.${table}`, rows), expected(table, ...ranges), table);
}

async function assertExports(store: string, flags: Flags, ...ranges: Range[]): Promise<void> {
  const { stdout } = await exportTables(store, "consensus.slots", { format: "jsonl", ...flags });
  assertRows(parseRows(stdout), "slots", ...ranges);
}

for (const { kind, newStore } of stores) {
  test(`JSON lines, Parquet and chosen columns of CSV have the chain's rows, from ${kind}`, async () => {
    const store = kind === "parquet" ? plain : await sync(devnet, { store: newStore() });
    const tables: Table[] = ["slots", "blocks", "attestations"];
    const names = [...tables, "specs"].map((table) => `consensus.${table}` as TableName);
    const [folder, lake] = [scratchDirectory(), scratchDirectory()];
    await exportTables(store, names.join(" "), { to: folder, format: "jsonl" });
    await exportTables(store, names.join(" "), { to: lake, format: "parquet" });
    const lines = (name: string) => parseRows(readFileSync(join(folder, `${name}.jsonl`), "utf8"));
    for (const [index, table] of tables.entries()) {
      assertRows(lines(names[index]), table, finalizedRange);
      assertRows(await readLake(lake, names[index]), table, finalizedRange);
      assertTidy(lake, names[index]);
    }
    const { data: spec } = (await (await fetch(`${devnet.url}/eth/v1/config/spec`)).json()) as { data: Row };
    for (const rows of [lines("consensus.specs"), await readLake(lake, "consensus.specs")]) {
      const stored = Object.fromEntries(rows.map((row) => [row.parameter_name, row.parameter_value]));
      assert.deepEqual(Object.keys(stored).sort(), Object.keys(spec).sort());
      assert.equal(stored.SLOTS_PER_EPOCH, spec.SLOTS_PER_EPOCH);
    }

    const { stdout } = await exportTables(store, "blocks", {
      columns: "graffiti_text,proposer_index",
      ...within([3, 16]),
    });
    assert.match(stdout, /^graffiti_text,proposer_index\r\n/);
    assert.deepEqual(
      (await readCsv([Buffer.from(stdout)])).flat(),
      expected("blocks", [3, 16]).map((row) => ({
        graffiti_text: row.graffiti_text,
        proposer_index: String(row.proposer_index),
      })),
    );
  });
}

test("Parquet goes to stdout, and a full disk there is an error", async () => {
  const file = join(scratchDirectory(), "slots.parquet");
  const into = (path: string) =>
    runProgram("sh", [
      "-c",
      `"$0" "$@" > ${path}`,
      CHAINKEEP,
      ...exportArguments(plain, "slots", { format: "parquet" }),
    ]);
  assert.equal((await into(file)).code, 0);
  assertRows(await query(`FROM '${file}'`), "slots", finalizedRange);
  assertFailed(await into("/dev/full"), /cannot write to stdout: No space left/);
});

test("a period is the slots that start in it", async () => {
  const timeOf = (slot: number, later = 0) =>
    new Date(Date.parse(String(oracle.slots[slot].slot_timestamp)) + 1000 * later).toISOString().replace(".000", "");
  await assertExports(plain, { since: timeOf(4), until: timeOf(9) }, [4, 9]);
  await assertExports(plain, { since: timeOf(4, 1), until: timeOf(9, 1) }, [5, 10]);
});

test("what was left out is a gap only in a range that is asked for, and the printed commands fill it", async () => {
  const store = await sync(devnet, { store: newStoreIn(postgres), ...within([0, 8]) });
  await sync(devnet, { store, ...within([16, 20]) });
  await assertExports(store, {}, [0, 8], [16, 20]);

  const to = scratchDirectory();
  const refused = await tryExport(store, "slots", { ...within([4, 24]), to });
  assertGap(refused, /consensus\.slots lacks slots 8 to 15: left out.*\n.*\n.*slots 20 to 23: outside/);
  assert.deepEqual(readdirSync(to), []);
  await fillGaps(store, refused, devnet);
  await assertExports(store, within([4, 24]), [4, 24]);
});

test("a range that failed is a gap with no range flags too", async () => {
  const broken = await proxyTo(devnet, ({ path }, forward) =>
    /\/blocks\/(9|10)$/.test(path) ? { status: 500 } : forward(),
  );
  const store = scratchDirectory();
  await assert.rejects(sync(broken, { store, "chunk-size": 8, ...within([0, 24]) }));
  await sync(devnet, { store, ...within([16, 24]) });
  const refused = await tryExport(store, "slots");
  assertGap(refused, /consensus\.slots lacks slots .*: not stored/);
  await fillGaps(store, refused, devnet);
  await assertExports(store, {}, [0, 24]);
});

test("the rows of a loader that never ran, and replies that were not kept, are fetched by the printed command", async () => {
  const store = await sync(devnet, { "no-raw": true, ...within([0, 16]) });
  assertFailed(await tryExport(store, "proposer_duties"), /the store has nothing of consensus.proposer_duties/);
  for (const table of ["proposer_duties", "raw_blocks"]) {
    const flags = { ...within([8, 16]), columns: "slot" };
    const refused = await tryExport(store, table, flags);
    assertGap(refused, /lacks slots 8 to 15/);
    await fillGaps(store, refused, devnet);
    const slots = expected(table === "raw_blocks" ? "blocks" : "slots", [8, 16]).map(({ slot }) => `${slot}\r\n`);
    assert.equal((await exportTables(store, table, flags)).stdout, `slot\r\n${slots.join("")}`);
  }
});

test("a file that exists is kept, and no other file appears beside one that differs", async () => {
  const to = scratchDirectory();
  const file = join(to, "consensus.slots.csv");
  writeFileSync(join(to, ".consensus.slots.csv.chainkeep-part"), "left by a kill ".repeat(10_000));
  await exportTables(plain, "slots", { to });
  const [first, { ino }] = [readFileSync(file, "utf8"), statSync(file)];
  assert.equal(first.trimEnd().split("\r\n").length, 1 + finalizedRange[1]);
  await exportTables(plain, "slots", { to });
  assertFailed(
    await tryExport(plain, "blocks slots", { to, ...within([0, 5]) }),
    /slots.csv exists with other content/,
  );
  assert.deepEqual(
    [readdirSync(to), readFileSync(file, "utf8"), statSync(file).ino],
    [["consensus.slots.csv"], first, ino],
  );
});

test("a reorg between two tables makes the export start again", async () => {
  const [before, after] = [noise(8), noise(8, 1)];
  const node = await serveLogs(chainOf(before), { head: 39, finalized: 19 });
  const { store } = await syncEvents(node, BOARD_CONTRACT, {
    store: newStoreIn(clickhouse),
    "start-block": 0,
    "end-block": 40,
  });
  let reorg: Promise<unknown> | undefined;
  const database = await proxyTo({ url: `http://${new URL(store).host}` }, async ({ body }, forward) => {
    if (/FROM \S*event_blocks/.test(String(body))) {
      if (!reorg) node.chain = node.chain.forkedAt(30, logsOf(after));
      reorg ??= succeedOn(store, "sync", { "end-block": 40, rpc: node.url });
      await reorg;
    }
    return forward();
  });

  const to = scratchDirectory();
  const proxied = reachedBy(store, { port: new URL(database.url).port });
  const { stderr } = await exportTables(proxied, `${NOTES} event_blocks`, { to, format: "jsonl" });
  assert.match(stderr, /board_evt_note changed during the read; reading again/);
  const rows = parseRows(readFileSync(join(to, `${NOTES}.jsonl`), "utf8"));
  assert.deepEqual(notesIn(rows), [...expectedNotes(before, [0, 30]), ...expectedNotes(after, [30, 40])]);
});

test("bad usage is refused in one line", async () => {
  const to = scratchDirectory();
  const lake = { to, format: "parquet" };
  const cases: [string, Flags, RegExp][] = [
    ["", {}, /name a table/],
    ["blokcs", {}, /no table 'blokcs'/],
    ["slots blocks", {}, /stdout takes one table/],
    ["slots consensus.slots", { to }, /named twice/],
    ["slots", { columns: "slot,root" }, /no column 'root'; it has slot, slot_timestamp/],
    ["slots", { columns: "slot,slot" }, /names slot twice/],
    ["slots", { "start-block": 5 }, /--start-block and --end-block apply to none/],
    ["specs", { since: "2025-01-01" }, /has no slots or blocks/],
    ["slots", within([5, 5]), /must be above/],
    ["slots", { follow: true }, /--follow needs --to/],
    ["slots", { to, follow: true, "end-slot": 5 }, /--follow has no end/],
    ["changes", { to, follow: true }, /never final/],
    ["slots", { to, "file-size": "1M" }, /--file-size needs/],
    ["slots", { ...lake, "file-size": "1K" }, /at least 64K/],
    ["slots", { ...lake, columns: "epoch" }, /--columns must have it/],
    ["slots", { to: "gs://bucket/lake" }, /a folder, or a bucket of S3/],
  ];
  for (const [tables, flags, reason] of cases) assertRefused(await tryExport(plain, tables, flags), reason, BAD_USAGE);
  assertRefused(await tryExport(plain, "execution.logs"), /no execution layer/);
  assertRefused(await tryExport(to, "slots"), /there is no store/);
  assertRefused(await tryExport(plain, "slots", { ...lake, to: plain }), /has no _manifest.json and is not empty/);
  assert.deepEqual(readdirSync(to), []);
});
