// Whole or absent: holds what a reader finds in a store against the oracle, and against what the store says it has.

import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { slotsIn } from "../e2e/support/commands.ts";
import { assertPlanFitsLoad, assertRunsOfChunks, STAGES } from "../e2e/support/coverage.ts";
import type { Layer } from "../e2e/support/follow-layers.ts";
import type { Row } from "../e2e/support/rows.ts";
import { documented } from "../e2e/support/schema-page.ts";
import { inCommonForm } from "../e2e/support/tables.ts";
import type { Plan } from "./plan.ts";
import type { Selection, Tables } from "./target.ts";
import { type Branch, byPosition, type Loader, type World } from "./world.ts";

/** One loader's positions, in order. */
export interface Coverage {
  loaded: number[];
  derived: number[];
  /** Those that `transformer_progress` has. */
  announced: number[];
  /** Those whose rows are not the canonical chain's. */
  orphaned: number[];
}

/** `more` are other tables to read whole. */
export function selectionOf({ layer }: World, { loaders }: Plan, more: string[] = []): Selection {
  const whole = (table: string) => [table, documented(layer.schema, table).columns.map(({ name }) => name)];
  const bounds = [`start_${layer.unit}`, `end_${layer.unit}`];
  const columnsByTable: Record<string, string[]> = Object.fromEntries([
    ...loaders.flatMap(({ tables }) => tables.map(whole)),
    ...loaders.map(({ name }) => [`raw_${name}`, [layer.positionColumn]]),
    ["raw_blocks", [layer.positionColumn, layer.hashColumn]],
    ["load_state_chunks", ["loader_name", ...bounds, ...STAGES.load.columns]],
    ["transformer_progress", ["raw_table_name", ...bounds, ...STAGES.transform.columns]],
    whole("coverage"),
    whole("checkpoints"),
    ...more.map(whole),
  ]);
  const readings = Object.entries(columnsByTable).map(([table, columns]) => {
    const { key } = documented(layer.schema, table);
    return [table, { columns, key, inCommonForm: (rows: Row[]) => inCommonForm(rows, layer.schema, table) }];
  });
  return Object.fromEntries(readings);
}

const ascending = (positions: Iterable<number>): number[] => [...positions].sort((a, b) => a - b);

function completedIn({ unit }: Layer, spans: Row[]): number[] {
  const completed = spans.filter(({ status }) => status === "completed");
  const positions = completed.flatMap((row) => slotsIn([Number(row[`start_${unit}`]), Number(row[`end_${unit}`]) + 1]));
  assert.equal(new Set(positions).size, positions.length, `completed ranges overlap: ${positions}`);
  return ascending(positions);
}

function assertWithin(part: number[], whole: number[], complaint: string): void {
  const outside = part.filter((position) => !whole.includes(position));
  assert.ok(outside.length === 0, `${complaint}: ${outside}`);
}

class LoaderCheck {
  readonly coverage: Coverage;
  readonly #world: World;
  readonly #loader: Loader;
  readonly #stored: Map<string, Map<number, Row[]>>;
  readonly #rawKept: number[];

