// Whether enough requests are under way to hide a node's distance.

import { sync } from "../contenders/chainkeep.ts";
import { type Result, race } from "../race.ts";
import { atLeast, leanFlags, type Ratio, type Scenario } from "./scenario.ts";

const LATENCY_MS = 100;
/** A run starts with eight requests in a row, which in a range of two seconds would hide the rate. */
const LONGER = 5;

export const distantNode: Scenario = async (nodes, options) => {
  const [results, ratios]: [Result[], Ratio[]] = [[], []];
  for (const layer of options.layers) {
    const away = async (latencyMs: number) => {
      const contender = sync(await nodes.range(layer, LONGER * options.lengths[layer], latencyMs), leanFlags(layer));
      return { ...contender, name: `${contender.name}, node ${latencyMs} ms away` };
    };
    const { near, far } = await race({ near: await away(0), far: await away(LATENCY_MS) }, options);
    results.push(near, far);
    ratios.push(atLeast(0.8, near.wallSeconds / far.wallSeconds, `of the rate for ${layer}`));
  }
  const aim = "at least 80% of the rate at no latency";
  return { results, targets: [{ work: `A node ${LATENCY_MS} ms away`, aim, ratios }] };
};
