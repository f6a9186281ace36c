// ./dev soak: plays many seeds of the fault simulation, and counts what they did.

import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { hasContracts, storeKindOf } from "./plan.ts";
import { isPruned } from "./pruning.ts";
import { simulate } from "./simulation.ts";

const USAGE = `usage: ./dev soak [OPTIONS]

  --seeds N     how many to play (default 2000)
  --first N     the first of them (default 1)
  --store KIND  only those of parquet, postgres or clickhouse
  --contracts   only those that index contracts
  --pruned      only those that end with a prune
  --seed N      play this one, and print each of its runs
  --jobs N      seeds at once (default 3 a core)`;

const SEEDS_A_LINE = 100;

const text = { type: "string" } as const;
const flag = { type: "boolean" } as const;
const { values } = parseArgs({
  options: {
    seeds: text,
    first: text,
    store: text,
    seed: text,
    jobs: text,
    contracts: flag,
    pruned: flag,
    help: { ...flag, short: "h" },
  },
});
const first = Number(values.seed ?? values.first ?? 1);
const count = values.seed ? 1 : Number(values.seeds ?? 2000);
const jobs = Number(values.jobs ?? 3 * availableParallelism());
const seeds = Array.from({ length: count }, (_, offset) => first + offset).filter(
  (seed) =>
    (values.store ?? storeKindOf(seed)) === storeKindOf(seed) &&
    (!values.contracts || hasContracts(seed)) &&
    (!values.pruned || isPruned(seed)),
);
if (values.help || seeds.length === 0 || ![first, jobs].every((number) => Number.isInteger(number) && number > 0)) {
  console.error(USAGE);
  process.exit(values.help ? 0 : 2);
}

const failed: number[] = [];
let played = 0;
const tally = await simulate(seeds, jobs, ({ seed, log, failure }) => {
  if (failure || values.seed) console.log(`${log}\n${failure ?? `seed ${seed} has passed`}\n`);
  if (failure) failed.push(seed);
  if (++played % SEEDS_A_LINE === 0) console.error(`${played} of ${seeds.length} seeds, ${failed.length} failed`);
});
console.log(`${tally}\nfailed seeds: ${failed.sort((a, b) => a - b).join(" ") || "none"}`);
process.exitCode = failed.length > 0 ? 1 : 0;
