// A short chain with one reorg in its past, which is made once and which all seeds share.

import type { BlockWithReceipts } from "../../tools/devnet/json-rpc.ts";
import type { ProxyRequest, Reply } from "../../tools/devnet/proxy.ts";
import type { Layer } from "../e2e/support/follow-layers.ts";
import type { Row } from "../e2e/support/rows.ts";
import type { LogService } from "./get-logs.ts";

/** The last block that both branches have. The reorg orphans one in each of the next three positions. */
export const FORK = 94;
export const ORPHANED_HEAD = FORK + 3;

/** Every range of the simulation lies within these. */
export const FIRST = 64;
export const END = 104;

/** What a node knows, in the order of time: less than the fork, the orphans, their rivals, and all of it as final. */
export const MOMENTS = ["early", "orphaned", "reorged", "final"] as const;

export type Moment = (typeof MOMENTS)[number];

/** A node that stops may also do so well before the fork, or before the last finality. */
const STAGES = ["behind", "early", "orphaned", "reorged", "late", "final"] as const;

/**
 * The chain that a node has. The dead one goes on from the orphans and finalizes none of them, and the foreign one is
 * of another network. Both have a higher head than the canonical chain ever has.
 */
export type View = (typeof STAGES)[number] | "dead" | "foreign" | "foreign, pruned";

/** A pruned node has no block below this. */
export const PRUNED_BELOW = FORK + 2;

/** A view that is off the canonical chain's history is the same at any time. */
export function earlier(moment: Moment, view: View): View {
  const stages: readonly View[] = STAGES;
  return stages.indexOf(view) > stages.indexOf(moment) ? moment : view;
}

export interface Manner {
  isSyncing?: boolean;
  /** It answers as if every position past its head were empty, as Prysm does. */
  answersPastHead?: boolean;
  logs?: LogService;
  /** It answers each `eth_getLogs` with an error, and the rest of the batch as ever. */
  failsQueries?: boolean;
}

export type Answer = Reply & { body: Buffer };

/** The oracle's rows of one branch, by table and position. Of a raw table it has only the position and the hash. */
export interface Branch {
  end: number;
  tables: Record<string, Map<number, Row[]>>;
  /** Of the execution layer, from block 0. */
  blocks?: readonly BlockWithReceipts[];
}

export interface Loader {
  name: string;
  tables: readonly string[];
  /** Its rows are about a stored block. */
  needsBlock?: boolean;
  /** The first position that it has, if that is above `FIRST`. */
  since?: number;
  /** How many positions after a unit its rows depend on. */
  reach?: number;
  /** It covers whole multiples of this many positions. */
  unit: number;
}

export interface Dataset extends Loader {
  /** Of the seeds. */
  percent: number;
}

export interface Subject {
  /** The head, a block or part of one, a search for logs, what else no hash covers, or anything else. */
  kind: "head" | "block" | "logs" | "dataset" | "other";
  /** Of blocks that are asked for by slot or number. */
  positions: number[];
  /** The same for each repetition of a request. */
  name: string;
}

export interface World {
  layer: Layer;
  datasets: readonly Dataset[];
  branches: { orphaned: Branch; canonical: Branch };
  subjectOf(request: ProxyRequest): Subject;
  /** `viewAt` tells, for each block that the request names, which node answers for it. */
  answer(request: ProxyRequest, viewAt: (position?: number) => View, manner: Manner): Promise<Answer>;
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
