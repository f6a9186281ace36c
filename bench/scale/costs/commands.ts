// The upgrade, `status` and `transform reprocess`.

import { blocks, costOfRun, slots } from "../command.ts";
import { type Figure, FLAT, medianCost, repeat } from "../figure.ts";
import { CHUNK_SIZE, OLDEST_REAL_CHUNKS } from "../layout.ts";
import { restSpareCopies } from "../spare-copies.ts";
import type { Subject } from "../subject.ts";

export async function upgrade(subject: Subject): Promise<Figure[]> {
  return [{ name: "First start after an upgrade (`migrate`)", ...(await costOfRun(subject, ["migrate"])) }];
}

/** It exits 1 on a gap, so it also checks the padding. */
export async function status(subject: Subject, runs: number): Promise<Figure[]> {
  const costs = await repeat(runs, () => costOfRun(subject, ["status"]));
  return [{ name: "`status`", ...medianCost(costs), target: FLAT }];
}

export async function reprocess(subject: Subject, runs: number): Promise<Figure[]> {
  // Every other chunk, so that on Parquet each is still inside a merged file.
  const once = (index: number) => {
    const start = subject.layout.start + 2 * index * CHUNK_SIZE;
    const end = start + CHUNK_SIZE;
    restSpareCopies(subject);
    return costOfRun(subject, ["transform", "reprocess", ...slots(start, end), ...blocks(start, end)]);
  };
  const first = await once(0);
  const later = await repeat(Math.min(runs, OLDEST_REAL_CHUNKS / 2 - 1), (index) => once(index + 1));
  return [
    { name: "Reprocess one chunk", ...medianCost(later), target: FLAT },
    { name: "Reprocess one chunk, the first time", ...first },
  ];
}
