// A lake in a folder: how it grows, and what repairs, expiry and other people's files do to it.

import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertFailed, type Flags, type Range } from "./support/commands.ts";
import { syncEvents } from "./support/events/commands.ts";
import { serveLogs } from "./support/events/node.ts";
import { withinBlocks } from "./support/execution/commands.ts";
import { exportArguments, exportTables, tryExport } from "./support/export/commands.ts";
import { assertTidy, folderOf, MANIFEST, manifestOf, namesIn, readLake } from "./support/export/lake.ts";
import {
  BOARD_CONTRACT,
  chainOf,
  expectedNotes,
  logsOf,
  NOTES,
  type NoteAt,
  noise,
  notesIn,
} from "./support/export/notes.ts";
import { eventually } from "./support/follow-waiting.ts";
import { startWorkload } from "./support/operating/workload.ts";
import { damage } from "./support/repair/damage.ts";
import { succeedOn } from "./support/repair/findings.ts";
import { scratchDirectory } from "./support/scratch.ts";

/** About 80 blocks fill a file. */
const notes = noise(1024);
const FILE_BYTES = 64 * 1024;

const into = (to: string, flags: Flags = {}): Flags => ({ to, format: "parquet", "file-size": FILE_BYTES, ...flags });

async function assertHolds(lake: string, range: Range, noteAt: NoteAt = notes): Promise<void> {
  assert.deepEqual(notesIn(await readLake(lake, NOTES)), expectedNotes(noteAt, range));
  const { ranges, stale } = manifestOf(lake, NOTES);
  assert.deepEqual({ ranges, stale }, { ranges: [{ start: range[0], end: range[1] }], stale: [] });
}

async function storeOf(head: number, finalized = head) {
  const node = await serveLogs(chainOf(notes), { head, finalized });
  const { store } = await syncEvents(node, BOARD_CONTRACT, withinBlocks([0, head + 1]));
  return { node, store, lake: scratchDirectory() };
}

test("a follower adds only what is finalized, joins small files, and leaves full ones alone", async () => {
  const { node, store, lake } = await storeOf(129, 119);
  await using follower = startWorkload(exportArguments(store, NOTES, into(lake, { follow: true })));
  const reached = (end: number) =>
    eventually(() => assert.equal(manifestOf(lake, NOTES).ranges[0].end, end, follower.log()));
  await reached(120);
  const [full] = manifestOf(lake, NOTES).files;
  assert.ok(full.full && full.bytes >= FILE_BYTES);

  // Blocks that the lake was not to take leave the chain.
  const branch = noise(1024, 1);
  node.chain = node.chain.forkedAt(122, logsOf(branch));
  for (let end = 124; end <= 160; end += 4) {
    Object.assign(node, { head: end + 9, finalized: end - 1 });
    await syncEvents(node, undefined, { store, "end-block": end + 10 });
    await reached(end);
  }
  await follower.stop();
  await exportTables(store, NOTES, into(lake));
  await assertHolds(lake, [0, 160], (number) => (number < 122 ? notes : branch)(number));
  const { files } = manifestOf(lake, NOTES);
  assert.deepEqual(files[0], full);
  assert.ok(files.length <= 5, `eleven steps left ${files.length} files`);
  assertTidy(lake, NOTES);
  assertFailed(await tryExport(store, NOTES, into(lake, { "end-block": 165 })), /blocks 160 to 164 .* not finalized/);
});

test("a repair replaces its file alone, and keeps the rows of that file that the store has dropped", async () => {
  const { node, store, lake } = await storeOf(199);
  await damage(store, { table: NOTES, where: "block_number = 51", set: ["note", "'wrong'"] });
  await exportTables(store, NOTES, into(lake));
  await assertHolds(lake, [0, 200], (number) => (number === 51 ? "wrong" : notes(number)));
  const before = manifestOf(lake, NOTES);

  await succeedOn(store, "prune", { "before-block": 20, yes: true });
  await exportTables(store, NOTES, into(lake, { "start-block": 0 }));
  assert.deepEqual(manifestOf(lake, NOTES), before);

  await succeedOn(store, "maintain fix", { force: true, rpc: node.url, ...withinBlocks([50, 53]) });
  await exportTables(store, NOTES, into(lake));
  await assertHolds(lake, [0, 200]);
  const [repaired, ...others] = namesIn(manifestOf(lake, NOTES));
  assert.notEqual(repaired, before.files[0].name);
  assert.deepEqual(others, namesIn(before).slice(1));
  assertTidy(lake, NOTES);
});

test("a lost file is written again, others' files stay, and other rows are refused", async () => {
  const { node, store, lake } = await storeOf(119);
  await exportTables(store, NOTES, into(lake, { "start-block": 40 }));
  await exportTables(store, NOTES, into(lake));
  await assertHolds(lake, [0, 120]);

  const folder = folderOf(lake, NOTES);
  const theirs = ["notes.txt", "000000000000-000000000009-00000000-00000000.parquet"];
  for (const name of theirs) writeFileSync(join(folder, name), "not ours");
  rmSync(join(folder, namesIn(manifestOf(lake, NOTES))[0]));
  assert.match((await exportTables(store, NOTES, into(lake))).stderr, /is gone from/);
  await assertHolds(lake, [0, 120]);
  assertTidy(lake, NOTES, theirs);

  // Its log of changes says nothing of how it differs from the first store.
  const branch = noise(16, 1);
  node.chain = node.chain.forkedAt(0, logsOf(branch));
  const rebuilt = await syncEvents(node, BOARD_CONTRACT, withinBlocks([0, 60]));
  await syncEvents(node, undefined, { store: rebuilt.store });
  await exportTables(rebuilt.store, NOTES, into(lake));
  await assertHolds(lake, [0, 120], branch);

  const manifest = readFileSync(join(folder, MANIFEST), "utf8");
  const stranger = await syncEvents(await serveLogs(chainOf(notes, { id: 99 }), 9), BOARD_CONTRACT, {
    "start-block": 0,
  });
  assertFailed(await tryExport(stranger.store, NOTES, into(lake)), /of chain 1337, and the store is of chain 99/);
  assertFailed(await tryExport(store, NOTES, into(lake, { columns: "block_number,note" })), /has other columns/);
  writeFileSync(join(folder, MANIFEST), manifest.slice(0, 100));
  assertFailed(await tryExport(store, NOTES, into(lake)), /cannot use the _manifest.json/);
  writeFileSync(join(folder, MANIFEST), manifest);
  assertTidy(lake, NOTES, theirs);
});

test("a follower waits before a gap, and stops when another export writes to its table", async () => {
  const node = await serveLogs(chainOf(notes), 59);
  const { store } = await syncEvents(node, BOARD_CONTRACT, withinBlocks([20, 40]));
  const lake = scratchDirectory();
  await using follower = startWorkload(exportArguments(store, NOTES, into(lake, { follow: true, "start-block": 10 })));
  await eventually(() => assert.match(follower.log(), /the lake waits, as .* lacks blocks 10 to 19/));
  assert.deepEqual(manifestOf(lake, NOTES).files, []);
  await syncEvents(node, undefined, { store, ...withinBlocks([0, 40]) });
  await eventually(() => assertHolds(lake, [10, 40]));

  await exportTables(store, NOTES, into(lake));
  await syncEvents(node, undefined, { store });
  assertFailed(await follower.finished, /another export has written/);
  await assertHolds(lake, [0, 40]);
  await exportTables(store, NOTES, into(lake));
  await assertHolds(lake, [0, 60]);
  assertTidy(lake, NOTES);
});
