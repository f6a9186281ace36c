// How the story goes on in a chain that has Gloas.

import { SLOTS_PER_EPOCH } from "@lodestar/params";
import type { Slot } from "@lodestar/types";
import { slotIn } from "../config.ts";
import type { Operations, PayloadPlan, VotePlan } from "../plan.ts";
import { consolidationRequest, depositRequest, withdrawalRequest } from "../requests.ts";
import { BIDDING_BUILDER, builderDeposit, builderExit, EXITING_BUILDER } from "./builders.ts";

type Events = (Operations & PayloadPlan & VotePlan) | "missed";

/** Builders wait for finality and for withdrawability, so this part of the story counts in epochs. */
const at = (epoch: number, offset: number): Slot => slotIn("gloas", epoch * SLOTS_PER_EPOCH + offset);

/** Far enough for the exited builder's last withdrawal to be finalized. */
export const GLOAS_HEAD_SLOT: Slot = at(9, 3);

// biome-ignore format: one line an event reads as a timetable
export const GLOAS_EVENTS: ReadonlyMap<Slot, Events> = new Map<Slot, Events>([
  [at(0, 1), { requests: { builderDeposits: [builderDeposit(BIDDING_BUILDER, 1000), builderDeposit(EXITING_BUILDER, 5)] } }],
  [at(0, 3), { mistakenVote: "head" }],
  [at(0, 6), { repeatsVotes: true }],
  [at(1, 1), {
    requests: {
      // These two become equal entries of the queue.
      deposits: [depositRequest(3, 5, 2), depositRequest(4, 5, 2)],
      withdrawals: [withdrawalRequest(50, 2_000_000n)],
      consolidations: [consolidationRequest(58, 58)],
    },
  }],
  [at(1, 2), "missed"],
  // The last slot of a chunk of eight. Its request never takes effect.
  [at(1, 7), { withholdsPayload: true, requests: { consolidations: [consolidationRequest(64, 64)] } }],
  [at(2, 3), { withholdsPayload: true }],
  [at(2, 4), { withholdsPayload: true }],
  [at(3, 5), { requests: { consolidations: [consolidationRequest(66, 66)] } }],
  [at(3, 6), { skipsParentPayload: true }],
  [at(4, 1), { requests: { builderExits: [builderExit(EXITING_BUILDER)] } }],
  [at(4, 4), { exits: [16], blsChanges: [47], proposerSlashings: [24], attesterSlashings: [[[70, 71], [71, 72]]] }],
  [at(5, 1), { withholdsPayload: true }],
  [at(5, 2), "missed"],
  [at(6, 4), { mistakenVote: "target" }],
]);
