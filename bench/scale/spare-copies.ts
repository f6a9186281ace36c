import { globSync, renameSync } from "node:fs";
import type { Subject } from "./subject.ts";

/** More than the minute for which a copy must rest, and less than the 15 after which it is removed. */
const RESTED_SECONDS = 120;

/**
 * On Parquet, a commit that removes files needs copies of the table's folder that no reader has open. This makes those
 * that exist look as if they had rested, by the time in microseconds that ends their names. No writer may be running.
 */
export function restSpareCopies({ kind, store }: Subject): void {
  if (kind !== "parquet") return;
  const rested = (Date.now() - 1000 * RESTED_SECONDS) * 1000;
  for (const [index, path] of globSync(`${store}/.chainkeep/*/retired/*.[0-9]*`).sort().entries()) {
    renameSync(path, path.replace(/\d+$/, String(rested + index)));
  }
}
