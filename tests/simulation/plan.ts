// What a seed stands for: a store, a range and the commands that fill it.

import type { Flags, Range } from "../e2e/support/commands.ts";
import type { Schema, StoreKind } from "../e2e/support/stores.ts";
import { Dice } from "./dice.ts";
import { type EventsPlan, withContracts } from "./events-plan.ts";
import { makesUpAnswers, type Role, rolesOf } from "./roles.ts";
import { type Dataset, END, FIRST, FORK, type Loader, type Moment, ORPHANED_HEAD, type World } from "./world.ts";

export interface Command {
  verb: string[];
  flags: Flags;
  asksNode: boolean;
  /** What a run that succeeds has done to the whole range. */
  achieves: "load" | "transform";
}

export interface Plan {
  story: string;
  range: Range;
  chunkSize: number;
  /** Without that of the contracts. */
  loaders: Loader[];
  events?: EventsPlan;
  endpoints: Role[];
  /** A clean run that comes first, and the moment at which it does. */
  prelude?: { command: Command; moment: Moment };
  /** Each is run with faults, and then without. */
  commands: Command[];
  firstMoment: Moment;
}

const STORIES = ["sync", "sync", "follow", "follow", "load, transform", "reprocess", "repair"] as const;

/** The databases cost far more a seed. */
export function storeKindOf(seed: number): StoreKind {
  if (seed % 50 === 0) return "clickhouse";
  return seed % 10 === 5 ? "postgres" : "parquet";
}

/** In ClickHouse each table is costly, and the consensus layer has most of them. */
export function schemaOf(seed: number): Schema {
  return new Dice(seed).chance("layer", storeKindOf(seed) === "clickhouse" ? 20 : 50) ? "consensus" : "execution";
}

/** How many run each command at once. */
export function processesOf(seed: number): number {
  return new Dice(seed).chance("two processes", 12) ? 2 : 1;
}

export function asksForRlp(seed: number): boolean {
  return schemaOf(seed) === "execution" && [2, 5].includes(seed % 7);
}

export function hasContracts(seed: number): boolean {
  return schemaOf(seed) === "execution" && new Dice(seed).chance("contracts", 50);
}

export function planOf(seed: number, world: World): Plan {
  const plan = planWithoutContracts(seed, world);
  return hasContracts(seed) ? withContracts(plan, new Dice(seed).for("contracts")) : plan;
}

function planWithoutContracts(seed: number, { layer, datasets }: World): Plan {
  const dice = new Dice(seed).for("plan");
  const story = dice.pick("story", STORIES);
  // A follower with a long range also merges files on its way, and not only at its end.
  const isLong = story === "follow" && dice.chance("long", 25);
  const start = isLong ? FIRST : dice.between("start", FORK - 7, FORK);
  const end = dice.between("end", ORPHANED_HEAD + 1, END);
  const chunkSize = dice.pick(
    "chunk size",
    isLong ? [8, 16] : storeKindOf(seed) === "clickhouse" ? [4, 8] : [2, 3, 4, 8],
  );
  const endpoints = rolesOf(dice.for("endpoints"), processesOf(seed));
  // A wrong answer tells most where no stored block can refute it.
  const share = ({ percent, reach }: Dataset): number => (reach && endpoints.some(makesUpAnswers) ? 75 : percent);
  const loaders: Loader[] = [
    { name: "blocks", tables: layer.derivedTables, unit: 1 },
    ...datasets.filter((dataset) => dice.chance(dataset.name, share(dataset))),
  ];

  const upTo = (last: number): Flags => ({ [`start-${layer.unit}`]: start, [`end-${layer.unit}`]: last });
  const shared: Flags = { loaders: loaders.map(({ name }) => name).join(), workers: dice.between("workers", 1, 3) };
  const wire = layer.schema === "consensus" ? dice.pick("wire", ["json", "ssz"]) : asksForRlp(seed) ? "rlp" : "json";
  const noRaw = ["sync", "follow"].includes(story) && dice.chance("no raw", 15) ? true : undefined;
  const fetching: Flags = { ...shared, ...upTo(end), wire, "chunk-size": chunkSize, "no-raw": noRaw };
  const command = (verb: string, flags: Flags): Command => ({
    verb: verb.split(" "),
    flags,
    asksNode: !verb.startsWith("transform"),
    achieves: verb.startsWith("load") ? "load" : "transform",
  });

  const filled = { command: command("sync", fetching), moment: "final" } as const;
  const basics = { story, range: [start, end] as Range, chunkSize, loaders, endpoints };
  if (story === "reprocess" || story === "repair") {
    const verb = story === "repair" ? "maintain fix --force" : "transform reprocess";
    return { ...basics, prelude: filled, commands: [command(verb, { ...shared, ...upTo(end) })], firstMoment: "final" };
  }

  const commands = {
    sync: [command("sync", fetching)],
    follow: [command("sync --follow", { ...fetching, "poll-ms": 10, "merge-at": isLong ? 2 : undefined })],
    "load, transform": [command("load backfill", fetching), command("transform batch", shared)],
  }[story];
  if (dice.chance("has orphans", 40)) {
    // What depends on later slots cannot be had yet.
    const ready = loaders.filter(({ reach }) => !reach).map(({ name }) => name);
    const orphans = command("sync", { ...fetching, ...upTo(ORPHANED_HEAD + 1), loaders: ready.join() });
    const prelude = { command: orphans, moment: "orphaned" } as const;
    return { ...basics, prelude, commands, firstMoment: dice.pick("moment", ["reorged", "final"]) };
  }
  return {
    ...basics,
    commands,
    firstMoment: dice.pick("moment", ["early", "orphaned", "orphaned", "reorged", "final"]),
  };
}
