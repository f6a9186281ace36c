import type { Floor } from "../floor/floor.ts";
import type { Layer } from "../nodes/node.ts";
import type { Nodes } from "../nodes/nodes.ts";
import type { Options } from "../options.ts";
import type { Result } from "../race.ts";

export interface Ratio {
  /** What follows the number in the report. */
  meaning: string;
  value: number;
  met: boolean;
}

export interface Target {
  work: string;
  aim: string;
  /** None if there was no peer. */
  ratios: Ratio[];
}

export interface Outcome {
  results: Result[];
  /** Results over the chain of a real geth. */
  geth?: Result[];
  /** Results over made-up files. */
  imports?: Result[];
  /** Results that are counted in events, not in blocks. */
  events?: Result[];
  /** Results that are counted in frames. Their scenario checks the counts. */
  traces?: Result[];
  targets: Target[];
  floors?: Floor[];
  /** Sentences on the peers: versions, settings, absence. */
  notes?: string[];
}

export type Scenario = (nodes: Nodes, options: Options) => Promise<Outcome>;

export const atMost = (limit: number, value: number, meaning: string): Ratio => ({
  meaning,
  value,
  met: value <= limit,
});

export const atLeast = (limit: number, value: number, meaning: string): Ratio => ({
  meaning,
  value,
  met: value >= limit,
});

/** Recovering senders is so much plain computing that it would hide a stall. */
export const leanFlags = (layer: Layer): string[] => (layer === "consensus" ? ["--skip-senders"] : []);
