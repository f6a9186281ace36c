// The deposit contract: signed deposits, and their Merkle proofs.

import { Tree } from "@chainsafe/persistent-merkle-tree";
import { DOMAIN_DEPOSIT } from "@lodestar/params";
import { computeDomain, computeSigningRoot, ZERO_HASH } from "@lodestar/state-transition";
import { type phase0, ssz, type ValidatorIndex } from "@lodestar/types";
import { bytesFromLabel } from "./bytes.ts";
import { chainConfig } from "./config.ts";
import { GENESIS_VALIDATOR_COUNT } from "./genesis.ts";
import { publicKey, sign, withdrawalCredentials } from "./keys.ts";

export const GWEI_PER_ETHER = 1_000_000_000;

export interface DepositContract {
  eth1Data: phase0.Eth1Data;
  deposits: phase0.Deposit[];
}

/** Builders sign the same message under a domain of their own. */
export function signDeposit(
  depositor: ValidatorIndex,
  amountGwei: number,
  credentials: Uint8Array = withdrawalCredentials(depositor),
  domainType: Uint8Array = DOMAIN_DEPOSIT,
): phase0.DepositData {
  const message = { pubkey: publicKey(depositor), withdrawalCredentials: credentials, amount: amountGwei };
  const domain = computeDomain(domainType, chainConfig.GENESIS_FORK_VERSION, ZERO_HASH);
  return { ...message, signature: sign([depositor], computeSigningRoot(ssz.phase0.DepositMessage, message, domain)) };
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

export const CONTRACT: DepositContract = depositContract([
  signDeposit(GENESIS_VALIDATOR_COUNT, 32 * GWEI_PER_ETHER),
  signDeposit(GENESIS_VALIDATOR_COUNT + 1, 32 * GWEI_PER_ETHER),
  signDeposit(3, GWEI_PER_ETHER),
]);
