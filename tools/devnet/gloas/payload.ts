// EIP-7732: a block holds only a bid for its payload, which follows in an envelope and takes effect in the next block.

import { BUILDER_INDEX_SELF_BUILD, ForkSeq } from "@lodestar/params";
import {
  type CachedBeaconStateFulu,
  type CachedBeaconStateGloas,
  getExecutionPayloadEnvelopeSigningRoot,
  getExpectedWithdrawals,
} from "@lodestar/state-transition";
import { processParentExecutionPayload } from "@lodestar/state-transition/block";
import { type capella, type gloas, type Root, ssz } from "@lodestar/types";
import type { ChainBlock } from "../chain.ts";
import { sign, withdrawalAddress } from "../keys.ts";
import { payloadAttributes, type Succession } from "../payload-attributes.ts";
import type { BlockPlan, PayloadPlan } from "../plan.ts";
import { builderKey, winningBid } from "./builders.ts";
import { payloadAttestations } from "./payload-votes.ts";
import { sealPayload } from "./seal.ts";

export interface BuiltPayload {
  bodyFields: Pick<
    gloas.BeaconBlockBody,
    "signedExecutionPayloadBid" | "payloadAttestations" | "parentExecutionRequests"
  >;
  /** An envelope names its block, so it can be signed only after the block is built. */
  signEnvelope(beaconBlockRoot: Root): gloas.SignedExecutionPayloadEnvelope;
}

/** False for a parent from before Gloas, which has no separate payload. */
export function buildsOnParentPayload(parent: ChainBlock, plan: PayloadPlan): boolean {
  return parent.payload?.revealed === true && !plan.skipsParentPayload;
}

/** The parent's requests and its builder's payment come first, and may change what is withdrawn. */
function withdrawalsAfterParent(
  state: CachedBeaconStateGloas,
  requests: gloas.ExecutionRequests,
): capella.Withdrawal[] {
  const block = ssz.gloas.BeaconBlock.defaultValue();
  block.body.signedExecutionPayloadBid.message.parentBlockHash = state.latestExecutionPayloadBid.blockHash;
  block.body.parentExecutionRequests = requests;
  const applied = state.clone(true);
  processParentExecutionPayload(applied, block);
  applied.commit();
  return getExpectedWithdrawals(ForkSeq.gloas, applied).expectedWithdrawals;
}

function succession(
  state: CachedBeaconStateGloas,
  parent: ChainBlock,
  plan: PayloadPlan,
): Succession & { parentExecutionRequests: gloas.ExecutionRequests } {
  const envelope = parent.payload?.envelope.message;
  const noRequests = ssz.gloas.ExecutionRequests.defaultValue();
  if (envelope && !buildsOnParentPayload(parent, plan)) {
    // The new payload takes the place of the lost one, and owes the same withdrawals.
    const { parentHash, blockNumber } = envelope.payload;
    const withdrawals = state.payloadExpectedWithdrawals.toValue();
    return { parentHash, blockNumber, withdrawals, parentExecutionRequests: noRequests };
  }
  const { blockHash, blockNumber } =
    envelope?.payload ?? (parent.state as CachedBeaconStateFulu).latestExecutionPayloadHeader;
  const parentExecutionRequests = envelope?.executionRequests ?? noRequests;
  const withdrawals = withdrawalsAfterParent(state, parentExecutionRequests);
  return { parentHash: blockHash, blockNumber: blockNumber + 1, withdrawals, parentExecutionRequests };
}

/** Takes the state advanced to the block's slot. */
export async function buildPayload(
  state: CachedBeaconStateGloas,
  parent: ChainBlock,
  plan: BlockPlan,
): Promise<BuiltPayload> {
  if (!plan.executionLayer) throw new Error("a Gloas block needs an execution layer");
  const { parentExecutionRequests, ...fromParent } = succession(state, parent, plan);
  const attributes = payloadAttributes(state, plan, fromParent);
  const { executionPayload, blobKzgCommitments } = await plan.executionLayer(attributes);
  const payload = await sealPayload(executionPayload, attributes);

  const proposer = state.epochCtx.getBeaconProposer(state.slot);
  const bid = winningBid(state, {
    parentBlockHash: payload.parentHash,
    parentBlockRoot: parent.root,
    blockHash: payload.blockHash,
    prevRandao: payload.prevRandao,
    feeRecipient: withdrawalAddress(proposer),
    gasLimit: BigInt(payload.gasLimit),
    slot: state.slot,
    blobKzgCommitments,
    executionRequestsRoot: ssz.gloas.ExecutionRequests.hashTreeRoot(attributes.requests),
  });
  const { builderIndex } = bid.message;
  const signer = builderIndex === BUILDER_INDEX_SELF_BUILD ? proposer : builderKey(builderIndex);
  return {
    bodyFields: {
      signedExecutionPayloadBid: bid,
      payloadAttestations: payloadAttestations(state, parent),
      parentExecutionRequests,
    },
    signEnvelope(beaconBlockRoot) {
      const message = {
        payload,
        executionRequests: attributes.requests,
        builderIndex,
        beaconBlockRoot,
        parentBeaconBlockRoot: parent.root,
      };
      return { message, signature: sign([signer], getExecutionPayloadEnvelopeSigningRoot(state.config, message)) };
    },
  };
}
