// Runs the binary under test. Nothing here blocks, because the node that it talks to is served by this same process.

import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { text } from "node:stream/consumers";
import { scratchDirectory } from "./scratch.ts";

export const CHAINKEEP = resolve(process.env.CHAINKEEP ?? resolve(import.meta.dirname, "../../../build/chainkeep"));

/** All that the binary inherits, so that a developer's own settings and proxies cannot reach it. */
const SANITIZER_SETTINGS = ["ASAN_OPTIONS", "UBSAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS", "ASAN_SYMBOLIZER_PATH"];

/** Longer than any test, as a follower lasts for the whole of one. */
export const DEFAULT_TIMEOUT_MS = 600_000;

export interface RunOptions {
  /** By default a new empty directory, so that there is no `.env`. */
  cwd?: string;
  env?: Record<string, string>;
  /** A run that lasts longer ends with SIGKILL. */
  timeoutMs?: number;
  /** As `ulimit -n`, which sets the hard limit too. */
  openFiles?: number;
}

export interface RunResult {
  /** Null if a signal ended the process. */
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

export interface RunningChainkeep {
  child: ChildProcess;
  finished: Promise<RunResult>;
}

export function startChainkeep(args: readonly string[], options: RunOptions = {}): RunningChainkeep {
  const inherited = Object.fromEntries(SANITIZER_SETTINGS.map((name) => [name, process.env[name]]));
  const limiting = options.openFiles ? ["/bin/sh", "-c", `ulimit -n ${options.openFiles} && exec "$0" "$@"`] : [];
  const [program = CHAINKEEP, ...rest] = [...limiting, CHAINKEEP, ...args];
  const child = spawn(program, rest, {
    cwd: options.cwd ?? scratchDirectory(),
    env: { ...inherited, ...options.env },
    stdio: ["ignore", "pipe", "pipe"],
    timeout: options.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
  const finished = Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]).then(
    ([[code, signal], stdout, stderr]) => ({ code, signal, stdout, stderr }),
  );
  return { child, finished };
}

export function runChainkeep(args: readonly string[], options: RunOptions = {}): Promise<RunResult> {
  return startChainkeep(args, options).finished;
}

/** Fails the test, with the binary's own message, unless it exits 0. */
export async function runSuccessfully(args: readonly string[], options: RunOptions = {}): Promise<RunResult> {
  const result = await runChainkeep(args, options);
  const ending = result.signal ?? `exit code ${result.code}`;
  assert.equal(result.code, 0, `chainkeep ${args.join(" ")} ended with ${ending}:\n${result.stderr}`);
  return result;
}
