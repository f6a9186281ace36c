// Signed operations that a validator sends, or is caught at. Each takes the state advanced to the including block.

import { DOMAIN_BEACON_PROPOSER, DOMAIN_BLS_TO_EXECUTION_CHANGE, ForkName } from "@lodestar/params";
import {
  type CachedBeaconStateAllForks,
  computeSigningRoot,
  getAttestationDataSigningRoot,
} from "@lodestar/state-transition";
import { type capella, type phase0, ssz, type ValidatorIndex } from "@lodestar/types";
import { bytesFromLabel } from "./bytes.ts";
import { publicKey, sign, withdrawalAddress } from "./keys.ts";

export function voluntaryExit(
  state: CachedBeaconStateAllForks,
  validatorIndex: ValidatorIndex,
): phase0.SignedVoluntaryExit {
  const message = { epoch: state.epochCtx.epoch, validatorIndex };
  const domain = state.config.getDomainForVoluntaryExit(state.slot);
  return { message, signature: sign([validatorIndex], computeSigningRoot(ssz.phase0.VoluntaryExit, message, domain)) };
}

export function blsChange(
  state: CachedBeaconStateAllForks,
  validatorIndex: ValidatorIndex,
): capella.SignedBLSToExecutionChange {
  const message = {
    validatorIndex,
    fromBlsPubkey: publicKey(validatorIndex),
    toExecutionAddress: withdrawalAddress(validatorIndex),
  };
  const domain = state.config.getDomainAtFork(ForkName.phase0, DOMAIN_BLS_TO_EXECUTION_CHANGE);
  const signingRoot = computeSigningRoot(ssz.capella.BLSToExecutionChange, message, domain);
  return { message, signature: sign([validatorIndex], signingRoot) };
}

/** Two different headers for the slot before. */
export function proposerSlashing(
  state: CachedBeaconStateAllForks,
  proposerIndex: ValidatorIndex,
): phase0.ProposerSlashing {
  const slot = state.slot - 1;
  const domain = state.config.getDomain(state.slot, DOMAIN_BEACON_PROPOSER, slot);
  const header = (label: string): phase0.SignedBeaconBlockHeaderBigint => {
    const message = {
      slot: BigInt(slot),
      proposerIndex,
      parentRoot: bytesFromLabel(`${label} parent ${slot}`),
      stateRoot: bytesFromLabel(`${label} state ${slot}`),
      bodyRoot: bytesFromLabel(`${label} body ${slot}`),
    };
    const signingRoot = computeSigningRoot(ssz.phase0.BeaconBlockHeaderBigint, message, domain);
    return { message, signature: sign([proposerIndex], signingRoot) };
  };
  return { signedHeader1: header("first"), signedHeader2: header("second") };
}

/** Two different votes for one target epoch. Only the validators in both sorted lists are slashed. */
export function attesterSlashing(
  state: CachedBeaconStateAllForks,
  [firstVoters, secondVoters]: [ValidatorIndex[], ValidatorIndex[]],
): phase0.AttesterSlashing {
  const { epoch } = state.epochCtx;
  // The two votes differ in every field that may differ, so that a reader that mixes them up is caught.
  const vote = (attestingIndices: ValidatorIndex[], variant: number): phase0.IndexedAttestationBigint => {
    const data = {
      slot: state.slot - variant,
      index: variant,
      beaconBlockRoot: bytesFromLabel(`head ${epoch} ${variant}`),
      source: { epoch: Math.max(0, epoch - variant), root: bytesFromLabel(`source ${epoch} ${variant}`) },
      target: { epoch, root: bytesFromLabel(`target ${epoch} ${variant}`) },
    };
    return {
      attestingIndices,
      data: ssz.phase0.AttestationDataBigint.deserialize(ssz.phase0.AttestationData.serialize(data)),
      signature: sign(attestingIndices, getAttestationDataSigningRoot(state.config, state.slot, data)),
    };
  };
  return { attestation1: vote(firstVoters, 1), attestation2: vote(secondVoters, 2) };
}
