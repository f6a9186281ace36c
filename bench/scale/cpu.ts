// The CPU time of running processes. /proc counts in steps of 10 ms, which is more than most of the work here takes.

import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const MS_PER_TICK = 10;

/** Node cannot read another process's CPU clock. Its id is what `clock_getcpuclockid` gives on Linux. */
const CLOCK_READER = `
import sys, time
def ms(pid):
    try: return time.clock_gettime(~int(pid) << 3 | 2) * 1000
    except OSError: return 0
for line in sys.stdin: print(sum(map(ms, line.split())), flush=True)`;

const reader = spawn("python3", ["-I", "-c", CLOCK_READER], { stdio: ["pipe", "pipe", "inherit"] });
const answers = createInterface(reader.stdout)[Symbol.asyncIterator]();

/** Of all their threads, those that have ended too. A process that is gone counts as 0. */
export async function cpuMsOf(...pids: number[]): Promise<number> {
  reader.stdin.write(`${pids.join(" ")}\n`);
  return Number((await answers.next()).value);
}

export function childrenOf(pid: number): number[] {
  return readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean).map(Number);
}

/** With its children, as PostgreSQL has one for each connection. Those that have ended are counted in steps of 10 ms. */
export async function familyCpuMsOf(pid: number): Promise<number> {
  for (;;) {
    const children = childrenOf(pid);
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ") ?? [];
    const ended = (Number(fields[13]) + Number(fields[14])) * MS_PER_TICK;
    const running = await cpuMsOf(pid, ...children);
    if (children.join() === childrenOf(pid).join()) return ended + running;
  }
}

export function closeCpuClock(): void {
  reader.stdin.end();
}
