// What the page reads of the API's replies. /v1/openapi.json has them in full.

/** The end is exclusive. */
export interface Range {
  start: number;
  end: number;
}

export interface Finding extends Range {
  loader: string | null;
  kind: string;
  cause: string;
  fault: boolean;
  command: string | null;
}

/** The last two are not due, and nor is what none of them has. */
export type Covered = "done" | "in_progress" | "missing" | "unavailable" | "failed" | "left_out" | "expired";

export interface LoaderStatus {
  name: string;
  checkpoint: { finalized: number | null } | null;
  coverage: Record<Covered, Range[]>;
  /** Null while nothing is due. */
  percent: number | null;
  derived: Range[];
  narrowed: Range[];
  findings: Finding[];
}

export interface LayerStatus {
  network: string;
  newest: { position: number; timestamp: string } | null;
  behind: number | null;
  /** Why the table of blocks cannot be read. */
  unreadable: string | null;
  loaders: LoaderStatus[];
}

export interface Verdict {
  state: string;
  title: string;
  detail: string | null;
  ok: boolean;
  since: string | null;
  stalled: boolean;
  faults: number;
  progress: { percent: number } | null;
}

export interface Status {
  verdict: Verdict;
  command_notes: string[];
  data: Record<Layer["name"], LayerStatus | null>;
  now: string;
}

export type Value = string | number | boolean | null | Value[] | Row;

export interface Row {
  [column: string]: Value | undefined;
}

export interface Page {
  data: Row[];
  range: Range | null;
  gaps: Range[];
  next_cursor: string | null;
}

export interface Single {
  data: Row;
  finalized: boolean;
}

/** Some watched validators. The counts of duties and blocks are of the last 24 hours. */
export interface Group {
  label: string;
  validators: number;
  statuses: { status: string; validators: number }[];
  balance: string | null;
  offline: number;
  missed_attestations_in_a_row: number;
  missed_proposals: number;
  sync_duties: number;
  missed_sync_duties: number;
  slashings: number;
  wrong_fee_recipients: number;
}

export interface Watched {
  watched: number;
  /** Why it cannot be told how they are doing. */
  unknown: string | null;
  labels: Group[];
  troubled: (Group & { validator_index: number })[];
}

export interface Coin {
  name: string;
  /** How many of the API's units make one. */
  size: bigint;
  /** What the API's unit is called. */
  unit: string;
  /** The units in which small amounts are shown, the largest first. */
  fractions: { name: string; size: bigint }[];
}

/** Balances are in gwei of one coin, and payments in wei of another. */
export interface Coins {
  staked: Coin;
  paid: Coin;
}

/** What the two layers call the same things. */
export interface Layer {
  name: "consensus" | "execution";
  title: string;
  unit: "slot" | "block";
  /** The table that has a row for every position. */
  timeline: string;
  positionColumn: string;
  timeColumn: string;
}

/** Each has its newest row first. */
export interface Lists {
  changes: Row[];
  timeline: Row[];
  blocks: Row[];
  reorgs: Row[];
  /** A row of the timeline from when `changes` began, by which to date the positions since. */
  anchor: Row[];
}

export interface Activity extends Lists {
  /** Why a list could not be read. */
  unknown: Partial<Record<keyof Lists, string>>;
}

export interface Snapshot extends Activity {
  layer: Layer;
  status: LayerStatus;
  /** The loader whose blocks are shown: `blocks`, or `events` in a store with none. */
  chain: LoaderStatus | undefined;
  finalized: number | null;
  /** By the server's clock, in seconds. */
  now: number;
}

/** All that one refresh has read. */
export interface Reading {
  status: Status;
  snapshots: Snapshot[];
  coins: Coins;
}

/** What a search is answered from. */
export interface Asking {
  /** Those of the URL's fragment: the query, and where each list is. */
  parameters: URLSearchParams;
  snapshots: Snapshot[];
  coins: Coins;
}
