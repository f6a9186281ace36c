// Reads a store that a follower may be writing, and compares it with a chain's oracle.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Chain, Tables } from "./follow-chains.ts";
import { type Link, linksOf } from "./follow-layers.ts";
import { eventually } from "./follow-waiting.ts";
import { assertSameTables, type Row } from "./rows.ts";

const LOGS = ["checkpoints", "changes", "reorgs"] as const;

/** A scan fails when it meets a file that a commit has just replaced, or a store that is not yet created. */
export function read<Table extends string>({ layer }: Chain, store: string, tables: readonly Table[]) {
  return eventually(() => layer.read(store, tables));
}

/** The blocks with all of their rows, and what the store says about them. */
export function readAll(chain: Chain, store: string) {
  const tables = [...chain.layer.derivedTables, "raw_blocks", ...LOGS];
  return read(chain, store, tables) as Promise<Tables & Record<(typeof LOGS)[number], Row[]>>;
}

export function checkpointIn({ layer: { unit } }: Chain, { checkpoints }: { checkpoints: Row[] }) {
  const row = checkpoints.find(({ loader_name }) => loader_name === "blocks");
  assert.ok(row, "the store has no checkpoint");
  return {
    start: Number(row[`start_${unit}`]),
    next: Number(row[`next_${unit}`]),
    nextRaw: Number(row[`next_raw_${unit}`]),
    finalized: row[`finalized_${unit}`],
  };
}

/** Waits until `table` ends with `top`, and nothing before it is left to load. */
export async function untilStored(chain: Chain, store: string, top: Link, table: "blocks" | "raw_blocks" = "blocks") {
  await eventually(async () => {
    const tables = await chain.layer.read(store, ["checkpoints", table]);
    assert.deepEqual(linksOf(chain.layer, tables[table]).at(-1), top);
    assert.equal(checkpointIn(chain, tables).nextRaw, top.position + 1);
  });
}

/** For Parquet, and far cheaper than `untilStored`: waits for a file of blocks that ends at `position`. */
export function untilFileEndsAt({ layer }: Pick<Chain, "layer">, store: string, position: number): Promise<void> {
  const name = new RegExp(`-0*${position}\\.parquet$`);
  return eventually(() => {
    const files = readdirSync(join(store, layer.schema, "blocks"));
    assert.ok(
      files.some((file) => name.test(file)),
      `no file ends at ${position}`,
    );
  });
}

/** The raw and the derived tables hold these rows, and no others. */
export function assertBlocks({ layer }: Chain, stored: Tables, expected: Tables): void {
  assertSameTables(stored, expected);
  assert.deepEqual(linksOf(layer, stored.raw_blocks), linksOf(layer, expected.blocks));
}

/** Waits for `top`, by default the head. The store must then be the chain from `start` to there. Gives all of it. */
export async function assertReaches(chain: Chain, store: string, start: number, top?: Link) {
  const last = top ?? (await chain.head());
  const end = last.position + 1;
  await untilStored(chain, store, last);
  const [stored, expected] = await Promise.all([readAll(chain, store), chain.expected([start, end])]);
  assertBlocks(chain, stored, expected);
  const { finalized: _, ...covered } = checkpointIn(chain, stored);
  assert.deepEqual(covered, { start, next: end, nextRaw: end });
  return stored;
}

/** Each entry of `changes`, as its kind and its inclusive range. */
export function changesIn({ layer: { unit } }: Chain, { changes }: { changes: Row[] }) {
  return changes.map((row) => ({
    kind: row.kind,
    first: Number(row[`start_${unit}`]),
    last: Number(row[`end_${unit}`]),
  }));
}
