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

export interface LoaderStatus {
  name: string;
  checkpoint: { start: number; next_raw: number; finalized: number | null } | null;
  loaded: Range[];
  derived: Range[];
  claimed: Range[];
  narrowed: Range[];
  findings: Finding[];
}

export interface LayerStatus {
  network: string;
  newest: { position: number; timestamp: string } | null;
  head: number | null;
  loaders: LoaderStatus[];
}

export interface Status {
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

/** Each list has its newest row first. */
export interface Activity {
  changes: Row[];
  timeline: Row[];
  blocks: Row[];
  reorgs: Row[];
  /** A row of the timeline from when `changes` began, by which to date the positions since. */
  anchor: Row[];
  /** Why some of the above could not be read. */
  trouble?: string;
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
