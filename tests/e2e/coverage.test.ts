// A store covers exactly what was asked for, and a run does only what is still due.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { runChainkeep, runSuccessfully } from "./support/chainkeep.ts";
import { checksum } from "./support/checksum.ts";
import { assertFailed, load, type Range, slotsIn, sync, WIRES, within } from "./support/commands.ts";
import { query, tableSource } from "./support/duckdb.ts";
import { assertSameRows, hex } from "./support/rows.ts";
import { anyBlock, delayedBy, slotsAskedOf, subjectOf, when } from "./support/rules.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { proxyTo } from "./support/servers.ts";
import { fingerprint, tamperWith } from "./support/store-files.ts";
import { readTable, readTables } from "./support/tables.ts";
import { startTestbed } from "./support/testbed.ts";

const { devnet, finalizedRange, assertHolds } = await startTestbed();

/** Has transactions, and no missed slot. */
const RANGE: Range = [80, 90];

describe("a range is exact", () => {
  const ranges: Record<string, Range> = {
    "when it starts on a missed slot": [43, 50],
    "when it ends on a missed slot": [38, 44],
    "when all of its slots are missed": [42, 45],
    "when it is two missed slots on either side of a chunk's edge": [99, 101],
    "when it is off the grid": [7, 33],
    "when it is the genesis block alone": [0, 1],
  };
  for (const [situation, range] of Object.entries(ranges)) {
    test(situation, async () => assertHolds(await sync(devnet, { ...within(range), "chunk-size": 10 }), range));
  }

  test("when more than it is already loaded", async () => {
    const store = await sync(devnet, { ...within([82, 85]), store: await load(devnet, within(RANGE)) });
    const derived = (await readTable(store, "slots")).map(({ slot }) => slot);
    assert.deepEqual(derived, slotsIn([82, 85]));
  });
});

test("a sync with no start fetches only what follows disjoint ranges, and one with a start what lies between", async () => {
  const store = await sync(devnet, within([30, 43]));
  await assertHolds(await sync(devnet, { ...within([70, 100]), store }), [30, 43], [70, 100]);
  const node = await proxyTo(devnet);
  await assertHolds(await sync(node, { store }), [30, 43], [70, finalizedRange[1]]);
  assert.deepEqual(slotsAskedOf(node), slotsIn([100, finalizedRange[1]]));
  await assertHolds(await sync(node, { store, "start-slot": 30 }), [30, finalizedRange[1]]);
  assert.deepEqual(slotsAskedOf(node), slotsIn([43, 70], [100, finalizedRange[1]]));
});

test("repeating a sync fetches no block and changes no file", async () => {
  const store = await sync(devnet);
  const before = fingerprint(store);
  const node = await proxyTo(devnet);
  await sync(node, { store });
  assert.deepEqual(fingerprint(store), before);

  // A narrower job is remembered, and takes nothing away.
  await sync(node, { ...within(RANGE), "no-raw": true, "skip-senders": true, store });
  assert.deepEqual(slotsAskedOf(node), []);
  const job = "consensus/store_info/base.parquet";
  assert.deepEqual({ ...fingerprint(store), [job]: before[job] }, before);
});

test("two processes at once share a new store, and leave the rows of one run", async () => {
  // Neither gets a block until both have asked for one, so the runs are sure to overlap.
  const asking = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  const store = scratchDirectory();
  const runs = asking.map(async ({ resolve }) => {
    const waiting = when(anyBlock, async (request, forward) => {
      resolve();
      await Promise.all(asking.map(({ promise }) => promise));
      return delayedBy(5)(request, forward);
    });
    await sync(await proxyTo(devnet, waiting), { store, "chunk-size": 8, workers: 2 });
  });
  await Promise.all(runs);
  await assertHolds(store, finalizedRange);
});

for (const wire of WIRES) {
  test(`load backfill keeps only the ${wire} replies, byte for byte, and transform batch derives the rest`, async () => {
    const sent = new Map<string | undefined, Buffer>();
    const recording = when(anyBlock, async (request, forward) => {
      const reply = await forward();
      sent.set(subjectOf(request).id, reply.body);
      return reply;
    });
    const store = await load(await proxyTo(devnet, recording), { wire });

    const expected = devnet.blocks
      .filter(({ slot }) => slot <= devnet.finalizedSlot)
      .map(({ slot, root }) => {
        const body = sent.get(String(slot)) ?? assert.fail(`slot ${slot} was not fetched`);
        const payload = wire === "ssz" ? hex(body) : String(body);
        return {
          slot,
          block_root: hex(root),
          encoding: wire,
          payload,
          payload_hash: checksum(body),
          envelope: null,
        };
      });
    const raw = `SELECT * EXCLUDE (slot_timestamp, retrieved_at) FROM ${tableSource(store, "raw_blocks")} ORDER BY slot`;
    assertSameRows(await query(raw), expected, "raw_blocks");
    assert.deepEqual(Object.values(await readTables(store)).flat(), []);

    await runSuccessfully(["transform", "batch", "--store", store]);
    await assertHolds(store, finalizedRange);
  });
}

test("a range that was synced with --no-raw is due again when raw is wanted", async () => {
  const store = await sync(devnet, { ...within(RANGE), "no-raw": true });
  await assertHolds(store, RANGE);
  assert.deepEqual(await readTable(store, "raw_blocks"), []);
  await assertHolds(await sync(devnet, { ...within(RANGE), store, raw: true }), RANGE);
  assert.equal((await readTable(store, "raw_blocks")).length, slotsIn(RANGE).length);
});

test("a range that was synced with --skip-senders gets its senders from the raw table", async () => {
  const store = await sync(devnet, { ...within(RANGE), "skip-senders": true });
  const senders = await query(`SELECT DISTINCT from_address FROM ${tableSource(store, "transactions")}`);
  assert.deepEqual(senders, [{ from_address: null }]);
  const node = await proxyTo(devnet);
  await assertHolds(await sync(node, { ...within(RANGE), store, senders: true }), RANGE);
  assert.deepEqual(slotsAskedOf(node), []);
});

describe("transform fails, and sync heals the range,", () => {
  const editing = (slot: number, payload: string) =>
    `SELECT * REPLACE (if(slot = ${slot}, ${payload}, payload) AS payload) FROM original`;
  const damages = {
    "when a raw row is cut short": editing(85, "payload[:200]"),
    "when a raw row has another value": editing(85, `replace(payload, '"proposer_index":"', '"proposer_index":"1')`),
    "when the first raw row is missing": "FROM original WHERE slot != 80",
    "when the last raw row is missing": "FROM original WHERE slot != 89",
  };
  for (const [situation, select] of Object.entries(damages)) {
    test(situation, async () => {
      const store = await load(devnet, within(RANGE));
      await tamperWith(store, "raw_blocks", select);
      const result = await runChainkeep(["transform", "batch", "--store", store]);
      assertFailed(result, /slots 80 to 89 failed: raw_blocks (at slot 85|is damaged or lacks a row)/);
      assert.deepEqual(await readTable(store, "slots"), []);
      await assertHolds(await sync(devnet, { ...within(RANGE), store }), RANGE);
    });
  }
});
