// The requests that validators send through the execution layer.

import type { electra, ValidatorIndex } from "@lodestar/types";
import { CONTRACT, GWEI_PER_ETHER, signDeposit } from "./deposits.ts";
import { publicKey, withdrawalAddress } from "./keys.ts";

/** The deposit that the contract received `position` deposits after those that blocks include with a proof. */
export function depositRequest(position: number, validator: ValidatorIndex, ether: number): electra.DepositRequest {
  return { ...signDeposit(validator, ether * GWEI_PER_ETHER), index: BigInt(CONTRACT.deposits.length + position) };
}

export function withdrawalRequest(validator: ValidatorIndex, amount: bigint): electra.WithdrawalRequest {
  return { sourceAddress: withdrawalAddress(validator), validatorPubkey: publicKey(validator), amount };
}

/** With the same source and target, this asks for compounding credentials. */
export function consolidationRequest(source: ValidatorIndex, target: ValidatorIndex): electra.ConsolidationRequest {
  return { sourceAddress: withdrawalAddress(source), sourcePubkey: publicKey(source), targetPubkey: publicKey(target) };
}
