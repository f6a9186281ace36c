// The replay of real mainnet bodies, which is not part of this repository, as a child process.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { runClient } from "../../tests/e2e/support/engine.ts";
import { scratchDirectory } from "../../tests/e2e/support/scratch.ts";
import { type Layer, type Node, unitsOf } from "./node.ts";

/** Gives a folder from which it runs: its own if it has its packages, or else a copy that gets them. */
export async function installReplay(folder: string): Promise<string> {
  if (existsSync(join(folder, "node_modules"))) return folder;
  const scratch = scratchDirectory();
  const copy = join(scratch, "replay");
  await runClient("cp", ["-rL", "--no-preserve=mode", folder, copy]);
  await runClient("cp", ["-rL", "--no-preserve=mode", join(folder, "..", "chain-data"), scratch]);
  await runClient("npm", ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", copy]);
  return copy;
}

export async function startReplay(folder: string, layer: Layer, length: number, latencyMs: number): Promise<Node> {
  const flags = [`--stretch-${unitsOf(layer)}=${length}`, `--latency-ms=${latencyMs}`];
  const child = spawn("setpriv", ["--pdeathsig", "SIGKILL", process.execPath, join(folder, "replay.mjs"), ...flags], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  for await (const line of createInterface(child.stdout)) {
    const { url, start_slot, start_block } = JSON.parse(line);
    const close = async (): Promise<void> => {
      child.kill("SIGKILL");
      await closed;
    };
    return { url, start: start_slot ?? start_block, close };
  }
  throw new Error("the replay ended before it listened");
}
