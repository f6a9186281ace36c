// Runs contenders in turn, so that the machine's moods fall on all of them, and takes the medians.

import { median } from "./median.ts";
import type { Traffic } from "./nodes/json-rpc.ts";
import { type Range, unitsOf } from "./nodes/node.ts";
import type { RowCounts } from "./stores.ts";
import type { Usage } from "./usage.ts";

export interface Run extends Usage {
  bytes: number;
  rows: RowCounts;
  /** Where the node counts it. */
  traffic?: Traffic;
  /** Where the node is a real one. */
  nodeCpuSeconds?: number;
}

export interface Contender {
  name: string;
  range: Range;
  /** Runs `--slow-runs` times instead of `--runs`. */
  slow?: boolean;
  run(): Promise<Run>;
}

export const slow = (contender: Contender): Contender => ({ ...contender, slow: true });

export interface Result extends Run, Pick<Contender, "name" | "range"> {
  runs: Run[];
}

function summarize({ name, range }: Contender, runs: Run[]): Result {
  const middle = (figure: keyof Usage | "bytes") => median(runs.map((run) => run[figure]));
  const traffic = runs.flatMap((run) => run.traffic ?? []);
  const middleOfTraffic = (figure: keyof Traffic) => median(traffic.map((it) => it[figure]));
  const nodeCpu = runs.flatMap((run) => run.nodeCpuSeconds ?? []);
  return {
    name,
    range,
    runs,
    cpuSeconds: middle("cpuSeconds"),
    wallSeconds: middle("wallSeconds"),
    peakMiB: middle("peakMiB"),
    bytes: middle("bytes"),
    rows: runs[0]?.rows ?? {},
    traffic: traffic.length ? { calls: middleOfTraffic("calls"), bytes: middleOfTraffic("bytes") } : undefined,
    nodeCpuSeconds: nodeCpu.length ? median(nodeCpu) : undefined,
  };
}

type Results<Field> = { [Key in keyof Field]: undefined extends Field[Key] ? Result | undefined : Result };

/** Gives each result under its contender's key. A contender that is not at hand has none. */
export async function race<Field extends Record<string, Contender | undefined>>(
  field: Field,
  counts: { runs: number; slowRuns: number },
): Promise<Results<Field>> {
  const entries = Object.entries(field).flatMap(([key, it]) => (it ? [{ key, contender: it, runs: [] as Run[] }] : []));
  for (let round = 0; round < Math.max(counts.runs, counts.slowRuns); round++) {
    for (const { contender, runs } of entries) {
      if (round >= (contender.slow ? counts.slowRuns : counts.runs)) continue;
      const run = await contender.run();
      const { length, layer } = contender.range;
      console.error(`bench: ${contender.name}, ${length} ${unitsOf(layer)}: ${run.wallSeconds.toFixed(1)} s`);
      runs.push(run);
    }
  }
  const results = entries.map(({ key, contender, runs }) => [key, summarize(contender, runs)]);
  return Object.fromEntries(results);
}

/** All runs over the same range must give the same count of each table that they share, and none may be empty. */
export function rowMismatches(results: readonly Result[]): string[] {
  const counts = results.flatMap(({ name, range, runs }) =>
    runs.flatMap(({ rows }) =>
      Object.entries(rows).map(([table, count]) => ({
        subject: `\`${table}\` of ${range.length} ${unitsOf(range.layer)}`,
        name,
        count,
      })),
    ),
  );
  return [...Map.groupBy(counts, ({ subject }) => subject)]
    .filter(([, group]) => group.some(({ count }) => !count || count !== group[0]?.count))
    .map(
      ([subject, group]) => `${subject}: ${[...new Set(group.map((it) => `${it.count} by ${it.name}`))].join("; ")}`,
    );
}
