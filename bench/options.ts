import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { CRYO_LOG_SETTINGS, CRYO_SETTINGS, CRYO_TRACE_SETTINGS } from "./contenders/cryo.ts";
import { choices, count, parsedOrExit } from "./flags.ts";
import type { Layer } from "./nodes/node.ts";
import { STORE_NAMES } from "./stores.ts";

const SCENARIO_NAMES = [
  "geth",
  "import",
  "execution",
  "events",
  "traces",
  "beacon",
  "transform",
  "latency",
  "stores",
  "range",
] as const;
const TRACE_PARTS = ["cpu", "replies", "range"] as const;

const USAGE = `usage: ./dev bench [OPTION]...
       ./dev bench scale [OPTION]...  whether costs grow with the store; it has its own --help
       ./dev bench books [OPTION]...  what the books and their report cost; it has its own --help

  --only A,B            scenarios: ${SCENARIO_NAMES.join(", ")} (default: all)
  --layers A,B          for transform, latency and stores: consensus, execution (default: both)
  --stores A,B          for stores: parquet, postgres, clickhouse (default: the two databases)
  --runs N              runs of which the median is taken (default 3)
  --slow-runs N         the same for the slowest contenders; the report gives the runs of each (default 1)
  --blocks N            execution blocks (default 1000)
  --geth-blocks N       those of the geth scenario (default 300)
  --import-blocks N     those, of mainnet's size, that the import scenario reads on 1 core and on 2 (default 1200)
  --file-blocks N       the small ones in each of the ten files by which it measures memory, up to 8192 (default 8192)
  --etl-blocks N        those for ethereum-etl; 0 leaves it out (default 100)
  --range-blocks N      those that the range scenario holds against ten times as many (default 200)
  --event-blocks N      those whose logs the events scenario fetches (default 50400, a week)
  --trace-blocks N      those of the traces scenario (default 300)
  --trace-parts A,B     for traces: cpu, beside cryo; replies, of a huge size; range, ten times as long (default: all)
  --reply-mb N          the size of those replies, up to 500 (default 300)
  --slots N             beacon slots (default 2000)
  --replay DIR          the replay of real blocks (default ../shared/replay, if it exists)
  --own-chain           made-up blocks, even if there is a replay
  --cryo-settings JSON  arguments of cryo.freeze, laid over the default ones
  --peer COMMAND        a beacon indexer to compare with
  --peer-name TEXT      its name and version in the report
  --baseline PROGRAM    for stores: another build of chainkeep to compare with
  --baseline-name TEXT  its name in the report

The first run of the geth scenario builds geth, which takes several minutes. Its chain and the files of the import
scenario are made once, and kept in .tools/bench.

The shell runs COMMAND in an empty folder. It must index the slots from START_SLOT to before END_SLOT of the node at
BEACON_NODE_URL, and leave one row a block in the table \`blocks\` of the empty database CLICKHOUSE_DATABASE, which is
reached over HTTP by CLICKHOUSE_HOST, CLICKHOUSE_PORT, CLICKHOUSE_USER and CLICKHOUSE_PASSWORD.

CHAINKEEP and KERNELS name the programs to measure. The report goes to standard output, as Markdown. The exit code is 1
if a run fails or row counts differ; a missed target is only shown.`;

export function findReplay(given?: string): string | undefined {
  const folder = resolve(given ?? resolve(import.meta.dirname, "../../shared/replay"));
  if (existsSync(resolve(folder, "replay.mjs"))) return folder;
  if (given) throw new Error(`there is no replay in ${given}`);
  return undefined;
}

function parse() {
  const text = (fallback: string) => ({ type: "string", default: fallback }) as const;
  const { values } = parseArgs({
    options: {
      only: text(SCENARIO_NAMES.join()),
      layers: text("consensus,execution"),
      stores: text("postgres,clickhouse"),
      runs: text("3"),
      "slow-runs": text("1"),
      blocks: text("1000"),
      "geth-blocks": text("300"),
      "import-blocks": text("1200"),
      "file-blocks": text("8192"),
      "etl-blocks": text("100"),
      "range-blocks": text("200"),
      "event-blocks": text("50400"),
      "trace-blocks": text("300"),
      "trace-parts": text(TRACE_PARTS.join()),
      "reply-mb": text("300"),
      slots: text("2000"),
      replay: { type: "string" },
      "own-chain": { type: "boolean" },
      "cryo-settings": text("{}"),
      peer: { type: "string" },
      "peer-name": text("the peer"),
      baseline: { type: "string" },
      "baseline-name": text("the baseline"),
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  const blocks = count("blocks", values.blocks);
  const cryoChanges: object = JSON.parse(values["cryo-settings"]);
  return {
    only: choices("only", values.only, SCENARIO_NAMES),
    layers: choices<Layer>("layers", values.layers, ["consensus", "execution"]),
    stores: choices("stores", values.stores, Object.keys(STORE_NAMES) as (keyof typeof STORE_NAMES)[]),
    runs: count("runs", values.runs),
    slowRuns: count("slow-runs", values["slow-runs"]),
    lengths: { execution: blocks, consensus: count("slots", values.slots) },
    gethBlocks: count("geth-blocks", values["geth-blocks"], 2),
    importBlocks: count("import-blocks", values["import-blocks"]),
    fileBlocks: count("file-blocks", values["file-blocks"]),
    etlBlocks: Math.min(blocks, count("etl-blocks", values["etl-blocks"], 0)),
    rangeBlocks: count("range-blocks", values["range-blocks"]),
    eventBlocks: count("event-blocks", values["event-blocks"]),
    traceBlocks: count("trace-blocks", values["trace-blocks"]),
    traceParts: choices("trace-parts", values["trace-parts"], TRACE_PARTS),
    replyMegabytes: count("reply-mb", values["reply-mb"]),
    replay: values["own-chain"] ? undefined : findReplay(values.replay),
    cryoSettings: { ...CRYO_SETTINGS, ...cryoChanges },
    cryoLogSettings: { ...CRYO_LOG_SETTINGS, ...cryoChanges },
    cryoTraceSettings: { ...CRYO_TRACE_SETTINGS, ...cryoChanges },
    peer: values.peer,
    peerName: values["peer-name"],
    baseline: values.baseline ? { name: values["baseline-name"], program: resolve(values.baseline) } : undefined,
  };
}

export type Options = ReturnType<typeof parse>;

export function readOptions(): Options {
  return parsedOrExit(USAGE, parse);
}
