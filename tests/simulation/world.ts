// A short chain with one reorg in its past, which is made once and which all seeds share.

import type { ProxyRequest, Reply } from "../../tools/devnet/proxy.ts";
import type { Layer } from "../e2e/support/follow-layers.ts";
import type { Row } from "../e2e/support/rows.ts";

/** The last block that both branches have. The orphaned branch has one in each of the next three positions. */
export const FORK = 46;
export const ORPHANED_HEAD = FORK + 3;

/** Every range of the simulation lies within these. */
export const FIRST = 16;
export const END = 56;

/** What a node knows, in the order of time: less than the fork, the orphans, their rivals, and all of it as final. */
export const MOMENTS = ["early", "orphaned", "reorged", "final"] as const;

export type Moment = (typeof MOMENTS)[number];

export type Answer = Reply & { body: Buffer };

/** The oracle's rows of one branch, by table and position. Of a raw table it has only the position and the hash. */
export interface Branch {
  end: number;
  tables: Record<string, Map<number, Row[]>>;
}

export interface Loader {
  name: string;
  tables: readonly string[];
  /** It covers whole multiples of this many positions. */
  unit: number;
}

export interface Subject {
  /** The head, a block or part of one, what no hash covers, or anything else. */
  kind: "head" | "block" | "dataset" | "other";
  /** Of blocks that are asked for by slot or number. */
  positions: number[];
  /** The same for each repetition of a request. */
  name: string;
}

export interface World {
  layer: Layer;
  datasets: readonly Loader[];
  branches: { orphaned: Branch; canonical: Branch };
  subjectOf(request: ProxyRequest): Subject;
  /** `momentAt` tells, for each block that the request names, which node answers for it. */
  answer(request: ProxyRequest, momentAt: (position?: number) => Moment): Promise<Answer>;
  notFound(request: ProxyRequest): Reply;
  /** Fields that a hash covers, in the replies about blocks. */
  hashedFields: readonly string[];
  close(): Promise<void>;
}

export function byPosition({ positionColumn }: Layer, rows: readonly Row[]): Map<number, Row[]> {
  return Map.groupBy(rows, (row) => Number(row[positionColumn]));
}

/** `tables` are the derived ones, to which this adds `raw_blocks`. */
export function branchOf(layer: Layer, end: number, tables: Record<string, Row[]>): Branch {
  const { positionColumn, hashColumn } = layer;
  const raw_blocks = (tables.blocks ?? []).map((row) => ({
    [positionColumn]: row[positionColumn] ?? null,
    [hashColumn]: row[hashColumn] ?? null,
  }));
  const grouped = Object.entries({ ...tables, raw_blocks }).map(([name, rows]) => [name, byPosition(layer, rows)]);
  return { end, tables: Object.fromEntries(grouped) };
}
