// A devnet for one test file, and the checks of a store against its oracle.

import assert from "node:assert/strict";
import { after } from "node:test";
import { type DevnetOptions, startDevnet } from "../../../tools/devnet/devnet.ts";
import { slotsOf } from "./changes.ts";
import { type Range, slotsIn } from "./commands.ts";
import { expectedTables } from "./oracle.ts";
import { assertSameRows, BLOCK_TABLES, type Row } from "./rows.ts";
import { kindOf } from "./stores.ts";
import { betweenCommits, readTables, select, sourceOf } from "./tables.ts";

/** The slots that the state tables call completed, and those of `raw_blocks`. */
async function readCoverage(store: string) {
  const [state, raw] = await Promise.all([
    readTables(store, ["transformer_progress", "load_state_chunks"]),
    select(store, `SELECT slot FROM ${sourceOf(store, "raw_blocks")} ORDER BY slot`),
  ]);
  const completed = (rows: Row[]) => slotsOf(rows.filter(({ status }) => status === "completed"));
  return {
    derived: completed(state.transformer_progress),
    loaded: completed(state.load_state_chunks),
    rawKept: completed(state.load_state_chunks.filter(({ raw_kept }) => raw_kept)),
    raw: raw.map(({ slot }) => Number(slot)),
  };
}

export async function startTestbed(options: DevnetOptions = {}) {
  const devnet = await startDevnet(options);
  after(() => devnet.close());
  const oracle = await expectedTables(devnet, { endSlot: devnet.headSlot + 1 });

  /** Every slot is completed and in all of its tables with the oracle's rows, or neither. Gives those that are. */
  async function assertWhole(store: string, { mayLag = kindOf(store) === "clickhouse" } = {}): Promise<number[]> {
    const [tables, { derived, loaded, rawKept, raw }] = await betweenCommits(store, "consensus", () =>
      Promise.all([readTables(store), readCoverage(store)]),
    );
    for (const table of BLOCK_TABLES) {
      const expected = oracle[table].filter(({ slot }) => loaded.includes(Number(slot)));
      assertSameRows(tables[table], expected, table);
    }
    // After a kill, ClickHouse's transformer_progress may be behind until the next start, but never ahead.
    const expectedDerived = mayLag ? loaded.filter((slot) => derived.includes(slot)) : loaded;
    assert.deepEqual(derived, expectedDerived, "the two state tables disagree");
    const proposed = rawKept.filter((slot) => devnet.chain.bySlot(slot));
    assert.deepEqual(raw, proposed, "raw_blocks disagrees with load_state_chunks");
    return loaded;
  }

  return {
    devnet,
    oracle,
    /** What a sync with no bounds covers. */
    finalizedRange: [0, devnet.finalizedSlot + 1] as Range,
    assertWhole,
    /** The store is whole, and covers these ranges and nothing else. */
    async assertHolds(store: string, ...ranges: Range[]): Promise<void> {
      assert.deepEqual(await assertWhole(store, { mayLag: false }), slotsIn(...ranges));
    },
    blockAt: (slot: number) => devnet.chain.bySlot(slot) ?? assert.fail(`the devnet missed slot ${slot}`),
  };
}
