// The builders: their keys, their requests, and their bids.

import { BUILDER_INDEX_SELF_BUILD, BUILDER_WITHDRAWAL_PREFIX, DOMAIN_BUILDER_DEPOSIT } from "@lodestar/params";
import {
  type CachedBeaconStateGloas,
  G2_POINT_AT_INFINITY,
  getExecutionPayloadBidSigningRoot,
  isActiveBuilder,
} from "@lodestar/state-transition";
import type { BuilderIndex, gloas } from "@lodestar/types";
import { GWEI_PER_ETHER, signDeposit } from "../deposits.ts";
import { publicKey, sign, withdrawalAddress } from "../keys.ts";

export const BIDDING_BUILDER: BuilderIndex = 0;
export const EXITING_BUILDER: BuilderIndex = 1;

const BASE_BID_GWEI = 10_000_000;

/** Builders take their keys from the validators' series, past any validator. */
export function builderKey(builder: BuilderIndex): number {
  return 1000 + builder;
}

export function builderDeposit(builder: BuilderIndex, ether: number): gloas.BuilderDepositRequest {
  const key = builderKey(builder);
  const credentials = Uint8Array.of(BUILDER_WITHDRAWAL_PREFIX, ...new Uint8Array(11), ...withdrawalAddress(key));
  return signDeposit(key, ether * GWEI_PER_ETHER, credentials, DOMAIN_BUILDER_DEPOSIT);
}

export function builderExit(builder: BuilderIndex): gloas.BuilderExitRequest {
  return { sourceAddress: withdrawalAddress(builderKey(builder)), pubkey: publicKey(builderKey(builder)) };
}

/** The builder wins the odd slots once its deposit is finalized, and proposers build the rest themselves. */
export function winningBid(
  state: CachedBeaconStateGloas,
  terms: Omit<gloas.ExecutionPayloadBid, "builderIndex" | "value" | "executionPayment">,
): gloas.SignedExecutionPayloadBid {
  const { builders, config, finalizedCheckpoint, slot } = state;
  const canBid =
    builders.length > BIDDING_BUILDER &&
    isActiveBuilder(builders.getReadonly(BIDDING_BUILDER), finalizedCheckpoint.epoch);
  if (!canBid || slot % 2 === 0) {
    const message = { ...terms, builderIndex: BUILDER_INDEX_SELF_BUILD, value: 0, executionPayment: 0n };
    return { message, signature: G2_POINT_AT_INFINITY };
  }
  const message = {
    ...terms,
    builderIndex: BIDDING_BUILDER,
    value: BASE_BID_GWEI + slot,
    executionPayment: BigInt(slot),
  };
  return {
    message,
    signature: sign([builderKey(BIDDING_BUILDER)], getExecutionPayloadBidSigningRoot(config, message)),
  };
}
