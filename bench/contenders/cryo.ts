import { join } from "node:path";
import type { Range } from "../nodes/node.ts";
import type { Contender } from "../race.ts";
import { bytesStored, countRows, inFolder } from "../stores.ts";
import { timeProcess } from "../usage.ts";
import { TABLES } from "./chainkeep.ts";
import { type Contract, TRANSFER, tableOf } from "./chainkeep-events.ts";
import { installPeer } from "./install.ts";

export const CRYO_VERSION = "0.3.2";

/** The best that were tried on a loopback node, though none was far behind. */
export const CRYO_SETTINGS = {
  chunk_size: 25,
  inner_request_size: 25,
  max_concurrent_requests: 8,
  compression: ["snappy"],
};

/** Those tried for logs were close in CPU, and these take the least memory. */
export const CRYO_LOG_SETTINGS = { chunk_size: 500, max_concurrent_requests: 2 };

/** The least CPU of four that were tried, which were within a fifth of each other. */
export const CRYO_TRACE_SETTINGS = { chunk_size: 25, max_concurrent_requests: 8, compression: ["lz4"] };

/** The wheel has no command line. It exits at once, as its threads can crash a Python that is shutting down. */
const FREEZE = "import cryo, json, os, sys; cryo.freeze(sys.argv[2:], **json.loads(sys.argv[1])); os._exit(0)";

/** `tables` maps the name under which rows are compared to cryo's dataset. */
async function freeze(
  name: string,
  range: Range,
  settings: object,
  tables: Record<string, string>,
): Promise<Contender | undefined> {
  const programs = await installPeer("cryo", ["--only-binary=:all:", `cryo==${CRYO_VERSION}`]);
  if (!programs) return undefined;
  const source = { rpc: range.url, blocks: [`${range.start}:${range.start + range.length}`], verbose: false };
  return {
    name,
    range,
    run: () =>
      inFolder(async (folder) => {
        const options = JSON.stringify({ ...settings, ...source, output_dir: folder });
        const usage = await timeProcess([join(programs, "python"), "-c", FREEZE, options, ...Object.values(tables)]);
        const rows = await countRows(folder, Object.keys(tables), (it) => `'${folder}/*__${tables[it]}__*.parquet'`);
        return { ...usage, rows, bytes: await bytesStored(folder) };
      }),
  };
}

export function cryo(range: Range, settings: object): Promise<Contender | undefined> {
  return freeze("cryo to Parquet", range, settings, Object.fromEntries(TABLES.execution.map((it) => [it, it])));
}

export function cryoTraces(range: Range, settings: object): Promise<Contender | undefined> {
  return freeze("cryo `traces`", range, settings, { traces: "traces" });
}

export function cryoBlocksAndTraces(range: Range, settings: object): Promise<Contender | undefined> {
  const tables = Object.fromEntries([...TABLES.execution, "traces"].map((it) => [it, it]));
  return freeze("cryo, blocks and traces", range, settings, tables);
}

export function cryoEvents(range: Range, contract: Contract, settings: object): Promise<Contender | undefined> {
  const filter = { contract: [contract.address], event_signature: TRANSFER };
  return freeze("cryo `logs`, decoded", range, { ...settings, ...filter }, { [tableOf(contract)]: "logs" });
}
