// A server as a child process that can be crashed, and that never outlives this process.

import { type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import type { RunningServer } from "./database.ts";

interface ServerCommand extends Pick<SpawnOptions, "cwd" | "env" | "uid" | "gid"> {
  command: string[];
  /** Part of the line on standard error that says that the server listens. */
  readyLine: string;
  /** Ends the server at once, with all that it started. */
  stopSignal: NodeJS.Signals;
}

/** A process can end between our seeing it and our touching it. */
function unlessGone<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ESRCH") return undefined;
    throw error;
  }
}

function childrenOf(parent: number): number[] {
  return readdirSync("/proc")
    .map(Number)
    .filter(Number.isInteger)
    .filter((pid) => unlessGone(() => readFileSync(`/proc/${pid}/status`, "utf8"))?.includes(`\nPPid:\t${parent}\n`));
}

/** Each child of PostgreSQL leads a process group of its own, so no single signal reaches them all. */
function killWithChildren(parent: number): void {
  process.kill(parent, "SIGSTOP");
  for (const pid of [...childrenOf(parent), parent]) unlessGone(() => process.kill(pid, "SIGKILL"));
}

export async function spawnServer({
  command,
  readyLine,
  stopSignal,
  ...options
}: ServerCommand): Promise<RunningServer> {
  // The kernel sends the parent-death signal even when we are killed, which an exit handler cannot do.
  const child = spawn("setpriv", ["--pdeathsig", stopSignal, ...command], {
    ...options,
    stdio: ["ignore", "ignore", "pipe"],
  });
  // The server's children share the pipe, so it closes only when the last of them is gone.
  const closed = once(child, "close");

  await new Promise<void>((resolve, reject) => {
    let startupLog: string[] | undefined = [];
    // The listener stays, since a server would block on a full pipe.
    createInterface(child.stderr).on("line", (line) => {
      startupLog?.push(line);
      if (!line.includes(readyLine)) return;
      startupLog = undefined;
      resolve();
    });
    closed.then(() => reject(new Error(`${command[0]} ended before it listened:\n${startupLog?.join("\n")}`)), reject);
  });
  return {
    async kill() {
      if (child.pid && child.exitCode === null && child.signalCode === null) killWithChildren(child.pid);
      await closed;
    },
    async stop() {
      child.kill(stopSignal);
      await closed;
    },
  };
}
