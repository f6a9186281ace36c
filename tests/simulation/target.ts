// One seed's store, with the means to make its commits go wrong.

import type { RunResult } from "../e2e/support/chainkeep.ts";
import type { Row } from "../e2e/support/rows.ts";
import type { Dice } from "./dice.ts";

/** How one table is read. */
export interface Reading {
  columns: string[];
  key: string[];
  inCommonForm(rows: Row[]): Row[];
  /** It is not created with the store, and has no rows until it is. */
  mayBeAbsent?: boolean;
}

export type Selection = Record<string, Reading>;

export type Tables = Record<string, Row[]>;

export interface Outcome extends RunResult {
  /** What befell the run, and at which step. */
  strike?: { effect: string; step: string; kills: boolean };
}

export interface Hazards {
  /** A crash or an error strikes at the step that they choose, if the run gets there. */
  strikes?: Dice;
  /** The run is a prune, which makes one commit and then frees the room. */
  isPrune?: boolean;
  /** Sends SIGTERM. */
  stop?: AbortSignal;
}

export interface Target {
  run(args: readonly string[], hazards: Hazards): Promise<Outcome>;
  losePower?(dice: Dice): void;
  /** Whether what a reader finds now would outlast a power loss. */
  isDurable(): boolean;
  /** Nothing, if the store is not yet created. */
  read(selection: Selection): Promise<Tables | undefined>;
  /** The hidden files or partitions that still take room for `raw_blocks` below a floor. */
  leftovers?(floor: number): Promise<string[]>;
  close(): Promise<void>;
}

export const QUIET = { METRICS_ENABLED: "false" };

/** A run that lasts this long is taken to hang. */
export const timeoutMs = 300_000;
