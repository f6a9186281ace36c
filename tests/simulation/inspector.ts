// Looks at one seed's store between its runs, and remembers what it has had.

import assert from "node:assert/strict";
import { slotsIn } from "../e2e/support/commands.ts";
import { type PlanStatus, plannedAs } from "../e2e/support/coverage.ts";
import {
  assertEventsComplete,
  assertEventsWhole,
  dueOf,
  EVENTS_SELECTION,
  type EventsCoverage,
} from "./events-whole.ts";
import type { Command, Plan } from "./plan.ts";
import { type Prune, PruneCheck } from "./pruning.ts";
import type { Tables, Target } from "./target.ts";
import { assertComplete, assertWhole, type Coverage, coverageOf, selectionOf } from "./whole.ts";
import { FORK, type Loader, type World } from "./world.ts";

const EVENTS: Loader = { name: "events", tables: ["event_blocks"], unit: 1 };

export class Inspector {
  readonly #world: World;
  readonly #plan: Plan;
  readonly #target: Target;
  readonly #progressMayLag: boolean;
  readonly #log: string[];
  /** These three are of the last look. */
  #tables: Tables | undefined;
  #coverages = new Map<string, Coverage>();
  #events: EventsCoverage | undefined;
  /** Positions that nothing may take away any more, by chain and stage. */
  readonly #kept = new Map<string, number[]>();
  #wasPruned = false;
  #pruning: PruneCheck | undefined;

  constructor(world: World, plan: Plan, target: Target, progressMayLag: boolean, log: string[]) {
    this.#world = world;
    this.#plan = plan;
    this.#target = target;
    this.#progressMayLag = progressMayLag;
    this.#log = log;
  }

  get hasUnverifiedEvents(): boolean {
    return Boolean(this.#events?.unverified.length);
  }

  /** The store must be whole, and have lost nothing. */
  async look({ wasCutShort = false } = {}): Promise<void> {
    const [world, plan] = [this.#world, this.#plan];
    const tables = await this.#read(this.#pruning ? ["changes"] : []);
    this.#tables = tables;
    if (this.#pruning) this.#pruning.look(tables ?? assert.fail("the store is gone"));
    if (!this.#wasPruned) this.#assertNoneIs("expired", "raw_expired");
    if (tables && this.#pruning && wasCutShort && this.#progressMayLag) this.#dropLaggingProgress(tables);
    this.#coverages = tables ? assertWhole(world, plan, tables, this.#progressMayLag) : new Map();
    this.#events = undefined;
    if (tables && plan.events) {
      this.#events = assertEventsWhole(world, plan, tables, coverageOf(world, EVENTS, tables, this.#progressMayLag));
      this.#coverages.set("events", this.#events);
    }
    for (const [name, { loaded, derived, orphaned }] of this.#coverages) {
      this.#log.push(`  ${name}: loaded ${loaded}; derived ${derived}; orphaned ${orphaned}`);
    }
    if (!this.#pruning) for (const chain of ["blocks", "events"]) this.#assertNothingLost(chain);
  }

  /** From now on the store may lose what this prune asks for, until `endPrune`. */
  async beginPrune(prune: Prune): Promise<PruneCheck> {
    this.#wasPruned = true;
    // Its own check takes the place of this one, and covers every loader.
    this.#kept.clear();
    const tables = (await this.#read(["changes"])) ?? assert.fail("the store was not created");
    this.#pruning = new PruneCheck(this.#world.layer, prune, tables);
    return this.#pruning;
  }

  endPrune(): void {
    this.#pruning = undefined;
    for (const chain of ["blocks", "events"]) this.#assertNothingLost(chain);
  }

  /** The ranges that have logs from an endpoint which failed the sample are cleared, with what they had before. */
  excuseEvents(): void {
    for (const stage of ["loaded", "derived"]) this.#kept.delete(`events that were ${stage}`);
  }

  /** After a run that has succeeded. Unless all have, another may have taken orphans away since. */
  assertNoGap(achieved: Command["achieves"], haveAllSucceeded: boolean): void {
    const { loaders, events, range } = this.#plan;
    const end = haveAllSucceeded ? range[1] : FORK + 1;
    const check = (chain: string, due: (coverage: Coverage) => number[]): void => {
      const coverage = this.#coverages.get(chain) ?? assert.fail("a run has succeeded, and the store was not created");
      const loaded = coverage.loaded.filter((position) => haveAllSucceeded || position < end);
      assert.deepEqual(loaded, due(coverage), `a run has succeeded with a gap in ${chain}: ${loaded}`);
    };
    if (loaders.length > 0) check("blocks", () => slotsIn([range[0], end]));
    if (events && achieved === "transform") check("events", (coverage) => dueOf(events, end, coverage));
  }

  /** After a run without faults. */
  assertComplete(achieved: Command["achieves"]): void {
    const { events, range } = this.#plan;
    assertComplete(this.#plan, this.#coverages, achieved);
    this.#assertNoneIs("pending", "raw_expired");
    if (!events || achieved === "load") return;
    assertEventsComplete(events, range[1], this.#events ?? assert.fail("the store was not created"));
  }

  #read(more: string[]): Promise<Tables | undefined> {
    const [world, plan] = [this.#world, this.#plan];
    return this.#target.read({ ...selectionOf(world, plan, more), ...(plan.events && EVENTS_SELECTION) });
  }

  #assertNoneIs(...statuses: PlanStatus[]): void {
    const found = this.#tables?.coverage.filter((row) => statuses.some((status) => status === row.status));
    assert.deepEqual(found ?? [], [], `nothing should be ${statuses.join(" or ")}`);
  }

  /** After a kill, ClickHouse's `transformer_progress` may still have what has expired, until the next start. */
  #dropLaggingProgress(tables: Tables): void {
    const { layer } = this.#world;
    tables.transformer_progress = tables.transformer_progress.filter((row) => {
      const expired = plannedAs(layer, tables, String(row.raw_table_name).replace(/^raw_/, ""), "expired");
      return !expired.includes(Number(row[`end_${layer.unit}`]));
    });
  }

  #assertNothingLost(chain: string): void {
    for (const stage of ["loaded", "derived"] as const) {
      const subject = `${chain} that were ${stage}`;
      const now = this.#coverages.get(chain)?.[stage] ?? [];
      const lost = (this.#kept.get(subject) ?? []).filter((position) => !now.includes(position));
      assert.ok(lost.length === 0, `${subject} are gone: ${lost}`);
      // A reorg takes away all that is above its ancestor.
      const isSafe = (position: number): boolean => position <= FORK || this.#plan.prelude?.moment === "final";
      if (this.#target.isDurable()) this.#kept.set(subject, now.filter(isSafe));
    }
  }
}
