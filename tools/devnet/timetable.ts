// A story of a test's own, for a chain whose forks are not at the default epochs.

import { ForkSeq } from "@lodestar/params";
import type { Slot } from "@lodestar/types";
import { CONTRACT } from "./deposits.ts";
import { graffitiAt } from "./graffiti.ts";
import type { BlockPlan } from "./plan.ts";
import type { scriptedPlan } from "./scenario.ts";

export type Events = Partial<BlockPlan> | "missed";

/** The merge is at Bellatrix's first block. */
export function timetable(eventsAt: (slot: Slot) => Events | undefined): typeof scriptedPlan {
  return (config, slot, branch, executionLayer) => {
    const events = eventsAt(slot);
    if (events === "missed") return undefined;
    return {
      slot,
      branch,
      graffiti: graffitiAt(slot, branch),
      deposits: CONTRACT.deposits,
      executionLayer: config.getForkSeq(slot) >= ForkSeq.bellatrix ? executionLayer : undefined,
      ...events,
    };
  };
}
