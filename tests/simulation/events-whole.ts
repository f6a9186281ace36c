// Whole or absent, for contracts: at each block, all of their tables have the rows of one branch, or none has any.

import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { slotsIn } from "../e2e/support/commands.ts";
import { EXECUTION } from "../e2e/support/follow-layers.ts";
import { type Row, timestamp } from "../e2e/support/rows.ts";
import type { EventsPlan } from "./events-plan.ts";
import { eventsInCommonForm, MARKET_COLUMNS, type Market, marketRowsOf } from "./market.ts";
import type { Plan } from "./plan.ts";
import type { Reading, Selection, Tables } from "./target.ts";
import type { Coverage } from "./whole.ts";
import { type Branch, byPosition, type World } from "./world.ts";

const BLOCK_COLUMNS = ["block_number", "block_timestamp", "block_hash"];

function reading(columns: string[], key = ["block_number"]): Reading {
  return { columns, key, inCommonForm: eventsInCommonForm, mayBeAbsent: true };
}

export const EVENTS_SELECTION: Selection = {
  ...Object.fromEntries(
    Object.entries(MARKET_COLUMNS).map(([table, columns]) => [table, reading(columns, ["block_number", "log_index"])]),
  ),
  event_blocks: reading([...BLOCK_COLUMNS, "log_count"]),
  raw_events: reading(BLOCK_COLUMNS),
};

type ByBlock = Record<string, Map<number, Row[]>>;

function byBlock(tables: Tables, names: string[]): ByBlock {
  return Object.fromEntries(names.map((name) => [name, byPosition(EXECUTION, tables[name] ?? [])]));
}

/** The row of `coverage` that each completed block is in. */
function runsOf(tables: Tables, stage: "load" | "transform"): Map<number, Row> {
  const runs = tables.coverage.filter((row) => row.loader_name === "events" && row.stage === stage);
  const entries = runs
    .filter(({ status }) => status === "completed")
    .flatMap((run) => slotsIn([Number(run.start_block), Number(run.end_block) + 1]).map((at) => [at, run] as const));
  assert.equal(new Map(entries).size, entries.length, "completed ranges of events overlap");
  return new Map(entries.sort(([a], [b]) => a - b));
}

class EventsCheck {
  readonly #plan: Plan;
  readonly #events: EventsPlan;
  readonly #stored: ByBlock;
  readonly #expected = new Map<Branch, Map<Market, ByBlock>>();

  constructor(plan: Plan, events: EventsPlan, tables: Tables) {
    this.#plan = plan;
    this.#events = events;
    this.#stored = byBlock(tables, Object.keys(EVENTS_SELECTION));
  }

