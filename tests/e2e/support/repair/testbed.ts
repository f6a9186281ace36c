// A short joined devnet, and clean stores of both of its layers to damage and to compare with.

import assert from "node:assert/strict";
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import { startDevnet } from "../../../../tools/devnet/devnet.ts";
import { type Flags, sync, within } from "../commands.ts";
import { withinBlocks } from "../execution/commands.ts";
import { assertSameTables, type Row, withoutCircumstances } from "../rows.ts";
import { scratchDirectory } from "../scratch.ts";
import { SCHEMAS, type Schema } from "../stores.ts";
import { readLayer } from "../tables.ts";

/** Tables by their full names. */
export type Content = Record<string, Row[]>;

/** Four chunks of each layer. Slots 42 to 44 are missed, and the snapshots are at slots 40 and 48. */
export const FOUR_CHUNKS: Flags = {
  ...within([40, 56]),
  ...withinBlocks([0, 16]),
  "chunk-size": 4,
  loaders: "blocks,rewards,validators",
  "validator-mode": "epoch",
};

/** A Parquet store's layer folders are a whole store. */
export function copyOf(store: string): string {
  const copy = scratchDirectory();
  for (const layer of readdirSync(store).filter((name) => SCHEMAS.includes(name as Schema))) {
    cpSync(join(store, layer), join(copy, layer), { recursive: true });
  }
  return copy;
}

export async function readContent(store: string, names: string[]): Promise<Content> {
  const layers = SCHEMAS.map(async (schema) => {
    const tables = names.filter((name) => name.startsWith(schema)).map((name) => name.slice(schema.length + 1));
    const rows = tables.length === 0 ? {} : await readLayer(store, schema, tables);
    return Object.entries(rows).map(([table, ofTable]) => [`${schema}.${table}`, ofTable]);
  });
  return Object.fromEntries((await Promise.all(layers)).flat());
}

/** What a Parquet store holds now, as a check of other stores of any kind. */
export async function asReference(clean: string) {
  const tablesOf = (schema: string) => readdirSync(join(clean, schema)).map((table) => `${schema}.${table}`);
  const names = SCHEMAS.filter((schema) => readdirSync(clean).includes(schema)).flatMap(tablesOf);
  // The log tells of each repair. Tables that stay empty would only cost time.
  const all = Object.entries(await readContent(clean, names));
  const content = Object.fromEntries(all.filter(([name, rows]) => rows.length > 0 && !name.endsWith(".changes")));
  const filled = Object.keys(withoutCircumstances(content));
  return {
    clean,
    content,
    rowsOf: (table: string) => content[table] ?? assert.fail(`the clean run has no ${table}`),
    async assertClean(store: string): Promise<void> {
      assertSameTables(withoutCircumstances(await readContent(store, filled)), content);
    },
  };
}

export async function startRepairTestbed(scope: Flags = {}) {
  const devnet = await startDevnet({ joined: true, headSlot: 75 });
  after(() => devnet.close());
  const syncBoth = (flags: Flags = {}) => sync(devnet, { ...FOUR_CHUNKS, rpc: devnet.rpc, ...scope, ...flags });
  return { devnet, syncBoth, ...(await asReference(await syncBoth())) };
}
