// The parts of an execution block that the beacon chain dictates.

import { ForkSeq } from "@lodestar/params";
import { type gloas, ssz } from "@lodestar/types";
import { concat, type Hex, sha256, toHex, type Withdrawal } from "viem";
import type { PayloadAttributes } from "./execution.ts";
import type { BlockJson } from "./json-rpc.ts";

/** A field that the block's fork lacks is `undefined`, which takes it out of anvil's header. */
export type ConsensusFields = Pick<BlockJson, "parentHash" | "timestamp" | "mixHash"> & {
  withdrawals: Withdrawal[] | undefined;
  parentBeaconBlockRoot: Hex | undefined;
  requestsHash: Hex | undefined;
};

/** EIP-7685: a kind's type is its position, and a kind with no requests is left out. */
function requestsHash(requests: gloas.ExecutionRequests): Hex {
  const kinds = [
    ssz.gloas.DepositRequests.serialize(requests.deposits),
    ssz.gloas.WithdrawalRequests.serialize(requests.withdrawals),
    ssz.gloas.ConsolidationRequests.serialize(requests.consolidations),
    ssz.gloas.BuilderDepositRequests.serialize(requests.builderDeposits),
    ssz.gloas.BuilderExitRequests.serialize(requests.builderExits),
  ];
  const hashes = kinds.flatMap((data, type) => (data.length > 0 ? [sha256(Uint8Array.of(type, ...data))] : []));
  return sha256(concat(["0x", ...hashes]));
}

export function consensusFields(attributes: PayloadAttributes, parentHash: Hex): ConsensusFields {
  const { fork } = attributes;
  const withdrawals = attributes.withdrawals.map(({ index, validatorIndex, address, amount }) => ({
    index: toHex(index),
    validatorIndex: toHex(validatorIndex),
    address: toHex(address),
    amount: toHex(amount),
  }));
  return {
    parentHash,
    timestamp: toHex(attributes.timestamp),
    mixHash: toHex(attributes.prevRandao),
    withdrawals: fork >= ForkSeq.capella ? withdrawals : undefined,
    parentBeaconBlockRoot: fork >= ForkSeq.deneb ? toHex(attributes.parentBeaconBlockRoot) : undefined,
    requestsHash: fork >= ForkSeq.electra ? requestsHash(attributes.requests) : undefined,
  };
}
