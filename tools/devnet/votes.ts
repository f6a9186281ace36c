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
import { bytesFromLabel } from "./bytes.ts";
import { sign } from "./keys.ts";
import type { Attendance, VotePlan } from "./plan.ts";

const UNKNOWN_ROOT = bytesFromLabel("unknown block");

/** About one vote in nine is absent: participation is partial, and still enough for finality. */
export function isOnline(validator: ValidatorIndex, slot: Slot): boolean {
  return (validator + slot) % 9 !== 0;
}

export function committeesAt(state: CachedBeaconStateAllForks, slot: Slot): ValidatorIndex[][] {
  const length = state.epochCtx.getCommitteeCountPerSlot(computeEpochAtSlot(slot));
  return Array.from({ length }, (_, index) => [...state.epochCtx.getBeaconCommittee(slot, index)]);
}

function attestationData(
  state: CachedBeaconStateAllForks,
  slot: Slot,
  { mistakenVote }: VotePlan,
): phase0.AttestationData {
  const epoch = computeEpochAtSlot(slot);
  const source = epoch === state.epochCtx.epoch ? state.currentJustifiedCheckpoint : state.previousJustifiedCheckpoint;
  return {
    slot,
    index: 0,
    beaconBlockRoot: mistakenVote === "head" ? UNKNOWN_ROOT : getBlockRootAtSlot(state, slot),
    source: source.toValue(),
    target: { epoch, root: mistakenVote === "target" ? UNKNOWN_ROOT : getBlockRoot(state, epoch) },
  };
}

/** The aggregate of the members that are online: one attestation, or none if nobody is. */
function aggregate(
  state: CachedBeaconStateAllForks,
  data: phase0.AttestationData,
  members: ValidatorIndex[],
  attends: Attendance,
): phase0.Attestation[] {
  const voters = members.filter((member) => attends(member, data.slot));
  if (voters.length === 0) return [];
  const aggregationBits = BitArray.fromBoolArray(members.map((member) => voters.includes(member)));
  const signature = sign(voters, getAttestationDataSigningRoot(state.config, state.slot, data));
  return [{ aggregationBits, data, signature }];
}

function attestationsByCommittee(
  state: CachedBeaconStateAllForks,
  data: phase0.AttestationData,
  attends: Attendance,
): phase0.Attestation[] {
  return committeesAt(state, data.slot).flatMap((members, index) =>
    aggregate(state, { ...data, index }, members, attends),
  );
}

/** EIP-7549: one attestation spans committees. A slot's even and odd committees go apart, to vary `committee_bits`. */
function attestationsAcrossCommittees(
  state: CachedBeaconStateAllForks,
  data: phase0.AttestationData,
  attends: Attendance,
): electra.Attestation[] {
  const { slot } = data;
  const committees = committeesAt(state, slot);
  return [0, 1].flatMap((parity) => {
    const included = Array.from(
      { length: MAX_COMMITTEES_PER_SLOT },
      (_, index) => index % 2 === parity && (committees[index] ?? []).some((member) => attends(member, slot)),
    );
    const members = committees.filter((_, index) => included[index]).flat();
    const committeeBits = BitArray.fromBoolArray(included);
    return aggregate(state, data, members, attends).map((votes) => ({ ...votes, committeeBits }));
  });
}

/** The votes cast since the parent block, which no block has included yet. They expire after an epoch. */
export function pendingAttestations(
  state: CachedBeaconStateAllForks,
  plan: VotePlan,
  onParentPayload: boolean,
): phase0.Attestation[] | electra.Attestation[] {
  const attends = plan.attendance ?? isOnline;
  const parentSlot = state.latestBlockHeader.slot;
  const firstSlot = Math.max(plan.repeatsVotes ? parentSlot - 1 : parentSlot, state.slot - SLOTS_PER_EPOCH);
  const votes = Array.from({ length: state.slot - firstSlot }, (_, offset) => ({
    ...attestationData(state, firstSlot + offset, plan),
    // In Gloas, a vote from a later slot than its block's says whether that block's payload came.
    index: Number(onParentPayload && firstSlot + offset > parentSlot),
  }));
  const attestations = isForkPostElectra(state.config.getForkName(state.slot))
    ? votes.flatMap((data) => attestationsAcrossCommittees(state, data, attends)).slice(-MAX_ATTESTATIONS_ELECTRA)
    : votes.flatMap((data) => attestationsByCommittee(state, data, attends));
  return attestations.filter(({ data }) => !plan.dropsHalfOfVotes || data.slot % 2 === 0);
}

export function syncAggregate(state: CachedBeaconStateAllForks, plan: VotePlan): altair.SyncAggregate {
  const attends = plan.attendance ?? isOnline;
  const signedSlot = state.slot - 1;
  const members = [...state.epochCtx.currentSyncCommitteeIndexed.validatorIndices];
  const signers = members.filter((member) => attends(member, signedSlot));
  const domain = state.config.getDomain(state.slot, DOMAIN_SYNC_COMMITTEE, signedSlot);
  return {
    syncCommitteeBits: BitArray.fromBoolArray(members.map((member) => attends(member, signedSlot))),
    syncCommitteeSignature: sign(signers, computeSigningRoot(ssz.Root, getBlockRootAtSlot(state, signedSlot), domain)),
  };
}
