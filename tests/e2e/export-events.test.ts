// Exports from the execution layer: a contract's table, times with no node, and changes under a slow reader.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { readCsv } from "./support/api/forms.ts";
import { CHAINKEEP, type RunResult } from "./support/chainkeep.ts";
import { afterTest } from "./support/cleanup.ts";
import { assertFailed, type Flags, slotsIn } from "./support/commands.ts";
import { parseRows } from "./support/engine.ts";
import { syncEvents } from "./support/events/commands.ts";
import { serveLogs } from "./support/events/node.ts";
import { syncRpc, withinBlocks } from "./support/execution/commands.ts";
import { assertGap, exportArguments, exportTables, fillGaps, tryExport } from "./support/export/commands.ts";
import { BOARD_CONTRACT, chainOf, expectedNotes, logsOf, NOTES, noise, notesIn } from "./support/export/notes.ts";
import { succeedOn } from "./support/repair/findings.ts";
import { column } from "./support/rows.ts";
import { scratchDirectory } from "./support/scratch.ts";

const iso = (seconds: number) => new Date(seconds * 1000).toISOString().replace(".000", "");

async function linesOf(store: string, table: string, flags: Flags = {}) {
  return parseRows((await exportTables(store, table, { format: "jsonl", ...flags })).stdout);
}

test("a contract's text stays text in a spreadsheet, and blocks outside its watch are no gap", async () => {
  const notes = ['=HYPERLINK("a","b")', "@sum", 'a,"b"\r\nc é'];
  const node = await serveLogs(
    chainOf((number) => notes[number - 11]),
    29,
  );
  const { store } = await syncEvents(node, { board: { ...BOARD_CONTRACT.board, start_block: 10, end_block: 20 } });
  const { stdout } = await exportTables(store, "board_evt_note", withinBlocks([0, 100]));
  assert.deepEqual(column((await readCsv([Buffer.from(stdout)])).flat(), "note"), [`'${notes[0]}`, "'@sum", notes[2]]);
  assert.deepEqual(column(await linesOf(store, NOTES), "note"), notes);
  assertFailed(await tryExport(store, "board_evt_notes"), /its contracts have board_evt_note$/, 2);
});

test("times are told by the stored blocks, and a period beyond them is a gap that the printed commands fill", async () => {
  const timeOf = (number: number) => 1_700_000_000 + 12 * number;
  const node = await serveLogs(chainOf(noise(4), { timestampOf: timeOf }), 99);
  const stores = {
    "execution.logs": await syncRpc(node, withinBlocks([30, 60])),
    [NOTES]: (await syncEvents(node, BOARD_CONTRACT, withinBlocks([30, 60]))).store,
  };
  const period = (start: number, end: number, later = 0) => ({
    since: iso(timeOf(start) + later),
    until: iso(timeOf(end) + later),
  });
  for (const [table, store] of Object.entries(stores)) {
    const assertBlocks = async (flags: Flags, start: number, end: number) => {
      const withNotes = slotsIn([start, end]).filter((number) => number % 5 !== 0);
      assert.deepEqual(column(await linesOf(store, table, flags), "block_number"), withNotes);
    };
    await assertBlocks(period(41, 52), 41, 52);
    await assertBlocks(period(41, 52, 1), 42, 53);
    // As `sync` leaves it for this period, with no block outside it.
    await assertBlocks(period(30, 60, -11), 30, 60);

    const refused = await tryExport(store, table, period(11, 82));
    assertGap(refused, /lacks about blocks 11 to 29.*\n.*\n.*lacks about blocks 60 to 81/);
    await fillGaps(store, refused, { url: "", rpc: node.url });
    await assertBlocks(period(11, 82), 11, 82);

    const later = await tryExport(store, table, { since: iso(timeOf(91)) });
    assertGap(later, /lacks about block 91 and all after it/);
    await fillGaps(store, later, { url: "", rpc: node.url });
    await assertBlocks({ since: iso(timeOf(91)) }, 91, 100);
  }
});

/** Does `meanwhile` once the export has begun to write, and before its reader takes any of it. */
async function exportAround(store: string, meanwhile: () => Promise<unknown>): Promise<RunResult> {
  const args = exportArguments(store, NOTES, { format: "jsonl" });
  const child = spawn(CHAINKEEP, args, { cwd: scratchDirectory(), env: {} });
  afterTest(() => child.kill("SIGKILL"));
  const ended = Promise.all([once(child, "close"), text(child.stderr)]);
  await once(child.stdout, "readable");
  await meanwhile();
  const [stdout, [[code, signal], stderr]] = await Promise.all([text(child.stdout), ended]);
  return { code, signal, stdout, stderr };
}

test("on stdout, a reorg ahead of the read is followed, and a repair or an expiry of what is being read is an error", async () => {
  // The finalized blocks have more than the export holds back, so it waits for its reader while it is in those.
  const [large, before, after] = [noise(1 << 17), noise(8), noise(8, 1)];
  const first = (number: number) => (number < 30 ? large(number) : before(number));
  const node = await serveLogs(chainOf(first), { head: 59, finalized: 39 });
  const { store } = await syncEvents(node, BOARD_CONTRACT, withinBlocks([0, 60]));

  const followed = await exportAround(store, () => {
    node.chain = node.chain.forkedAt(50, logsOf(after));
    return succeedOn(store, "sync", { "end-block": 60, rpc: node.url });
  });
  assert.equal(followed.code, 0, followed.stderr);
  const chain = [...expectedNotes(first, [0, 50]), ...expectedNotes(after, [50, 60])];
  assert.deepEqual(notesIn(parseRows(followed.stdout)), chain);

  const mixed = /changed during the read, so what was written is not of one moment/;
  assertFailed(await exportAround(store, () => succeedOn(store, "transform reprocess", withinBlocks([0, 2]))), mixed);
  assertFailed(await exportAround(store, () => succeedOn(store, "prune", { "before-block": 3, yes: true })), mixed);

  assert.deepEqual(notesIn(await linesOf(store, NOTES)), chain.slice(2));
  assertGap(await tryExport(store, NOTES, withinBlocks([0, 5])), /lacks blocks 0 to 2: dropped by prune/);
});
