// `./dev bench books`: what it costs to derive a staker's books, and to report on them.

import { cpSync, rmSync } from "node:fs";
import { loadavg } from "node:os";
import { CHAINKEEP, runSuccessfully } from "../../tests/e2e/support/chainkeep.ts";
import { scratchDirectory } from "../../tests/e2e/support/scratch.ts";
import { describeMachine } from "../machine.ts";
import { median } from "../median.ts";
import { list, table } from "../report.ts";
import { timeProcess, type Usage } from "../usage.ts";
import { checkBooks, checkReport } from "./checks.ts";
import { EPOCHS_PER_DAY, readOptions } from "./options.ts";
import { type FilledStore, fillStore } from "./store.ts";

const WATCHED = 10_000;
/** The report reads no votes, so a few are enough. */
const MONTH = { days: 30, epochs: 5, watched: WATCHED };
/** As in state_rows.py. */
const LABELS = 20;

const { parts, epochs, runs } = readOptions();
const rows: string[][] = [];

async function measure(work: string, repeats: number, run: () => Promise<Usage>): Promise<void> {
  const usages: Usage[] = [];
  while (usages.length < repeats) usages.push(await run());
  const middle = (figure: keyof Usage, digits: number) => median(usages.map((usage) => usage[figure])).toFixed(digits);
  rows.push([work, String(repeats), middle("wallSeconds", 2), middle("cpuSeconds", 2), middle("peakMiB", 0)]);
  console.error(`bench: ${work} is done, at a load average of ${loadavg()[0]?.toFixed(1)}`);
}

async function derive(filled: FilledStore): Promise<Usage> {
  const command = [CHAINKEEP, "transform", "batch", "--loaders=validator_days", `--store=${filled.store}`];
  const usage = await timeProcess(command);
  await checkBooks(filled);
  return usage;
}

if (parts.includes("report")) {
  const filled = await fillStore(MONTH);
  await derive(filled);
  for (const [by, rowCount] of Object.entries({ label: LABELS, validator: WATCHED, day: MONTH.days })) {
    const args = ["report", "income", `--by=${by}`];
    await checkReport(filled, args, rowCount);
    const command = [CHAINKEEP, ...args, `--store=${filled.store}`];
    await measure(`The report of 10,000 validators and 30 days, by ${by}`, runs, () => timeProcess(command));
  }
  rmSync(filled.store, { recursive: true });
}

if (parts.includes("day")) {
  const filled = await fillStore({ days: 1, epochs: EPOCHS_PER_DAY, watched: WATCHED });
  await measure("Deriving a day of 10,000 validators", runs, () => {
    const store = scratchDirectory();
    cpSync(filled.store, store, { recursive: true });
    return derive({ ...filled, store });
  });
}

if (parts.includes("mainnet")) {
  const filled = await fillStore({ days: 1, epochs });
  await measure(`Deriving a day of 2,200,000 validators, with ${epochs} epochs of votes`, 1, () => derive(filled));
}

const version = (await runSuccessfully(["--version"])).stdout.trim();
const figures = table(["Work", "Runs", "Wall s", "CPU s", "Peak MiB"], 1, rows);
console.log([figures, "## Setting", list([`${describeMachine()}.`, `${version}.`])].join("\n\n"));
