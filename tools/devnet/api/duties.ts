import { ApiError } from "@lodestar/api/server";
import { computeEndSlotAtEpoch, computeEpochAtSlot, computeStartSlotAtEpoch } from "@lodestar/state-transition";
import { toRootHex } from "@lodestar/utils";
import type { Handlers, Lookup } from "./lookup.ts";

export function dutyHandlers(lookup: Lookup): Handlers<"validator"> {
  const { chain } = lookup;
  return {
    async getProposerDuties({ epoch }) {
      if (epoch > computeEpochAtSlot(chain.head.slot) + 1) throw new ApiError(400, `Epoch ${epoch} is too far ahead`);
      // Any state of an epoch knows its proposers.
      lookup.requireState(Math.min(computeEndSlotAtEpoch(epoch), chain.head.slot));
      const firstSlot = computeStartSlotAtEpoch(epoch);
      const { epochCtx, validators } = chain.stateAt(firstSlot);
      const data = epochCtx.getBeaconProposers().map((validatorIndex, offset) => ({
        slot: firstSlot + offset,
        validatorIndex,
        pubkey: validators.getReadonly(validatorIndex).pubkey,
      }));
      const dependentRoot = toRootHex(chain.atOrBefore(firstSlot - 1).root);
      return { data, meta: { executionOptimistic: false, dependentRoot } };
    },
  };
}
