import { execFile } from "node:child_process";
import { DEFAULT_TIMEOUT_MS, type RunResult } from "./chainkeep.ts";
import { scratchDirectory } from "./scratch.ts";

/** Runs a program from PATH, by default in an empty directory, with none of the developer's other settings. */
export function runProgram(
  name: string,
  args: readonly string[],
  env: Record<string, string> = {},
  cwd = scratchDirectory(),
): Promise<RunResult> {
  const options = { cwd, env: { PATH: process.env.PATH, ...env }, timeout: DEFAULT_TIMEOUT_MS };
  return new Promise((resolve) => {
    const child = execFile(name, args, options, (error, stdout, stderr) =>
      resolve({ code: child.exitCode, signal: child.signalCode, stdout, stderr: stderr || (error?.message ?? "") }),
    );
  });
}