  rowsAt(block: number, tables = Object.keys(MARKET_COLUMNS)): Row[] {
    return tables.flatMap((table) => this.#stored[table].get(block) ?? []);
  }

  /** The tables that differ from a branch's. A block with no wanted log may be in `event_blocks` or not. */
  differing(branch: Branch, market: Market, block: number, isRawKept: boolean): string[] {
    const tables = Object.keys(MARKET_COLUMNS);
    const due = new Map(tables.map((table) => [table, this.#oracle(branch, market)[table].get(block) ?? []]));
    const log_count = new Set([...due.values()].flat().map(({ log_index }) => log_index)).size;
    const { hash, timestamp: time } = branch.blocks?.[block].block ?? assert.fail(`there is no block ${block}`);
    const header = { block_number: block, block_timestamp: timestamp(Number(time)), block_hash: hash };
    const isListed = log_count > 0 || this.#stored.event_blocks.has(block);
    due.set("event_blocks", isListed ? [{ ...header, log_count }] : []);
    due.set("raw_events", isListed && isRawKept ? [header] : []);
    return [...due].flatMap(([table, rows]) => {
      const found = this.rowsAt(block, [table]).map(({ verified: _, ...row }) => row);
      return isDeepStrictEqual(found, rows) ? [] : `${table} (${found.length} rows, expected ${rows.length})`;
    });
  }

  #oracle(branch: Branch, market: Market): ByBlock {
    const ofBranch = this.#expected.get(branch) ?? new Map<Market, ByBlock>();
    const rows = (): Tables =>
      marketRowsOf(branch.blocks?.slice(this.#events.first) ?? [], market, this.#plan.range[0]);
    const tables = ofBranch.get(market) ?? byBlock(rows(), Object.keys(MARKET_COLUMNS));
    this.#expected.set(branch, ofBranch.set(market, tables));
    return tables;
  }
}

export interface EventsCoverage extends Coverage {
  /** Those whose rows are of an older set of contracts, and not also the newest's. */
  outgrown: number[];
  /** Those with a row from `eth_getLogs`. */
  unverified: number[];
}

/** `chunks` is what the chunk rows say. On ClickHouse they may be behind `coverage`, which must be exact. */
export function assertEventsWhole(world: World, plan: Plan, tables: Tables, chunks: Coverage): EventsCoverage {
  const events = plan.events ?? assert.fail("the seed has no contracts");
  const { canonical, orphaned } = world.branches;
  const [loaded, derived] = [runsOf(tables, "load"), runsOf(tables, "transform")];
  const check = new EventsCheck(plan, events, tables);
  const coverage: EventsCoverage = { ...chunks, derived: [...derived.keys()], outgrown: [], unverified: [] };
  assert.deepEqual(coverage.derived, coverage.loaded, "events are not derived just where they are loaded");
  for (const table of Object.keys(EVENTS_SELECTION)) {
    const outside = tables[table].map((row) => Number(row.block_number)).filter((block) => !derived.has(block));
    assert.ok(outside.length === 0, `${table} has rows that coverage does not: ${outside}`);
  }

  let before: Branch[] | undefined;
  for (const [block, { validator_filter }] of derived) {
    const [, number, strict] = /^contracts_(\d+)( strict)?$/.exec(String(validator_filter)) ?? [];
    const market = events.markets[Number(number) - 1] ?? assert.fail(`no contracts were given as ${validator_filter}`);
    const differing = (branch: Branch, of = market): string[] =>
      check.differing(branch, of, block, loaded.get(block)?.raw_kept === true);
    const fitting = [canonical, orphaned].filter((branch) => differing(branch).length === 0);
    assert.ok(fitting.length, `events is not whole at ${block}; against the canonical chain: ${differing(canonical)}`);
    const linked = fitting.filter((branch) => !derived.has(block - 1) || before?.includes(branch));
    assert.ok(linked.length, `the events of ${block} and of the blocks before it are of two branches`);
    before = linked;

    const isOrphan = !fitting.includes(canonical);
    if (isOrphan) coverage.orphaned.push(block);
    if (differing(fitting[0], events.markets.at(-1)).length > 0) coverage.outgrown.push(block);
    if (check.rowsAt(block).every(({ verified }) => verified === true)) continue;
    coverage.unverified.push(block);
    assert.ok(!strict, `block ${block} is said to be strict, and has rows that are not verified`);
    assert.ok(!isOrphan, `block ${block} was never finalized, and has orphaned rows from eth_getLogs`);
  }
  return coverage;
}

/** The blocks that a run that succeeds has covered. */
export function dueOf({ first, looksUpFactory }: EventsPlan, end: number, { loaded }: Coverage): number[] {
  return slotsIn([looksUpFactory && loaded[0] === 0 ? 0 : first, end]);
}

/** The store has the rows of a clean run. */
export function assertEventsComplete(events: EventsPlan, end: number, coverage: EventsCoverage): void {
  const { loaded, announced, orphaned, outgrown, unverified } = coverage;
  const due = dueOf(events, end, coverage);
  assert.deepEqual(loaded, due, `events is loaded for ${loaded}, and not for ${due}`);
  assert.deepEqual(announced, due, `events is derived for ${announced}, and not for ${due}`);
  assert.deepEqual(orphaned, [], `events still has orphans at ${orphaned}`);
  assert.deepEqual(outgrown, [], `events lacks the newest contracts at ${outgrown}`);
  if (events.source === "receipts") assert.deepEqual(unverified, [], `--strict has left ${unverified} unverified`);
}
