// Builds a block on any parent, and runs it through Lodestar's state transition.

import { DOMAIN_BEACON_PROPOSER, DOMAIN_RANDAO, ForkSeq } from "@lodestar/params";
import {
  type CachedBeaconStateAllForks,
  type CachedBeaconStateCapella,
  computeSigningRoot,
  computeTimeAtSlot,
  DataAvailabilityStatus,
  ExecutionPayloadStatus,
  getEth1DepositCount,
  getExpectedWithdrawals,
  getRandaoMix,
  processSlots,
  type StateTransitionOpts,
  stateTransition,
} from "@lodestar/state-transition";
import { type BeaconBlock, type electra, type phase0, type Slot, ssz, type ValidatorIndex } from "@lodestar/types";
import type { ChainBlock } from "./chain.ts";
import type { ExecutionLayer, PayloadAttributes } from "./execution.ts";
import { sign } from "./keys.ts";
import { attesterSlashing, blsChange, proposerSlashing, voluntaryExit } from "./operations.ts";
import { pendingAttestations, syncAggregate } from "./votes.ts";

/** The operations that a block carries besides its votes. */
export interface Operations {
  exits?: ValidatorIndex[];
  proposerSlashings?: ValidatorIndex[];
  /** The voters of the two conflicting attestations. */
  attesterSlashings?: [ValidatorIndex[], ValidatorIndex[]][];
  blsChanges?: ValidatorIndex[];
  requests?: Partial<electra.ExecutionRequests>;
}

export interface BlockPlan extends Operations {
  slot: Slot;
  /** How many reorgs came before. By default none. */
  branch?: number;
  graffiti: Uint8Array;
  /** Leaves out the votes of odd slots, and the rest are too few to justify an epoch. */
  dropsHalfOfVotes?: boolean;
  /** All of the deposit contract's deposits; the block takes those that are due. */
  deposits: readonly phase0.Deposit[];
  /** Absent before the merge. */
  executionLayer: ExecutionLayer | undefined;
}

/** The state root and the block's signature do not exist yet, and checking our own signatures triples the time. */
const WHILE_BUILDING: StateTransitionOpts = {
  verifyStateRoot: false,
  verifyProposer: false,
  verifySignatures: false,
  dontTransferCache: true,
  executionPayloadStatus: ExecutionPayloadStatus.valid,
  dataAvailabilityStatus: DataAvailabilityStatus.Available,
};

/** The planned block, or nothing if the slot's proposer has been slashed and so may not propose. */
export async function proposeBlock(parent: ChainBlock, plan: BlockPlan): Promise<ChainBlock | undefined> {
  const { slot } = plan;
  const preState = processSlots(parent.state, slot, { dontTransferCache: true });
  const { config } = preState;
  const proposerIndex = preState.epochCtx.getBeaconProposer(slot);
  if (preState.validators.getReadonly(proposerIndex).slashed) return undefined;

  const types = config.getForkTypes(slot);
  const body = await newestBody(preState, proposerIndex, plan);
  const draft = { slot, proposerIndex, parentRoot: parent.root, stateRoot: ssz.Root.defaultValue(), body };
  // The fork's own codec keeps exactly the fields that the fork has.
  const message: BeaconBlock = types.BeaconBlock.deserialize(types.BeaconBlock.serialize(draft));

  const state = stateTransition(preState, { message, signature: ssz.BLSSignature.defaultValue() }, WHILE_BUILDING);
  message.stateRoot = state.hashTreeRoot();
  const root = types.BeaconBlock.hashTreeRoot(message);
  const signingRoot = computeSigningRoot(ssz.Root, root, config.getDomain(slot, DOMAIN_BEACON_PROPOSER));
  return { slot, root, signed: { message, signature: sign([proposerIndex], signingRoot) }, state };
}

/** A body with the fields of the newest fork, of which those that the state's fork has are filled. */
async function newestBody(
  state: CachedBeaconStateAllForks,
  proposer: ValidatorIndex,
  plan: BlockPlan,
): Promise<electra.BeaconBlockBody> {
  const { config, slot, eth1DepositIndex } = state;
  const randaoRoot = computeSigningRoot(ssz.Epoch, state.epochCtx.epoch, config.getDomain(slot, DOMAIN_RANDAO));
  const empty = ssz.electra.BeaconBlockBody.defaultValue();
  const requests = { ...empty.executionRequests, ...plan.requests };
  const attestations = pendingAttestations(state) as electra.Attestation[];
  return {
    ...empty,
    randaoReveal: sign([proposer], randaoRoot),
    eth1Data: state.eth1Data.toValue(),
    graffiti: plan.graffiti,
    proposerSlashings: (plan.proposerSlashings ?? []).map((validator) => proposerSlashing(state, validator)),
    attesterSlashings: (plan.attesterSlashings ?? []).map((voters) => attesterSlashing(state, voters)),
    attestations: attestations.filter(({ data }) => !plan.dropsHalfOfVotes || data.slot % 2 === 0),
    deposits: plan.deposits.slice(eth1DepositIndex, eth1DepositIndex + getEth1DepositCount(state)),
    voluntaryExits: (plan.exits ?? []).map((validator) => voluntaryExit(state, validator)),
    syncAggregate: config.getForkSeq(slot) >= ForkSeq.altair ? syncAggregate(state) : empty.syncAggregate,
    blsToExecutionChanges: (plan.blsChanges ?? []).map((validator) => blsChange(state, validator)),
    executionRequests: requests,
    ...(await plan.executionLayer?.(payloadAttributes(state as CachedBeaconStateCapella, requests, plan.branch ?? 0))),
  };
}

function payloadAttributes(
  state: CachedBeaconStateCapella,
  requests: electra.ExecutionRequests,
  branch: number,
): PayloadAttributes {
  const { config, slot, latestExecutionPayloadHeader: parent } = state;
  const fork = config.getForkSeq(slot);
  return {
    fork,
    slot,
    parentHash: parent.blockHash,
    blockNumber: parent.blockNumber + 1,
    timestamp: computeTimeAtSlot(config, slot, state.genesisTime),
    prevRandao: getRandaoMix(state, state.epochCtx.epoch),
    withdrawals: fork >= ForkSeq.capella ? getExpectedWithdrawals(fork, state).expectedWithdrawals : [],
    parentBeaconBlockRoot: state.latestBlockHeader.hashTreeRoot(),
    requests,
    branch,
  };
}
