import { rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { query } from "../../tests/e2e/support/duckdb.ts";
import type { Range } from "../nodes/node.ts";
import type { Contender, Run } from "../race.ts";
import { bytesStored, countRows, inFolder } from "../stores.ts";
import { oneAfterAnother, timeProcess } from "../usage.ts";
import { TABLES } from "./chainkeep.ts";
import { installPeer } from "./install.ts";

export const ETHEREUM_ETL_VERSION = "2.4.2";

async function extract(program: string, { url, start, length }: Range, folder: string): Promise<Run> {
  const file = (table: string) => join(folder, `${table}.csv`);
  const source = (table: string) => `read_csv('${file(table)}', all_varchar = true, header = true)`;
  const run = (command: string, flags: string[], outputs: string[]) =>
    timeProcess([program, command, "-p", url, ...flags, ...outputs.map((table) => `--${table}-output=${file(table)}`)]);

  const range = [`--start-block=${start}`, `--end-block=${start + length - 1}`, "--batch-size=10"];
  const blocks = await run("export_blocks_and_transactions", range, ["blocks", "transactions"]);
  // Its own command for this step would only add a start of Python to its time.
  const hashes = await query(`SELECT hash FROM ${source("transactions")}`);
  await writeFile(file("hashes"), hashes.map(({ hash }) => `${hash}\n`).join(""));
  const logs = await run("export_receipts_and_logs", [`--transaction-hashes=${file("hashes")}`], ["receipts", "logs"]);
  rmSync(file("hashes"));
  const rows = await countRows(folder, TABLES.execution, source);
  return { ...oneAfterAnother([blocks, logs]), rows, bytes: await bytesStored(folder) };
}

export async function ethereumEtl(range: Range): Promise<Contender | undefined> {
  // It imports pkg_resources, which later versions of setuptools lack.
  const programs = await installPeer("ethereum-etl", [`ethereum-etl==${ETHEREUM_ETL_VERSION}`, "setuptools<80"]);
  if (!programs) return undefined;
  const run = () => inFolder((folder) => extract(join(programs, "ethereumetl"), range, folder));
  return { name: "ethereum-etl to CSV", range, slow: true, run };
}
