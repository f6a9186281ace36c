import { parseArgs } from "node:util";
import type { StoreKind } from "../../tests/e2e/support/stores.ts";
import { choices, count, parsedOrExit } from "../flags.ts";
import { STORE_NAMES } from "../stores.ts";
import { LEAST_CHUNKS } from "./layout.ts";

const USAGE = `usage: ./dev bench scale [OPTION]...

Measures the same work on a small store and on a large one.

  --chunks A,B      the chunks of each loader in the two stores (default 2400,240000)
  --stores A,B      parquet, postgres, clickhouse (default: all)
  --runs N          repeats of which the median is taken (default 5, and 1 on ClickHouse, which is slow)
  --idle-seconds N  how long the idle transformers are watched (default 60)

CHAINKEEP names the program to measure. The report goes to standard output, as Markdown. The exit code is 1 if a run
fails; a missed target is only shown.`;

function parse() {
  const text = (fallback: string) => ({ type: "string", default: fallback }) as const;
  const { values } = parseArgs({
    args: process.argv.slice(3),
    options: {
      chunks: text("2400,240000"),
      stores: text(Object.keys(STORE_NAMES).join()),
      runs: { type: "string" },
      "idle-seconds": text("60"),
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  const [small, large, ...more] = values.chunks.split(",").map((size) => count("chunks", size, LEAST_CHUNKS));
  if (!small || !large || more.length > 0 || small > large)
    throw new Error("--chunks takes two sizes, the smaller first");
  const runs = values.runs === undefined ? undefined : count("runs", values.runs);
  return {
    sizes: [small, large] as const,
    stores: choices("stores", values.stores, Object.keys(STORE_NAMES) as StoreKind[]),
    runs: { parquet: runs ?? 5, postgres: runs ?? 5, clickhouse: runs ?? 1 },
    idleSeconds: count("idle-seconds", values["idle-seconds"]),
  };
}

export type Options = ReturnType<typeof parse>;

export function readOptions(): Options {
  return parsedOrExit(USAGE, parse);
}
