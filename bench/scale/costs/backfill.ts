// One process against two, on the execution layer.

import { median } from "../../median.ts";
import { blocks, run } from "../command.ts";
import { type Cost, costOf, type Figure, FLAT, medianCost, repeat } from "../figure.ts";
import { CHUNK_SIZE } from "../layout.ts";
import { lastChangeId } from "../padding/fill.ts";
import { restSpareCopies } from "../spare-copies.ts";
import type { Subject } from "../subject.ts";

export const BACKFILL_CHUNKS = { parquet: 60, postgres: 60, clickhouse: 8 };
/** Their blocks take long to make. */
const MOST_RUNS = 3;

const each = ({ ms, serverMs = Number.NaN }: Cost, count: number): Cost => ({
  ms: ms / count,
  serverMs: serverMs / count,
});

/** Adds blocks above the store's end, which all the processes then sync at once. */
async function backfill(subject: Subject, processes: number, length = BACKFILL_CHUNKS[subject.kind] * CHUNK_SIZE) {
  const { chain } = subject;
  const start = chain.tips.head + 1;
  chain.growExecution(length);
  restSpareCopies(subject);
  const args = ["sync", chain.rpcFlag, ...blocks(start, start + length)];
  const lastChange = await lastChangeId(subject, "execution");
  const started = performance.now();
  const cost = await costOf(subject, async () => {
    const costs = await Promise.all(Array.from({ length: processes }, () => run(subject, args)));
    return costs.reduce((sum, ms) => sum + ms);
  });
  const wallMs = performance.now() - started;
  return { cost, wallMs, commits: (await lastChangeId(subject, "execution")) - lastChange };
}

/** This must come after all that follows the head. */
export async function twoProcesses(subject: Subject, runs: number): Promise<Figure[]> {
  await backfill(subject, 1, CHUNK_SIZE - ((subject.chain.tips.head + 1) % CHUNK_SIZE));
  const pairs = await repeat(Math.min(runs, MOST_RUNS), async () => ({
    one: await backfill(subject, 1),
    two: await backfill(subject, 2),
  }));
  const perCommit = medianCost(pairs.map(({ two }) => each(two.cost, two.commits)));
  const perChunk = medianCost(pairs.map(({ two }) => each(two.cost, BACKFILL_CHUNKS[subject.kind])));
  const alone = median(pairs.map(({ one }) => one.wallMs));
  const together = median(pairs.map(({ two }) => two.wallMs));
  return [
    { name: "A commit with two processes", ...perCommit, target: FLAT },
    { name: "A chunk with two processes", ...perChunk, target: FLAT },
    { name: "Backfill by one process, wall time", ms: alone },
    { name: "Backfill by two processes, wall time", ms: together, target: { ms: alone } },
  ];
}
