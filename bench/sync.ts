// What whole `chainkeep sync` processes cost for blocks alone, each into a fresh store. It needs GNU time.

import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs, promisify } from "node:util";
import { CHAINKEEP } from "../tests/e2e/support/chainkeep.ts";
import { scratchDirectory } from "../tests/e2e/support/scratch.ts";
import { newStoreIn, SCHEMAS, storeArguments } from "../tests/e2e/support/stores.ts";
import { readColumns, select, sourceOf } from "../tests/e2e/support/tables.ts";
import { startClickHouse } from "../tools/databases/clickhouse.ts";
import { startPostgres } from "../tools/databases/postgres.ts";
import { median } from "./median.ts";

const USAGE = "usage: node bench/sync.ts [--store parquet|postgres|clickhouse] [--runs N] -- --beacon URL [FLAG]...";

const STARTERS = new Map(
  Object.entries({ parquet: async () => undefined, postgres: startPostgres, clickhouse: startClickHouse }),
);

async function blocksIn(store: string): Promise<number> {
  let blocks = 0;
  for (const schema of SCHEMAS) {
    if (!("blocks" in (await readColumns(store, schema)))) continue;
    const [row] = await select(store, `SELECT count(*) AS total FROM ${sourceOf(store, "blocks", schema)}`);
    blocks += Number(row?.total);
  }
  return blocks;
}

async function measure(store: string, flags: string[]) {
  const cwd = scratchDirectory();
  const report = join(cwd, "usage");
  const command = [
    CHAINKEEP,
    "sync",
    "--log-level",
    "warning",
    "--loaders",
    "blocks",
    ...flags,
    ...storeArguments(store),
  ];
  await promisify(execFile)("time", ["--format=%e %U %S %M", `--output=${report}`, ...command], { cwd });
  const [elapsed = 0, user = 0, system = 0, peakKiB = 0] = readFileSync(report, "utf8").split(" ").map(Number);
  const blocks = await blocksIn(store);
  return {
    blocks,
    "CPU ms a block": (1000 * (user + system)) / blocks,
    "blocks/s": blocks / elapsed,
    "peak MiB": peakKiB / 1024,
  };
}

const { values, positionals: flags } = parseArgs({
  allowPositionals: true,
  options: { store: { type: "string", default: "parquet" }, runs: { type: "string", default: "5" } },
});
const start = STARTERS.get(values.store);
if (!start || flags.length === 0 || !(Number(values.runs) >= 1)) {
  console.error(USAGE);
  process.exit(2);
}

const database = await start();
const runs: Awaited<ReturnType<typeof measure>>[] = [];
try {
  while (runs.length < Number(values.runs)) {
    runs.push(await measure(database ? newStoreIn(database) : scratchDirectory(), flags));
  }
} finally {
  await database?.close();
}

console.log(
  `${values.store}, ${runs[0]?.blocks} blocks, median of ${runs.length} runs; a server's own use is not counted`,
);
for (const figure of ["CPU ms a block", "blocks/s", "peak MiB"] as const) {
  console.log(
    `${median(runs.map((run) => run[figure]))
      .toFixed(2)
      .padStart(10)} ${figure}`,
  );
}
