import { computeStartSlotAtEpoch } from "@lodestar/state-transition";
import type { ChainBlock } from "../chain.ts";
import { attestationRewards, blockRewards, lastInclusionSlot, syncCommitteeRewards } from "../rewards.ts";
import { type ValidatorId, validatorFilter } from "../validators.ts";
import type { Handlers, Id, Lookup } from "./lookup.ts";

/** Lodestar's computation throws in phase0, which its server reports as its own fault. */
const PHASE0_STATUS = 500;

export function rewardHandlers(lookup: Lookup): Handlers<"beacon"> {
  const { chain } = lookup;
  const rewardedBlock = (id: Id): ChainBlock => {
    const block = lookup.block(id);
    lookup.requireState(Math.min(block.slot, chain.head.slot));
    lookup.requireFork("altair", block.slot, PHASE0_STATUS);
    return block;
  };
  const chosen = <Reward extends { validatorIndex: number }>(rewards: Reward[], ids?: ValidatorId[]): Reward[] => {
    const isChosen = validatorFilter(chain.head.state, ids);
    return rewards.filter(({ validatorIndex }) => isChosen(validatorIndex));
  };

  return {
    async getBlockRewards({ blockId }) {
      const block = rewardedBlock(blockId);
      return { data: await blockRewards(chain, block), meta: lookup.blockMeta(block) };
    },
    async getSyncCommitteeRewards({ blockId, validatorIds }) {
      const block = rewardedBlock(blockId);
      return { data: chosen(await syncCommitteeRewards(chain, block), validatorIds), meta: lookup.blockMeta(block) };
    },
    async getAttestationsRewards({ epoch, validatorIds }) {
      lookup.requireState(lastInclusionSlot(epoch));
      lookup.requireFork("altair", computeStartSlotAtEpoch(epoch), PHASE0_STATUS);
      const { idealRewards, totalRewards } = await attestationRewards(chain, epoch);
      const data = { idealRewards, totalRewards: chosen(totalRewards, validatorIds) };
      return { data, meta: lookup.meta(lastInclusionSlot(epoch)) };
    },
  };
}
