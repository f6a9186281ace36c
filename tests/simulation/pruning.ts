// A seed's prune: what it asks for, and what a store may look like once it has begun.

import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { slotsIn } from "../e2e/support/commands.ts";
import { plannedAs } from "../e2e/support/coverage.ts";
import type { Layer } from "../e2e/support/follow-layers.ts";
import type { Row } from "../e2e/support/rows.ts";
import { Dice } from "./dice.ts";
import type { Command, Plan } from "./plan.ts";
import type { Tables } from "./target.ts";

export interface Prune {
  command: Command;
  before: number;
  rawOnly: boolean;
  /** The commands that filled the store are run again afterwards, and their start brings it all back. */
  isUndone: boolean;
}

export function isPruned(seed: number): boolean {
  return new Dice(seed).chance("pruned", 20);
}

export function pruneOf(seed: number, { range: [start, end] }: Plan, { unit }: Layer): Prune {
  const dice = new Dice(seed).for("prune");
  const [before, rawOnly] = [dice.between("before", start + 3, end + 2), dice.chance("raw only", 30)];
  const flags = {
    [`before-${unit}`]: before,
    "raw-only": rawOnly || undefined,
    yes: true,
    loaders: undefined,
  } as const;
  const command: Command = { verb: ["prune"], flags, asksNode: false, achieves: "transform" };
  return { command, before, rawOnly, isUndone: dice.chance("undone", 40) };
}

/** Commands whose start asks for all that a prune may have taken. */
export function refillOf({ story, prelude, commands, events }: Plan): Command[] {
  if (prelude && (story === "reprocess" || story === "repair")) return [prelude.command];
  if (story !== "load, transform" || !events) return commands;
  // The load names no contracts, and the transform has no start.
  const flags = Object.assign({}, ...commands.map((command) => command.flags));
  return [{ verb: ["sync"], flags, asksNode: true, achieves: "transform" }];
}

/** By loader. */
type Holdings = Record<string, { loaded: number[]; derived: number[]; rawKept: number[] }>;

function positionsOf({ unit }: Layer, rows: Row[]): number[] {
  const positions = rows.flatMap((row) => slotsIn([Number(row[`start_${unit}`]), Number(row[`end_${unit}`]) + 1]));
  return positions.sort((a, b) => a - b);
}

function holdingsOf(layer: Layer, { coverage }: Tables): Holdings {
  const completed = coverage.filter(({ status }) => status === "completed");
  const where = (holds: (row: Row) => unknown) => positionsOf(layer, completed.filter(holds));
  const names = new Set(coverage.map(({ loader_name }) => String(loader_name)));
  const entries = [...names].sort().map((name) => {
    const [loads, derives] = ["load", "transform"].map(
      (stage) => (row: Row) => row.loader_name === name && row.stage === stage,
    );
    return [
      name,
      { loaded: where(loads), derived: where(derives), rawKept: where((row) => loads(row) && row.raw_kept) },
    ];
  });
  return Object.fromEntries(entries);
}

/** Holds each look at a store against the one before its prune. */
export class PruneCheck {
  readonly #layer: Layer;
  readonly #prune: Prune;
  readonly #first: Tables;
  readonly #before: Holdings;
  /** Once the prune has landed. */
  #after: Holdings | undefined;
  /** Of the last look. It is 0 for a loader that has lost nothing. */
  readonly floors = new Map<string, number>();

  constructor(layer: Layer, prune: Prune, tables: Tables) {
    this.#layer = layer;
    this.#prune = prune;
    this.#first = tables;
    this.#before = holdingsOf(layer, tables);
  }

  look(tables: Tables): void {
    const now = holdingsOf(this.#layer, tables);
    const logged = tables.changes.slice(this.#first.changes.length);
    assert.deepEqual(tables.changes.slice(0, this.#first.changes.length), this.#first.changes, "changes has changed");
    assert.deepEqual(
      logged.filter(({ kind }) => kind !== "expired"),
      [],
      "a prune has logged another kind of change",
    );
    for (const name of Object.keys(this.#before)) {
      this.#checkLoader(
        name,
        now,
        tables,
        logged.filter(({ loader_name }) => loader_name === name),
      );
    }
    if (isDeepStrictEqual(now, this.#before)) return;
    this.#after ??= now;
    assert.deepEqual(now, this.#after, "the floors have not risen in one commit");
  }

  /** After a prune that has succeeded on a store that has only blocks, which then nothing holds back. */
  assertBlocksAreCut(chunkSize: number): void {
    const { loaded, rawKept } = this.#before.blocks;
    const finalized = Number(this.#first.checkpoints[0][`finalized_${this.#layer.unit}`]);
    const highest = Math.min(this.#prune.before, finalized, Math.max(...loaded));
    const floor = highest - (highest % chunkSize);
    const takesAny = (this.#prune.rawOnly ? rawKept : loaded).some((position) => position < floor);
    assert.equal(this.floors.get("blocks"), takesAny ? floor : 0, "the floor of blocks is not where it was asked for");
  }

  #checkLoader(name: string, now: Holdings, tables: Tables, logged: Row[]): void {
    const { before, rawOnly } = this.#prune;
    const had = this.#before[name];
    const marked = plannedAs(this.#layer, tables, name, rawOnly ? "raw_expired" : "expired");
    const floor = (marked.at(-1) ?? -1) + 1;
    this.floors.set(name, floor);
    assert.ok(floor <= before, `the floor of ${name} is at ${floor}, above ${before}`);

    const above = (positions: number[]) => positions.filter((position) => position >= floor);
    const left = rawOnly ? had : { loaded: above(had.loaded), derived: above(had.derived) };
    assert.deepEqual(
      now[name],
      { ...left, rawKept: above(had.rawKept) },
      `${name} is not as it was from ${floor} on, and gone below`,
    );
    const gone = (rawOnly ? had.rawKept : had.loaded).filter((position) => position < floor);
    assert.deepEqual(marked, rawOnly ? gone : slotsIn([0, floor]), `the plan of ${name} is not what has gone`);
    assert.deepEqual(positionsOf(this.#layer, logged), gone, `the expired changes of ${name} are not what has gone`);
    if (rawOnly || floor === 0) return;
    const checkpoint = tables.checkpoints.find(({ loader_name }) => loader_name === name);
    assert.ok(
      Number(checkpoint?.[`start_${this.#layer.unit}`]) >= floor,
      `the checkpoint of ${name} is below its floor`,
    );
  }
}
