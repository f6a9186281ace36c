// The attestations and the sync aggregate of a block. Each function takes the state advanced to the block's slot.

import { BitArray } from "@chainsafe/ssz";
import {
  DOMAIN_SYNC_COMMITTEE,
  isForkPostElectra,
  MAX_ATTESTATIONS_ELECTRA,
  MAX_COMMITTEES_PER_SLOT,
  SLOTS_PER_EPOCH,
} from "@lodestar/params";
import {
  type CachedBeaconStateAllForks,
  computeEpochAtSlot,
  computeSigningRoot,
  getAttestationDataSigningRoot,
  getBlockRoot,
  getBlockRootAtSlot,
} from "@lodestar/state-transition";
import { type altair, type electra, type phase0, type Slot, ssz, type ValidatorIndex } from "@lodestar/types";
import { sign } from "./keys.ts";

/** About one vote in nine is absent: participation is partial, and still enough for finality. */
function isOnline(validator: ValidatorIndex, slot: Slot): boolean {
  return (validator + slot) % 9 !== 0;
}

function committeesAt(state: CachedBeaconStateAllForks, slot: Slot): ValidatorIndex[][] {
  const length = state.epochCtx.getCommitteeCountPerSlot(computeEpochAtSlot(slot));
  return Array.from({ length }, (_, index) => [...state.epochCtx.getBeaconCommittee(slot, index)]);
}

function attestationData(state: CachedBeaconStateAllForks, slot: Slot, index: number): phase0.AttestationData {
  const epoch = computeEpochAtSlot(slot);
  const source = epoch === state.epochCtx.epoch ? state.currentJustifiedCheckpoint : state.previousJustifiedCheckpoint;
  return {
    slot,
    index,
    beaconBlockRoot: getBlockRootAtSlot(state, slot),
    source: source.toValue(),
    target: { epoch, root: getBlockRoot(state, epoch) },
  };
}

/** The aggregate of the members that are online: one attestation, or none if nobody is. */
function aggregate(
  state: CachedBeaconStateAllForks,
  data: phase0.AttestationData,
  members: ValidatorIndex[],
): phase0.Attestation[] {
  const voters = members.filter((member) => isOnline(member, data.slot));
  if (voters.length === 0) return [];
  const aggregationBits = BitArray.fromBoolArray(members.map((member) => voters.includes(member)));
  const signature = sign(voters, getAttestationDataSigningRoot(state.config, state.slot, data));
  return [{ aggregationBits, data, signature }];
}

function attestationsByCommittee(state: CachedBeaconStateAllForks, slot: Slot): phase0.Attestation[] {
  return committeesAt(state, slot).flatMap((members, index) =>
    aggregate(state, attestationData(state, slot, index), members),
  );
}

/** EIP-7549: one attestation spans committees. A slot's even and odd committees go apart, to vary `committee_bits`. */
function attestationsAcrossCommittees(state: CachedBeaconStateAllForks, slot: Slot): electra.Attestation[] {
  const committees = committeesAt(state, slot);
  return [0, 1].flatMap((parity) => {
    const included = Array.from(
      { length: MAX_COMMITTEES_PER_SLOT },
      (_, index) => index % 2 === parity && (committees[index] ?? []).some((member) => isOnline(member, slot)),
    );
    const members = committees.filter((_, index) => included[index]).flat();
    const committeeBits = BitArray.fromBoolArray(included);
    return aggregate(state, attestationData(state, slot, 0), members).map((votes) => ({ ...votes, committeeBits }));
  });
}

/** The votes cast since the parent block, which no block has included yet. They expire after an epoch. */
export function pendingAttestations(state: CachedBeaconStateAllForks): phase0.Attestation[] | electra.Attestation[] {
  const firstSlot = Math.max(state.latestBlockHeader.slot, state.slot - SLOTS_PER_EPOCH);
  const slots = Array.from({ length: state.slot - firstSlot }, (_, offset) => firstSlot + offset);
  return isForkPostElectra(state.config.getForkName(state.slot))
    ? slots.flatMap((slot) => attestationsAcrossCommittees(state, slot)).slice(-MAX_ATTESTATIONS_ELECTRA)
    : slots.flatMap((slot) => attestationsByCommittee(state, slot));
}

export function syncAggregate(state: CachedBeaconStateAllForks): altair.SyncAggregate {
  const signedSlot = state.slot - 1;
  const members = [...state.epochCtx.currentSyncCommitteeIndexed.validatorIndices];
  const signers = members.filter((member) => isOnline(member, signedSlot));
  const domain = state.config.getDomain(state.slot, DOMAIN_SYNC_COMMITTEE, signedSlot);
  return {
    syncCommitteeBits: BitArray.fromBoolArray(members.map((member) => isOnline(member, signedSlot))),
    syncCommitteeSignature: sign(signers, computeSigningRoot(ssz.Root, getBlockRootAtSlot(state, signedSlot), domain)),
  };
}
