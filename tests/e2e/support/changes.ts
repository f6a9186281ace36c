// What the `changes` log says about how often each slot was written.

import { slotsIn } from "./commands.ts";
import type { Row } from "./rows.ts";
import { readTable } from "./tables.ts";

/** The slots of rows with an inclusive `start_slot` and `end_slot`, in order, each as often as it is named. */
export function slotsOf(ranges: readonly Row[]): number[] {
  return ranges.flatMap((row) => slotsIn([Number(row.start_slot), Number(row.end_slot) + 1])).sort((a, b) => a - b);
}

/** Each slot, as often as its derived rows were written. */
export async function slotsWritten(store: string): Promise<number[]> {
  return slotsOf((await readTable(store, "changes")).filter(({ stage }) => stage === "transform"));
}
