import { type CachedBeaconStateAllForks, computeTimeAtSlot, getRandaoMix } from "@lodestar/state-transition";
import { ssz } from "@lodestar/types";
import type { PayloadAttributes } from "./execution.ts";
import type { BlockPlan } from "./plan.ts";

/** What follows from the payload before, which a state holds differently from Gloas on. */
export type Succession = Pick<PayloadAttributes, "parentHash" | "blockNumber" | "withdrawals">;

/** Takes the state advanced to the block's slot. */
export function payloadAttributes(
  state: CachedBeaconStateAllForks,
  plan: BlockPlan,
  succession: Succession,
): PayloadAttributes {
  const { config, slot } = state;
  return {
    ...succession,
    fork: config.getForkSeq(slot),
    slot,
    timestamp: computeTimeAtSlot(config, slot, state.genesisTime),
    prevRandao: getRandaoMix(state, state.epochCtx.epoch),
    parentBeaconBlockRoot: state.latestBlockHeader.hashTreeRoot(),
    requests: { ...ssz.gloas.ExecutionRequests.defaultValue(), ...plan.requests },
    branch: plan.branch ?? 0,
  };
}
