// Whether deriving tables uses a second core.

import { availableParallelism } from "node:os";
import { loadForTransform } from "../contenders/chainkeep.ts";
import { type Result, race } from "../race.ts";
import { atLeast, leanFlags, type Ratio, type Scenario } from "./scenario.ts";

export const transform: Scenario = async (nodes, options) => {
  const [results, ratios]: [Result[], Ratio[]] = [[], []];
  for (const layer of availableParallelism() > 1 ? options.layers : []) {
    const onCores = await loadForTransform(await nodes.range(layer, options.lengths[layer]), leanFlags(layer));
    const { one, two } = await race({ one: onCores(1), two: onCores(2) }, options);
    results.push(one, two);
    ratios.push(atLeast(1.8, one.wallSeconds / two.wallSeconds, `times for ${layer}`));
  }
  return { results, targets: [{ work: "`transform` from raw, 2 cores against 1", aim: "1.8 times", ratios }] };
};
