// `./dev bench scale`: whether the same work costs more on a large store than on a small one.

import { runSuccessfully } from "../../tests/e2e/support/chainkeep.ts";
import { describeMachine } from "../machine.ts";
import { list } from "../report.ts";
import { STORE_NAMES } from "../stores.ts";
import { MARGIN } from "./chain.ts";
import { twoProcesses } from "./costs/backfill.ts";
import { reprocess, status, upgrade } from "./costs/commands.ts";
import { finalityStep, latestBlock } from "./costs/following.ts";
import { headWait } from "./costs/head-wait.ts";
import { idleTransformer } from "./costs/idle.ts";
import { restart, startAfterKill } from "./costs/starts.ts";
import { closeCpuClock } from "./cpu.ts";
import type { Figure } from "./figure.ts";
import { layoutOf } from "./layout.ts";
import { readOptions } from "./options.ts";
import { fill } from "./padding/fill.ts";
import { costsTable, SETTING } from "./report.ts";
import { Stretch } from "./stretch.ts";
import { openSubject, type Subject } from "./subject.ts";

/** Each leaves the store as the next needs it. */
const MEASUREMENTS: Record<string, (subject: Subject, runs: number) => Promise<Figure[]>> = {
  padding: (subject) => fill(subject).then(() => []),
  upgrade,
  status,
  reprocess,
  restart,
  "blocks/latest": latestBlock,
  "finality step": finalityStep,
  "head wait": headWait,
  "start after a kill": startAfterKill,
  backfill: twoProcesses,
};

// Each store and each running command has a listener that clears it away.
process.setMaxListeners(0);

const { sizes, stores, runs, idleSeconds } = readOptions();
const version = (await runSuccessfully(["--version"])).stdout.trim();
const figures = new Map<Subject, Figure[]>();
const faults: string[] = [];

/** False if it failed, which must not cost the figures of the other stores. */
async function measure(subject: Subject, name: string, work: () => Promise<Figure[]>): Promise<boolean> {
  const title = `${STORE_NAMES[subject.kind]}, ${subject.layout.chunks} chunks: ${name}`;
  const started = performance.now();
  try {
    figures.set(subject, [...(figures.get(subject) ?? []), ...(await work())]);
    console.error(`bench: ${title} took ${((performance.now() - started) / 1000).toFixed(1)} s`);
    return true;
  } catch (error) {
    console.error(`bench: ${title} failed`, error);
    faults.push(`${title} failed.`);
    return false;
  }
}

const layouts = sizes.map((chunks) => layoutOf(chunks, sizes[1]));
const newest = new Stretch(layoutOf(sizes[1], sizes[1]).paddingEnd - MARGIN);
const subjects: Subject[] = [];
const sound: Subject[] = [];
try {
  for (const kind of stores) {
    for (const layout of layouts) {
      const subject = await openSubject(kind, layout, newest);
      subjects.push(subject);
      let isSound = true;
      for (const [name, work] of Object.entries(MEASUREMENTS)) {
        isSound &&= await measure(subject, name, () => work(subject, runs[kind]));
      }
      if (isSound) sound.push(subject);
    }
  }
  await Promise.all(sound.map((subject) => measure(subject, "idle", () => idleTransformer(subject, idleSeconds))));
} finally {
  await Promise.all(subjects.map((subject) => subject.close()));
  closeCpuClock();
}

const tables = stores.flatMap((kind) => {
  const ofKind = subjects.filter((subject) => subject.kind === kind).map((subject) => figures.get(subject) ?? []);
  return [`## ${STORE_NAMES[kind]}`, costsTable(kind, sizes, ofKind)];
});
const sections = [
  ...tables,
  ...(faults.length > 0 ? ["## Failures", list(faults)] : []),
  "## Setting",
  list([`${describeMachine()}, which also ran the nodes and the databases.`, `${version}.`, ...SETTING]),
];
console.log(sections.join("\n\n"));
process.exitCode = faults.length > 0 ? 1 : 0;
