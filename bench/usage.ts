// What a whole process costs, by GNU time.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory } from "../tests/e2e/support/scratch.ts";

const OUTPUT_SHOWN = 4000;

export interface Usage {
  /** With the children that it waited for. */
  cpuSeconds: number;
  wallSeconds: number;
  /** Of the largest single process. */
  peakMiB: number;
}

/** Runs it in an empty folder, and without the developer's settings, so that no proxy or `.env` reaches it. */
export async function timeProcess(command: readonly string[], variables: Record<string, string> = {}): Promise<Usage> {
  const reports = scratchDirectory();
  const [report, log] = [join(reports, "usage"), join(reports, "log")];
  const output = openSync(log, "w");
  const started = performance.now();
  const child = spawn("time", ["--format=%U %S %M", `--output=${report}`, ...command], {
    cwd: scratchDirectory(),
    env: { PATH: process.env.PATH, HOME: process.env.HOME, LANG: "C.UTF-8", ...variables },
    stdio: ["ignore", output, output],
  });
  closeSync(output);
  const [code] = await once(child, "exit").catch((cause: unknown) => {
    throw new Error("the benchmark needs GNU time", { cause });
  });
  const wallSeconds = (performance.now() - started) / 1000;
  if (code !== 0) throw new Error(`${command.join(" ")} failed:\n${readFileSync(log, "utf8").slice(-OUTPUT_SHOWN)}`);
  const [user = 0, system = 0, peakKiB = 0] = readFileSync(report, "utf8").split(" ").map(Number);
  return { cpuSeconds: user + system, wallSeconds, peakMiB: peakKiB / 1024 };
}

export function oneAfterAnother(steps: readonly Usage[]): Usage {
  return {
    cpuSeconds: steps.reduce((sum, step) => sum + step.cpuSeconds, 0),
    wallSeconds: steps.reduce((sum, step) => sum + step.wallSeconds, 0),
    peakMiB: Math.max(...steps.map((step) => step.peakMiB)),
  };
}
