// The SQL of beacon-indexer's runbook, which is read from its manual since the repository holds no copy.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Range } from "../commands.ts";
import { schemaName } from "../stores.ts";

const MANUAL = resolve(import.meta.dirname, "../../../../../shared/reference/beacon-indexer-manual.txt");

export const WITH_MANUAL = { skip: !existsSync(MANUAL) && "../shared/reference is absent" };

/** In the manual's order. */
const STATEMENTS = [
  "raw frontier",
  "missing chunks",
  "chunks by status",
  "snapshots by day",
  "payload variants",
  "blocks by status",
  "delete rows",
  "derive again",
  "both frontiers",
] as const;

export type Statement = (typeof STATEMENTS)[number];

/** Word for word, but for the marks that the reader fills in, and the database's name on a server that is shared. */
export function fromManual(name: Statement, store: string, [low, high]: Range): string {
  const found = readFileSync(MANUAL, "utf8").match(/^(SELECT|ALTER|INSERT)\b[^;]*;/gm) ?? [];
  assert.equal(found.length, STATEMENTS.length, "the manual has other statements than this test knows");
  return String(found[STATEMENTS.indexOf(name)])
    .replaceAll("⟨LO⟩", String(low))
    .replaceAll("⟨HI⟩", String(high))
    .replaceAll("⟨window_width/100⟩", String((high - low) / 100))
    .replaceAll("consensus.", `${schemaName(store)}.`);
}
