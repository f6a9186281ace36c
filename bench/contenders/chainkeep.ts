import { readFileSync } from "node:fs";
import { CHAINKEEP } from "../../tests/e2e/support/chainkeep.ts";
import { scratchDirectory } from "../../tests/e2e/support/scratch.ts";
import { type StoreKind, storeArguments } from "../../tests/e2e/support/stores.ts";
import { sourceOf } from "../../tests/e2e/support/tables.ts";
import type { Range } from "../nodes/node.ts";
import type { Contender, Run } from "../race.ts";
import { bytesStored, countRows, inCopyOf, inFolder, inStore, STORE_NAMES } from "../stores.ts";
import { timeProcess, type Usage } from "../usage.ts";

export const TABLES = { consensus: ["blocks", "transactions"], execution: ["blocks", "transactions", "logs"] };

const QUIET = ["--log-level", "warning"];
const COMMON_FLAGS = [...QUIET, "--loaders", "blocks"];

export function rangeFlags({ layer, url, start, length }: Range): string[] {
  const [node, unit] = layer === "consensus" ? ["beacon", "slot"] : ["rpc", "block"];
  return [`--${node}=${url}`, `--start-${unit}=${start}`, `--end-${unit}=${start + length}`];
}

export const nameOf = (words: string, flags: readonly string[]): string =>
  flags.length > 0 ? `${words}, \`${flags.join(" ")}\`` : words;

async function withContents(usage: Usage, store: string, { layer }: Range): Promise<Run> {
  const rows = await countRows(store, TABLES[layer], (table) => sourceOf(store, table, layer));
  return { ...usage, rows, bytes: await bytesStored(store) };
}

export function timeSync(range: Range, flags: readonly string[], store: string, program = CHAINKEEP): Promise<Usage> {
  return timeProcess([program, "sync", ...COMMON_FLAGS, ...rangeFlags(range), ...flags, ...storeArguments(store)]);
}

/** A build of chainkeep. */
export interface Build {
  name: string;
  program: string;
}

export function sync(
  range: Range,
  flags: readonly string[] = [],
  kind: StoreKind = "parquet",
  { name, program }: Build = { name: "chainkeep", program: CHAINKEEP },
): Contender {
  return {
    name: nameOf(`${name} to ${STORE_NAMES[kind]}`, flags),
    range,
    run: () => inStore(kind, async (store) => withContents(await timeSync(range, flags, store, program), store, range)),
  };
}

/** A container may be confined to cores that do not start at 0. */
function allowedCores(): number[] {
  const list = /^Cpus_allowed_list:\s*(.*)$/m.exec(readFileSync("/proc/self/status", "utf8"))?.[1] ?? "0";
  return list.split(",").flatMap((span) => {
    const [first = 0, last = first] = span.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });
}

const pinnedTo = (cores: number): string[] => ["taskset", "--cpu-list", allowedCores().slice(0, cores).join()];

const onCores = (cores: number): string => `on ${cores} ${cores === 1 ? "core" : "cores"}`;

/** The range must be all that the files hold. Its node, if it has one, only tells the network. */
export function importFiles(range: Range, files: string, flags: readonly string[] = [], cores?: number): Contender {
  const program = [...(cores ? pinnedTo(cores) : []), CHAINKEEP];
  const source = ["--from", files, ...(range.url ? [`--rpc=${range.url}`] : [])];
  return {
    name: nameOf(`\`import\` ${cores ? onCores(cores) : "from files"}`, flags),
    range,
    run: () =>
      inFolder(async (store) => {
        const usage = await timeProcess([...program, "import", ...source, ...QUIET, ...flags, "--store", store]);
        return withContents(usage, store, range);
      }),
  };
}

/** Loads the range once. Gives a contender that transforms a copy of it on so many cores. */
export async function loadForTransform(range: Range, flags: readonly string[]): Promise<(cores: number) => Contender> {
  const loaded = scratchDirectory();
  await timeProcess([CHAINKEEP, "load", "backfill", ...COMMON_FLAGS, ...rangeFlags(range), "--store", loaded]);
  return (cores) => ({
    name: nameOf(`\`transform\` ${onCores(cores)}`, flags),
    range,
    run: () =>
      inCopyOf(loaded, async (store) => {
        const pinned = [...pinnedTo(cores), CHAINKEEP];
        const usage = await timeProcess([...pinned, "transform", "batch", ...COMMON_FLAGS, ...flags, "--store", store]);
        return withContents(usage, store, range);
      }),
  });
}
