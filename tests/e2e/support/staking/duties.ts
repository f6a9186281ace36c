// Who was to propose, attest and sign in a slot, and who of the sync committee did.

import { ForkSeq } from "@lodestar/params";
import { type CachedBeaconStateAllForks, isStartSlotOfEpoch } from "@lodestar/state-transition";
import type { ChainBlock } from "../../../../tools/devnet/chain.ts";
import { committeesAt } from "../../../../tools/devnet/votes.ts";
import type { AnyBody } from "../oracle-consensus.ts";
import type { SlotRows } from "../oracle-slots.ts";
import { hex } from "../rows.ts";

function syncRows({ slot, epochCtx }: CachedBeaconStateAllForks, block: ChainBlock | undefined): SlotRows {
  const validators = [...epochCtx.currentSyncCommitteeIndexed.validatorIndices];
  const bits = (block?.signed.message.body as AnyBody | undefined)?.syncAggregate?.syncCommitteeBits;
  return {
    sync_committees: isStartSlotOfEpoch(slot)
      ? [{ epoch: epochCtx.epoch, period: epochCtx.syncPeriod, validators }]
      : [],
    sync_participation: bits
      ? validators.map((validator, seat) => ({
          committee_position: seat,
          validator_index: validator,
          participated: bits.get(seat),
        }))
      : [],
  };
}

export function dutyRows(state: CachedBeaconStateAllForks, block: ChainBlock | undefined): SlotRows {
  const { config, slot, epochCtx } = state;
  const { epoch } = epochCtx;
  const proposer = epochCtx.getBeaconProposer(slot);
  return {
    proposer_duties: [{ epoch, validator_index: proposer, pubkey: hex(state.validators.getReadonly(proposer).pubkey) }],
    committees: committeesAt(state, slot).map((validators, index) => ({ committee_index: index, epoch, validators })),
    ...(config.getForkSeq(slot) >= ForkSeq.altair && syncRows(state, block)),
  };
}
