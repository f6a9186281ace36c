// Rewards as Lodestar computes them, each from the state that it needs. None exist in phase0.

import {
  type CachedBeaconStateAllForks,
  computeAttestationsRewards,
  computeBlockRewards,
  computeEndSlotAtEpoch,
  computeSyncCommitteeRewards,
} from "@lodestar/state-transition";
import type { Epoch, rewards, Slot } from "@lodestar/types";
import { toRootHex } from "@lodestar/utils";
import { advance, type Chain, type ChainBlock } from "./chain.ts";

/** An epoch's votes can be included until the end of the next. */
export function lastInclusionSlot(epoch: Epoch): Slot {
  return computeEndSlotAtEpoch(epoch + 1);
}

function stateBefore(chain: Chain, { slot, signed }: ChainBlock): CachedBeaconStateAllForks {
  const parent = chain.byRoot(toRootHex(signed.message.parentRoot)) ?? chain.genesis;
  return advance(parent.state, slot);
}

export function blockRewards(chain: Chain, block: ChainBlock): Promise<rewards.BlockRewards> {
  return computeBlockRewards(
    chain.config,
    block.signed.message,
    stateBefore(chain, block),
    block.state.proposerRewards,
  );
}

export function syncCommitteeRewards(chain: Chain, block: ChainBlock): Promise<rewards.SyncCommitteeRewards> {
  const state = stateBefore(chain, block);
  return computeSyncCommitteeRewards(chain.config, state.epochCtx.pubkeyCache, block.signed.message, state);
}

export function attestationRewards(chain: Chain, epoch: Epoch): Promise<rewards.AttestationsRewards> {
  const state = chain.stateAt(lastInclusionSlot(epoch));
  return computeAttestationsRewards(chain.config, state.epochCtx.pubkeyCache, state);
}
