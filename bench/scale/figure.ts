// One number of the report.

import { median } from "../median.ts";
import type { Subject } from "./subject.ts";

export interface Cost {
  /** chainkeep's CPU time, unless the figure's name says that it is wall time. */
  ms: number;
  /** The database server's CPU time over the same interval. */
  serverMs?: number;
}

export interface Figure extends Cost {
  name: string;
  /** The most that the large store may cost: as a multiple of the small one, or in milliseconds. */
  target?: { ratio: number } | { ms: number };
}

export const FLAT = { ratio: 1.5 };

/** `work` gives the CPU time that chainkeep spent on it. */
export async function costOf(subject: Subject, work: () => Promise<number>): Promise<Cost> {
  const before = await subject.serverMs();
  const ms = await work();
  return { ms, serverMs: (await subject.serverMs()) - before };
}

export function medianCost(costs: readonly Cost[]): Cost {
  return {
    ms: median(costs.map(({ ms }) => ms)),
    serverMs: median(costs.map(({ serverMs = Number.NaN }) => serverMs)),
  };
}

export async function repeat<Result>(times: number, work: (index: number) => Promise<Result>): Promise<Result[]> {
  const results: Result[] = [];
  while (results.length < times) results.push(await work(results.length));
  return results;
}
