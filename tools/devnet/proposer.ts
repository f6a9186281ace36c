// Builds a block on any parent, and runs it through Lodestar's state transition.

import { DOMAIN_BEACON_PROPOSER, DOMAIN_RANDAO, ForkSeq } from "@lodestar/params";
import {
  becomesNewEth1Data,
  type CachedBeaconStateAllForks,
  type CachedBeaconStateCapella,
  type CachedBeaconStateGloas,
  computeSigningRoot,
  DataAvailabilityStatus,
  ExecutionPayloadStatus,
  getEth1DepositCount,
  getExpectedWithdrawals,
  type StateTransitionOpts,
  stateTransition,
} from "@lodestar/state-transition";
import { type BeaconBlock, type electra, ssz, type ValidatorIndex } from "@lodestar/types";
import { advance, type ChainBlock } from "./chain.ts";
import { buildPayload, buildsOnParentPayload } from "./gloas/payload.ts";
import { sign } from "./keys.ts";
import { attesterSlashing, blsChange, proposerSlashing, voluntaryExit } from "./operations.ts";
import { payloadAttributes } from "./payload-attributes.ts";
import type { BlockPlan } from "./plan.ts";
import { pendingAttestations, syncAggregate } from "./votes.ts";

/** The state root and the block's signature do not exist yet, and checking our own signatures triples the time. */
const WHILE_BUILDING: StateTransitionOpts = {
  verifyStateRoot: false,
  verifyProposer: false,
  verifySignatures: false,
  dontTransferCache: true,
  executionPayloadStatus: ExecutionPayloadStatus.valid,
  dataAvailabilityStatus: DataAvailabilityStatus.Available,
};

/** The planned block, or nothing if the slot's proposer is offline, or has been slashed and so may not propose. */
export async function proposeBlock(parent: ChainBlock, plan: BlockPlan): Promise<ChainBlock | undefined> {
  const { slot } = plan;
  const preState = advance(parent.state, slot);
  const { config } = preState;
  const proposerIndex = preState.epochCtx.getBeaconProposer(slot);
  if (preState.validators.getReadonly(proposerIndex).slashed || plan.offline?.includes(proposerIndex)) return undefined;

  const types = config.getForkTypes(slot);
  const isGloas = config.getForkSeq(slot) >= ForkSeq.gloas;
  const built = isGloas ? await buildPayload(preState as CachedBeaconStateGloas, parent, plan) : undefined;
  const body = {
    ...consensusBody(preState, proposerIndex, plan, buildsOnParentPayload(parent, plan)),
    ...(built?.bodyFields ?? (await embeddedPayload(preState as CachedBeaconStateCapella, plan))),
  };
  const draft = { slot, proposerIndex, parentRoot: parent.root, stateRoot: ssz.Root.defaultValue(), body };
  // The fork's own codec keeps exactly the fields that the fork has.
  const message: BeaconBlock = types.BeaconBlock.deserialize(types.BeaconBlock.serialize(draft));

  const state = stateTransition(preState, { message, signature: ssz.BLSSignature.defaultValue() }, WHILE_BUILDING);
  message.stateRoot = state.hashTreeRoot();
  const root = types.BeaconBlock.hashTreeRoot(message);
  const signingRoot = computeSigningRoot(ssz.Root, root, config.getDomain(slot, DOMAIN_BEACON_PROPOSER));
  const signed = { message, signature: sign([proposerIndex], signingRoot) };
  const payload = built && { envelope: built.signEnvelope(root), revealed: !plan.withholdsPayload };
  return { slot, root, signed, state, payload };
}

/** A body with Electra's fields and no payload, of which those that the state's fork has are filled. */
function consensusBody(
  state: CachedBeaconStateAllForks,
  proposer: ValidatorIndex,
  plan: BlockPlan,
  onParentPayload: boolean,
): electra.BeaconBlockBody {
  const { config, slot, eth1DepositIndex } = state;
  const randaoRoot = computeSigningRoot(ssz.Epoch, state.epochCtx.epoch, config.getDomain(slot, DOMAIN_RANDAO));
  const eth1Data = plan.eth1Vote ?? state.eth1Data.toValue();
  const wins = plan.eth1Vote && becomesNewEth1Data(state, ssz.phase0.Eth1Data.toViewDU(eth1Data));
  const depositCount = getEth1DepositCount(state, wins ? eth1Data : undefined);
  const empty = ssz.electra.BeaconBlockBody.defaultValue();
  return {
    ...empty,
    randaoReveal: sign([proposer], randaoRoot),
    eth1Data,
    graffiti: plan.graffiti,
    proposerSlashings: (plan.proposerSlashings ?? []).map((validator) => proposerSlashing(state, validator)),
    attesterSlashings: (plan.attesterSlashings ?? []).map((voters) => attesterSlashing(state, voters)),
    attestations: pendingAttestations(state, plan, onParentPayload) as electra.Attestation[],
    deposits: plan.deposits.slice(eth1DepositIndex, eth1DepositIndex + depositCount),
    voluntaryExits: (plan.exits ?? []).map((validator) => voluntaryExit(state, validator)),
    syncAggregate: config.getForkSeq(slot) >= ForkSeq.altair ? syncAggregate(state, plan) : empty.syncAggregate,
    blsToExecutionChanges: (plan.blsChanges ?? []).map((validator) => blsChange(state, validator)),
  };
}

/** Before Gloas a body holds its own payload, commitments and requests. */
async function embeddedPayload(
  state: CachedBeaconStateCapella,
  plan: BlockPlan,
): Promise<Partial<electra.BeaconBlockBody>> {
  if (!plan.executionLayer) return {};
  const fork = state.config.getForkSeq(state.slot);
  const { blockHash, blockNumber } = state.latestExecutionPayloadHeader;
  const withdrawals = fork >= ForkSeq.capella ? getExpectedWithdrawals(fork, state).expectedWithdrawals : [];
  const attributes = payloadAttributes(state, plan, {
    parentHash: blockHash,
    blockNumber: blockNumber + 1,
    withdrawals,
  });
  return { executionRequests: attributes.requests, ...(await plan.executionLayer(attributes)) };
}
