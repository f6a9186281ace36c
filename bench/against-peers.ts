// `./dev bench`: chainkeep and its peers against the targets. `--help` tells the options.

import { runSuccessfully } from "../tests/e2e/support/chainkeep.ts";
import { describeMachine } from "./machine.ts";
import { Nodes } from "./nodes/nodes.ts";
import { installReplay } from "./nodes/replay.ts";
import { type Options, readOptions } from "./options.ts";
import { rowMismatches } from "./race.ts";
import { eventsTable, figuresTable, floorsTable, gethTable, list, targetsTable, tracesTable } from "./report.ts";
import { beacon } from "./scenarios/beacon.ts";
import { distantNode } from "./scenarios/distant-node.ts";
import { eachStore } from "./scenarios/each-store.ts";
import { events } from "./scenarios/events.ts";
import { execution } from "./scenarios/execution.ts";
import { geth } from "./scenarios/geth.ts";
import { importing } from "./scenarios/import.ts";
import { longRange } from "./scenarios/long-range.ts";
import type { Outcome, Scenario } from "./scenarios/scenario.ts";
import { traces } from "./scenarios/traces.ts";
import { transform } from "./scenarios/transform.ts";

const SCENARIOS: Record<Options["only"][number], Scenario> = {
  geth,
  import: importing,
  execution,
  events,
  traces,
  beacon,
  transform,
  latency: distantNode,
  stores: eachStore,
  range: longRange,
};

const options = readOptions();
const version = (await runSuccessfully(["--version"])).stdout.trim();
const nodes = new Nodes(options.replay && (await installReplay(options.replay)));
const outcomes: Outcome[] = [];
const faults: string[] = [];
for (const name of options.only) {
  // One failure must not cost the figures of the other scenarios.
  try {
    outcomes.push(await SCENARIOS[name](nodes, options));
  } catch (error) {
    console.error(error);
    faults.push(`The scenario \`${name}\` failed.`);
  }
}
await nodes.close();

const results = outcomes.flatMap((outcome) => outcome.results);
const gethResults = outcomes.flatMap((outcome) => outcome.geth ?? []);
const importResults = outcomes.flatMap((outcome) => outcome.imports ?? []);
const eventResults = outcomes.flatMap((outcome) => outcome.events ?? []);
const traceResults = outcomes.flatMap((outcome) => outcome.traces ?? []);
const targets = outcomes.flatMap((outcome) => outcome.targets);
const floors = outcomes.flatMap((outcome) => outcome.floors ?? []);
const mismatches = [gethResults, importResults, [...results, ...eventResults]].flatMap(rowMismatches);
faults.push(...mismatches.map((mismatch) => `Row counts differ in ${mismatch}.`));

const sections = [
  "## Figures",
  ...(gethResults.length ? [gethTable(gethResults)] : []),
  ...(importResults.length ? [figuresTable(importResults)] : []),
  ...(results.length ? [figuresTable(results)] : []),
  ...(eventResults.length ? [eventsTable(eventResults)] : []),
  ...(traceResults.length ? [tracesTable(traceResults)] : []),
  faults.length ? list(faults) : "Row counts are equal in all runs over the same range.",
  ...(targets.length ? ["## Targets", targetsTable(targets)] : []),
  ...(floors.length ? ["## The floor", floorsTable(floors)] : []),
  "## Setting",
  list([
    `${describeMachine()}, which also ran the node and the database.`,
    `The node of whole blocks serves ${nodes.description}.`,
    "Figures are medians. CPU includes child processes but no server; memory is that of the largest process.",
    `${version}.`,
    ...outcomes.flatMap((outcome) => outcome.notes ?? []),
  ]),
];
console.log(sections.join("\n\n"));
process.exitCode = faults.length ? 1 : 0;