  constructor(world: World, loader: Loader, tables: Tables, progressMayLag: boolean) {
    const { layer } = world;
    const raw = `raw_${loader.name}`;
    this.#world = world;
    this.#loader = loader;
    this.#stored = new Map([...loader.tables, raw].map((table) => [table, byPosition(layer, tables[table] ?? [])]));

    const chunks = (tables.load_state_chunks ?? []).filter(({ loader_name }) => loader_name === loader.name);
    const progress = (tables.transformer_progress ?? []).filter(({ raw_table_name }) => raw_table_name === raw);
    const [loaded, announced] = [completedIn(layer, chunks), completedIn(layer, progress)];
    const withRows = loader.tables.flatMap((table) => [...(this.#stored.get(table)?.keys() ?? [])]);
    const derived = progressMayLag ? ascending(new Set([...announced, ...withRows])) : announced;
    this.#rawKept = completedIn(
      layer,
      chunks.filter(({ raw_kept }) => raw_kept),
    );
    this.coverage = { loaded, derived, announced, orphaned: [] };

    assertWithin(withRows, derived, `${loader.name} has rows that transformer_progress does not`);
    assertWithin([...(this.#stored.get(raw)?.keys() ?? [])], this.#rawKept, `${raw} has rows that no chunk does`);
    assertWithin(derived, loaded, `${loader.name} is derived and not loaded`);
    for (const row of (tables.checkpoints ?? []).filter(({ loader_name }) => loader_name === loader.name)) {
      const upTo = (column: string) => slotsIn([Number(row[`start_${layer.unit}`]), Number(row[column])]);
      assertWithin(upTo(`next_raw_${layer.unit}`), loaded, `the checkpoint of ${loader.name} is past a gap`);
      if (progressMayLag && loader.name !== "blocks") continue;
      assertWithin(upTo(`next_${layer.unit}`), derived, `the checkpoint of ${loader.name} is past a gap`);
    }
  }

  /** Those whose rows the store has at a loaded position, in all of the loader's tables. There must be one. */
  branchesAt(position: number): Branch[] {
    const differing = (branch: Branch) =>
      [...this.#stored].flatMap(([table, stored]) => {
        const isDue = (table.startsWith("raw_") ? this.#rawKept : this.coverage.derived).includes(position);
        const [found, expected] = [stored.get(position), isDue ? branch.tables[table]?.get(position) : undefined];
        if (isDeepStrictEqual(found, expected)) return [];
        return `${table} (${found?.length ?? 0} rows, expected ${expected?.length ?? 0})`;
      });
    const { unit, name } = this.#loader;
    const { canonical, orphaned } = this.#world.branches;
    const known = [canonical, orphaned].filter(({ end }) => position - (position % unit) < end);
    const fitting = known.filter((branch) => differing(branch).length === 0);
    if (fitting.length === 0) {
      assert.fail(
        `${name} is not whole at ${position}; against the canonical chain: ${differing(canonical).join(", ")}`,
      );
    }
    if (!fitting.includes(canonical)) this.coverage.orphaned.push(position);
    return fitting;
  }
}

/** What the chunk rows say of a loader, which is held against its rows and its checkpoint. */
export function coverageOf(world: World, loader: Loader, tables: Tables, progressMayLag: boolean): Coverage {
  return new LoaderCheck(world, loader, tables, progressMayLag).coverage;
}

/** After a kill, ClickHouse's `transformer_progress` may be behind until the next start, but never ahead. */
export function assertWhole(world: World, plan: Plan, tables: Tables, progressMayLag: boolean): Map<string, Coverage> {
  assertRunsOfChunks(world.layer, "load", tables);
  if (!progressMayLag) assertRunsOfChunks(world.layer, "transform", tables);
  assertPlanFitsLoad(world.layer, tables);
  const blocks = new Map<number, Branch[]>();
  const shared = (some: Branch[], others = some) => some.filter((branch) => others.includes(branch));
  const coverages = new Map<string, Coverage>();
  for (const loader of plan.loaders) {
    const check = new LoaderCheck(world, loader, tables, progressMayLag);
    for (const position of check.coverage.loaded) {
      const branches = check.branchesAt(position);
      if (loader.name === "blocks") {
        blocks.set(position, shared(branches, blocks.get(position - 1)));
        assert.ok(blocks.get(position)?.length, `the chain is broken: ${position - 1} and ${position} do not link`);
      } else if (loader.needsBlock) {
        assert.ok(shared(branches, blocks.get(position) ?? []).length, `${loader.name} at ${position} lacks its block`);
      }
    }
    coverages.set(loader.name, check.coverage);
  }
  return coverages;
}

/** The store has the rows of a clean run. */
export function assertComplete(plan: Plan, coverages: Map<string, Coverage>, stage: "load" | "transform"): void {
  const [start, end] = plan.range;
  for (const { name, unit, since = 0 } of plan.loaders) {
    const { loaded, announced, orphaned } = coverages.get(name) ?? assert.fail("the store was not created");
    const due = slotsIn([Math.max(start - (start % unit), since), Math.ceil(end / unit) * unit]);
    assert.deepEqual(loaded, due, `${name} is loaded for ${loaded}, and not for ${due}`);
    if (stage === "transform") assert.deepEqual(announced, due, `${name} is derived for ${announced}, not for ${due}`);
    assert.deepEqual(orphaned, [], `${name} still has orphans at ${orphaned}`);
  }
}
