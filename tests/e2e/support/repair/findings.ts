// Reads the faults that a verb prints, and runs its commands as a user would paste them.

import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { CHAINKEEP, type RunResult, runChainkeep } from "../chainkeep.ts";
import { FAILURE, type Flags, fetchArguments, type Node } from "../commands.ts";
import { runProgram } from "../program.ts";
import { scratchDirectory } from "../scratch.ts";
import { partsOf } from "../stores.ts";

export type Nodes = Node & { rpc?: string };

export interface Report extends RunResult {
  /** Each as its subject and kind, such as `consensus.blocks, slots 8 to 15: gap`, once, in the order printed. */
  findings: string[];
  commands: string[];
}

const binaries = scratchDirectory();
symlinkSync(CHAINKEEP, join(binaries, "chainkeep"));

function environmentOf(nodes?: Nodes): Record<string, string> {
  return { ...(nodes && { BEACON_NODE_URL: nodes.url }), ...(nodes?.rpc && { ETH_RPC_URL: nodes.rpc }) };
}

/** Runs a verb such as `maintain check` on a store, however that ends. */
export async function runOn(store: string, verb: string, flags: Flags = {}, nodes?: Nodes): Promise<Report> {
  const args = [...verb.split(" "), ...fetchArguments([], { loaders: undefined, ...flags, store })];
  const result = await runChainkeep(args, { env: environmentOf(nodes) });
  const findings = result.stdout.match(/^(consensus|execution)[^:\n]*: [a-z_]+(?=: )/gm) ?? [];
  return {
    ...result,
    findings: [...new Set(findings)],
    commands: result.stdout.match(/(?<=^ {4})chainkeep .*/gm) ?? [],
  };
}

export async function succeedOn(store: string, verb: string, flags: Flags = {}, nodes?: Nodes): Promise<Report> {
  const report = await runOn(store, verb, flags, nodes);
  assert.equal(report.code, 0, `${verb}:\n${report.stdout}${report.stderr}`);
  return report;
}

export async function assertFinds(store: string, verb: string, expected: string[], flags: Flags = {}) {
  const report = await runOn(store, verb, flags);
  const output = `${verb}:\n${report.stdout}${report.stderr}`;
  assert.deepEqual(report.findings.toSorted(), expected.toSorted(), output);
  assert.equal(report.code, expected.length > 0 ? FAILURE : 0, output);
  return report;
}

export async function assertSound(store: string): Promise<void> {
  await assertFinds(store, "maintain check", []);
  await assertFinds(store, "verify", []);
}

/** Each must succeed. Without `nodes`, none may need one. */
export async function runPrinted(store: string, { commands }: Report, nodes?: Nodes): Promise<void> {
  assert.notDeepEqual(commands, []);
  const env = { PATH: `${binaries}:${process.env.PATH}`, STORE: partsOf(store).location, ...environmentOf(nodes) };
  for (const command of commands) {
    const { code, stdout, stderr } = await runProgram("sh", ["-c", command], env);
    assert.equal(code, 0, `${command}\n${stdout}${stderr}`);
  }
}
