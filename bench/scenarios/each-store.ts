// What each store costs, beside the build of `--baseline`.

import { sync } from "../contenders/chainkeep.ts";
import { type Result, race, slow } from "../race.ts";
import { atLeast, leanFlags, type Scenario, type Target } from "./scenario.ts";

/** Early builds recover no senders of execution blocks, so only with this flag do any two builds do the same work. */
const SAME_WORK = ["--skip-senders"];

export const eachStore: Scenario = async (nodes, options) => {
  const { baseline } = options;
  const [results, targets]: [Result[], Target[]] = [[], []];
  for (const layer of options.layers) {
    const range = await nodes.range(layer, options.lengths[layer]);
    for (const kind of options.stores) {
      const field = {
        ours: slow(sync(range, leanFlags(layer), kind)),
        alike: baseline && layer === "execution" ? slow(sync(range, SAME_WORK, kind)) : undefined,
        theirs: baseline && slow(sync(range, SAME_WORK, kind, baseline)),
      };
      const { ours, alike, theirs } = await race(field, options);
      results.push(...[ours, alike, theirs].filter((result) => result !== undefined));
      if (kind !== "postgres" || !alike || !theirs) continue;
      const against = (work: string, result: Result): Target => ({
        work,
        aim: `2.5 times the blocks/s of ${baseline?.name}`,
        ratios: [atLeast(2.5, theirs.wallSeconds / result.wallSeconds, "times the baseline's blocks/s")],
      });
      targets.push(
        against("Execution blocks into PostgreSQL, `--skip-senders`", alike),
        against("The same, while only we recover senders", ours),
      );
    }
  }
  return { results, targets };
};
