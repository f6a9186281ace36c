// The runs of chainkeep that every comparison makes.

import { type RunResult, runChainkeep } from "../../tests/e2e/support/chainkeep.ts";
import { query, tableSource } from "../../tests/e2e/support/duckdb.ts";
import type { Report } from "./report.ts";

export function requireSuccess(command: string, { code, signal, stdout, stderr }: RunResult): void {
  if (code !== 0) throw new Error(`\`${command}\` ended with ${signal ?? `exit code ${code}`}:\n${stdout}${stderr}`);
}

/** The node's URL goes in `env`, where other users of the machine cannot read its key. */
export async function sync(store: string, flags: readonly string[], env: Record<string, string>): Promise<void> {
  requireSuccess("chainkeep sync", await runChainkeep(["sync", "--store", store, ...flags], { env }));
}

export async function verify(report: Report, store: string): Promise<void> {
  requireSuccess("chainkeep verify", await runChainkeep(["verify", "--store", store]));
  report.say("  verify: no faults");
}

/** A block whose RLP a node refuses, or gets wrong, is fetched as JSON with no error. */
export async function countRlpBlocks(store: string): Promise<number> {
  const raw = tableSource(store, "raw_blocks", "execution");
  return Number((await query(`SELECT count(*) AS blocks FROM ${raw} WHERE payload LIKE '0x%'`))[0]?.blocks);
}
