// The expected rewards of a slot's block, and of the epoch that the slot starts.

import { ForkSeq } from "@lodestar/params";
import { computeEpochAtSlot, isStartSlotOfEpoch } from "@lodestar/state-transition";
import type { Epoch, rewards, Slot } from "@lodestar/types";
import type { Chain, ChainBlock } from "../../../../tools/devnet/chain.ts";
import {
  attestationRewards,
  blockRewards,
  lastInclusionSlot,
  syncCommitteeRewards,
} from "../../../../tools/devnet/rewards.ts";
import type { SlotRows } from "../oracle-slots.ts";
import type { Row } from "../rows.ts";

/** Lodestar negates penalties of nothing too, and -0 is not deeply equal to 0. */
const signed = (gwei: number): number => (gwei === 0 ? 0 : gwei);

function components(reward: rewards.AttestationsReward): Row {
  return {
    head: signed(reward.head),
    target: signed(reward.target),
    source: signed(reward.source),
    inclusion_delay: reward.inclusionDelay,
    inactivity: signed(reward.inactivity),
  };
}

async function blockRows(chain: Chain, block: ChainBlock): Promise<SlotRows> {
  const proposer = await blockRewards(chain, block);
  const members = await syncCommitteeRewards(chain, block);
  return {
    rewards: [
      {
        proposer_index: proposer.proposerIndex,
        total: proposer.total,
        attestations: proposer.attestations,
        sync_aggregate: proposer.syncAggregate,
        proposer_slashings: proposer.proposerSlashings,
        attester_slashings: proposer.attesterSlashings,
      },
    ],
    sync_committee_rewards: members.map(({ validatorIndex, reward }) => ({ validator_index: validatorIndex, reward })),
  };
}

async function epochRows(chain: Chain, epoch: Epoch): Promise<SlotRows> {
  if (lastInclusionSlot(epoch) > chain.head.slot) return {};
  const { totalRewards, idealRewards } = await attestationRewards(chain, epoch);
  return {
    attestation_rewards: totalRewards.map((reward) => ({
      epoch,
      validator_index: reward.validatorIndex,
      ...components(reward),
    })),
    ideal_attestation_rewards: idealRewards.map((reward) => ({
      epoch,
      effective_balance: reward.effectiveBalance,
      ...components(reward),
    })),
  };
}

export async function rewardRows(chain: Chain, slot: Slot): Promise<SlotRows> {
  if (chain.config.getForkSeq(slot) < ForkSeq.altair) return {};
  const block = chain.bySlot(slot);
  return {
    ...(block && (await blockRows(chain, block))),
    ...(isStartSlotOfEpoch(slot) && (await epochRows(chain, computeEpochAtSlot(slot)))),
  };
}
