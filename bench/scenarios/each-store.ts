// What each store costs. There is no target.

import { sync } from "../contenders/chainkeep.ts";
import { type Contender, race } from "../race.ts";
import { leanFlags, type Scenario } from "./scenario.ts";

export const eachStore: Scenario = async (nodes, options) => {
  const field: Record<string, Contender> = {};
  for (const layer of options.layers) {
    const range = await nodes.range(layer, options.lengths[layer]);
    for (const kind of options.stores)
      field[`${layer} ${kind}`] = { ...sync(range, leanFlags(layer), kind), slow: true };
  }
  return { results: Object.values(await race(field, options)), targets: [] };
};
