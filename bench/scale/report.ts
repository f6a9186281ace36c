// The figures as Markdown.

import type { StoreKind } from "../../tests/e2e/support/stores.ts";
import { number, table } from "../report.ts";
import { BACKFILL_CHUNKS } from "./costs/backfill.ts";
import { STEP_MS } from "./costs/following.ts";
import { MERGE_AT } from "./costs/head-wait.ts";
import type { Figure } from "./figure.ts";
import { POLL_MS } from "./follower.ts";
import { CHUNK_SIZE, OLDEST_REAL_CHUNKS } from "./layout.ts";
import { CHUNKS_PER_FILE, CHUNKS_PER_RAW_BLOCKS_FILE } from "./padding/parquet.ts";

function comparison(small = Number.NaN, large = Number.NaN): string[] {
  const ms = (value: number) => (Number.isNaN(value) ? "" : number(value, value < 100 ? 1 : 0));
  return [ms(small), ms(large), Number.isFinite(large / small) ? number(large / small, 2) : ""];
}

function verdict(small?: Figure, large?: Figure): string {
  if (!small || !large) return "failed";
  if (!small.target || !large.target) return "";
  const isWithin = ({ ms, target }: Figure) => !target || ms <= ("ms" in target ? target.ms : target.ratio * small.ms);
  return isWithin(small) && isWithin(large) ? "met" : "missed";
}

export function costsTable(kind: StoreKind, sizes: readonly number[], [small = [], large = []]: Figure[][]): string {
  const hasServer = kind !== "parquet";
  const rows = [...new Set([...small, ...large].map(({ name }) => name))].map((name) => {
    const [one, other] = [small, large].map((figures) => figures.find((figure) => figure.name === name));
    const server = hasServer ? comparison(one?.serverMs, other?.serverMs) : [];
    return [name, ...comparison(one?.ms, other?.ms), verdict(one, other), ...server];
  });
  const server = hasServer ? [...sizes.map((size) => `Server, ${number(size)}`), "Ratio"] : [];
  return table(
    ["Work, in ms", ...sizes.map((size) => `${number(size)} chunks`), "Ratio", "Target", ...server],
    1,
    rows,
  );
}

export const SETTING = [
  "Figures are chainkeep's CPU time, unless they say wall time. Those of a first time and the idle one are single " +
    "runs, as are ClickHouse's by default, and the others are medians. The server's CPU time is of the same interval, whatever it was spent on.",
  "The targets are a ratio of at most 1.5, a wait of at most 1 s, and two processes no slower than one.",
  `Each store has both layers and the default loaders, in chunks of ${CHUNK_SIZE}. Its first ${OLDEST_REAL_CHUNKS} ` +
    "chunks and its last two were synced from made-up nodes, whose blocks have one transaction. The chunks between " +
    "are padding: completed rows in `load_state_chunks`, `transformer_progress` and `changes`, with no chain data. " +
    "So a database's data tables are small in both stores.",
  `On Parquet each data table is padded with an empty file for every ${CHUNKS_PER_FILE} chunks, and \`raw_blocks\` ` +
    `with one for every ${CHUNKS_PER_RAW_BLOCKS_FILE}. The upgrade includes linking those files into the store's twin.`,
  "On Parquet a commit that removes files needs spare copies of the table's folder that have rested for a minute. A " +
    'real store has them from earlier merges. Here "the first time" makes them, and they are aged by renaming before ' +
    "each later run.",
  "The reprocessed chunk is among the store's first, in both layers.",
  `A follower polls every ${POLL_MS.parquet} ms, or ${POLL_MS.clickhouse} ms on ClickHouse.`,
  `A finality step is one new block that finalizes an epoch in both layers, with ` +
    `all that the follower does in the next ${STEP_MS} ms and until it is quiet. A start after a kill lasts until \`/ready\`.`,
  "Each request for `blocks/latest` comes just after a commit, and the figure is the CPU time of `serve`.",
  `A head block's wait includes the poll. It is the longest through three finality steps and, on Parquet, a merge, with ` +
    `\`--merge-at ${MERGE_AT}\`.`,
  `A backfill adds ${BACKFILL_CHUNKS.parquet} chunks to the execution layer, or ${BACKFILL_CHUNKS.clickhouse} on ClickHouse. ` +
    `Its figures include the processes' starts.`,
  "Unless CHAINKEEP_TEST_CLICKHOUSE_URL names a server, ClickHouse is the tests' embedded engine, which spends tens " +
    "of milliseconds on any query. Its wall times say little of a real server.",
  "The idle transformers of all stores run at the same time. Each database store has a server of its own.",
];
