// Commands that end by themselves.

import { CHAINKEEP } from "../../tests/e2e/support/chainkeep.ts";
import { runProgram } from "../../tests/e2e/support/program.ts";
import { storeArguments } from "../../tests/e2e/support/stores.ts";
import { type Cost, costOf } from "./figure.ts";
import type { Subject } from "./subject.ts";

/** The shell tells a child's CPU time in milliseconds, and GNU time only in steps of ten. */
const TIMED = 'TIMEFORMAT="%3U %3S"; time "$@"';

/** Runs chainkeep on the store, and gives its CPU time. It must exit 0. */
export async function run({ store }: Subject, args: readonly string[]): Promise<number> {
  const command = ["setpriv", "--pdeathsig", "KILL", CHAINKEEP, ...args, ...storeArguments(store)];
  const { code, stdout, stderr } = await runProgram("bash", ["--norc", "-c", TIMED, "bash", ...command]);
  const [, user, system] = /(\d+\.\d+) (\d+\.\d+)\n$/.exec(stderr) ?? [];
  if (code !== 0 || !user) throw new Error(`chainkeep ${args.join(" ")} failed:\n${stdout}${stderr}`);
  return 1000 * (Number(user) + Number(system));
}

export function costOfRun(subject: Subject, args: readonly string[]): Promise<Cost> {
  return costOf(subject, () => run(subject, args));
}

export const slots = (start: number, end: number): string[] => [`--start-slot=${start}`, `--end-slot=${end}`];

export const blocks = (start: number, end: number): string[] => [`--start-block=${start}`, `--end-block=${end}`];
