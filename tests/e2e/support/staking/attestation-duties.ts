// What became of each validator's duty to attest in a slot.

import { computeEpochAtSlot, getBlockRoot, getBlockRootAtSlot } from "@lodestar/state-transition";
import { type phase0, type Slot, ssz, type ValidatorIndex } from "@lodestar/types";
import type { Chain, ChainBlock } from "../../../../tools/devnet/chain.ts";
import { lastInclusionSlot } from "../../../../tools/devnet/rewards.ts";
import { committeesAt } from "../../../../tools/devnet/votes.ts";
import type { SlotRows } from "../oracle-slots.ts";
import type { Row } from "../rows.ts";

const NOT_INCLUDED: Row = {
  included: false,
  inclusion_slot: null,
  inclusion_delay: null,
  source_correct: null,
  target_correct: null,
  head_correct: null,
};

function inclusion({ slot, state }: ChainBlock, data: phase0.AttestationData): Row {
  const isCurrent = data.target.epoch === state.epochCtx.epoch;
  const justified = isCurrent ? state.currentJustifiedCheckpoint : state.previousJustifiedCheckpoint;
  return {
    included: true,
    inclusion_slot: slot,
    inclusion_delay: slot - data.slot,
    source_correct: ssz.phase0.Checkpoint.equals(data.source, justified),
    target_correct: ssz.Root.equals(data.target.root, getBlockRoot(state, data.target.epoch)),
    head_correct: ssz.Root.equals(data.beaconBlockRoot, getBlockRootAtSlot(state, data.slot)),
  };
}

function firstInclusions(chain: Chain, slot: Slot): Map<ValidatorIndex, Row> {
  const first = new Map<ValidatorIndex, Row>();
  for (const block of chain.blocks) {
    const fork = chain.config.getForkSeq(block.slot);
    for (const attestation of block.signed.message.body.attestations) {
      if (attestation.data.slot !== slot) continue;
      const columns = inclusion(block, attestation.data);
      for (const voter of block.state.epochCtx.getIndexedAttestation(fork, attestation).attestingIndices) {
        if (!first.has(voter)) first.set(voter, columns);
      }
    }
  }
  return first;
}

/** There are no rows while a vote of the slot could still be included. */
export function attestationDutyRows(chain: Chain, slot: Slot): SlotRows {
  const epoch = computeEpochAtSlot(slot);
  if (lastInclusionSlot(epoch) > chain.head.slot) return {};
  const inclusions = firstInclusions(chain, slot);
  const duties = committeesAt(chain.stateAt(slot), slot).flatMap((members, index) =>
    members.map((validator, position) => ({
      validator_index: validator,
      epoch,
      committee_index: index,
      committee_position: position,
      ...(inclusions.get(validator) ?? NOT_INCLUDED),
    })),
  );
  return { attestation_duties: duties };
}
