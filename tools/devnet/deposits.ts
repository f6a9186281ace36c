// The deposit contract: signed deposits, and their Merkle proofs.

import { Tree } from "@chainsafe/persistent-merkle-tree";
import { DOMAIN_DEPOSIT } from "@lodestar/params";
import { computeDomain, computeSigningRoot, ZERO_HASH } from "@lodestar/state-transition";
import { type phase0, ssz, type ValidatorIndex } from "@lodestar/types";
import { bytesFromLabel } from "./bytes.ts";
import { chainConfig } from "./config.ts";
import { publicKey, sign, withdrawalCredentials } from "./keys.ts";

export interface DepositContract {
  eth1Data: phase0.Eth1Data;
  deposits: phase0.Deposit[];
}

export function signDeposit(validator: ValidatorIndex, amountGwei: number): phase0.DepositData {
  const message = {
    pubkey: publicKey(validator),
    withdrawalCredentials: withdrawalCredentials(validator),
    amount: amountGwei,
  };
  const domain = computeDomain(DOMAIN_DEPOSIT, chainConfig.GENESIS_FORK_VERSION, ZERO_HASH);
  return { ...message, signature: sign([validator], computeSigningRoot(ssz.phase0.DepositMessage, message, domain)) };
}

/** The contract after it has received these deposits. */
export function depositContract(received: readonly phase0.DepositData[]): DepositContract {
  const { DepositData, DepositDataRootList } = ssz.phase0;
  const tree = new Tree(DepositDataRootList.toViewDU(received.map((data) => DepositData.hashTreeRoot(data))).node);
  return {
    eth1Data: { depositRoot: tree.root, depositCount: BigInt(received.length), blockHash: bytesFromLabel("eth1") },
    deposits: received.map((data, index) => ({
      data,
      proof: tree.getSingleProof(DepositDataRootList.getPropertyGindex(index)),
    })),
  };
}
