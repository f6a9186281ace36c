// Whether anything grows faster than the range.

import { sync } from "../contenders/chainkeep.ts";
import { race } from "../race.ts";
import { atMost, type Scenario } from "./scenario.ts";

const FACTOR = 10;
const TOLERANCE = 1.1;
/** Memory goes with the workers, and the short range has chunks for only two. */
const FLAGS = ["--workers", "2"];

export const longRange: Scenario = async (nodes, options) => {
  const range = await nodes.range("execution", FACTOR * options.rangeBlocks);
  const { short, long } = await race(
    { short: sync({ ...range, length: options.rangeBlocks }, FLAGS), long: sync(range, FLAGS) },
    options,
  );
  const target = {
    work: `Ten times the range (${short.range.length} and ${long.range.length} execution blocks)`,
    aim: "time in proportion and the same memory, each within 10%",
    ratios: [
      atMost(FACTOR * TOLERANCE, long.wallSeconds / short.wallSeconds, "times the time"),
      atMost(TOLERANCE, long.peakMiB / short.peakMiB, "times the memory"),
    ],
  };
  return { results: [short, long], targets: [target] };
};
