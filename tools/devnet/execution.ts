// What the beacon chain asks of an execution layer, and a stand-in that answers without executing anything.

import { ForkSeq } from "@lodestar/params";
import type { capella, deneb, gloas, Root, Slot } from "@lodestar/types";
import { parseGwei } from "viem";
import { bytesFromLabel } from "./bytes.ts";
import { signedTransactions, UNKNOWN_TRANSACTION } from "./transactions.ts";

/** The parts of a payload that consensus dictates. */
export interface PayloadAttributes {
  fork: ForkSeq;
  slot: Slot;
  parentHash: Uint8Array;
  blockNumber: number;
  timestamp: number;
  prevRandao: Uint8Array;
  withdrawals: capella.Withdrawal[];
  parentBeaconBlockRoot: Root;
  requests: gloas.ExecutionRequests;
  /** How many reorgs came before. Each branch must get other contents. */
  branch: number;
}

/** In the newest shape; a block of an earlier fork keeps the fields that it has. */
export interface ExecutionBlock {
  executionPayload: deneb.ExecutionPayload;
  blobKzgCommitments: deneb.BlobKzgCommitments;
}

export type ExecutionLayer = (attributes: PayloadAttributes) => Promise<ExecutionBlock>;

/** EIP-4844. */
const GAS_PER_BLOB = 131_072n;

/** More than any devnet has slots, so that no two blocks share a seed. */
const SEEDS_PER_BRANCH = 1_000_003;

/** Real transactions under made-up hashes, roots and commitments. One slot also gets a transaction of unknown type. */
export function syntheticExecutionLayer(unknownTransactionSlot: Slot): ExecutionLayer {
  return async ({ fork, slot, branch, parentBeaconBlockRoot: _root, requests: _requests, ...dictated }) => {
    const { blockNumber } = dictated;
    const seed = slot + branch * SEEDS_PER_BRANCH;
    const baseFeePerGas = parseGwei("7") + BigInt(seed) * 1_234_567n;
    const blobCount = fork >= ForkSeq.deneb ? seed % 3 : 0;
    const blobCommitments = Array.from({ length: blobCount }, (_, i) => bytesFromLabel(`blob ${seed} ${i}`, 48));
    const transactions = await signedTransactions({ fork, blockNumber, baseFeePerGas, blobCommitments });
    if (slot === unknownTransactionSlot) transactions.unshift(UNKNOWN_TRANSACTION);

    const executionPayload = {
      ...dictated,
      feeRecipient: bytesFromLabel(`fee recipient ${seed % 4}`, 20),
      stateRoot: bytesFromLabel(`execution state ${seed}`),
      receiptsRoot: bytesFromLabel(`receipts ${seed}`),
      logsBloom: bytesFromLabel(`bloom ${seed}`, 256),
      gasLimit: 30_000_000,
      gasUsed: 21_000 * transactions.length,
      extraData: bytesFromLabel(`extra data ${seed}`, seed % 33),
      baseFeePerGas,
      blockHash: bytesFromLabel(`execution block ${seed}`),
      transactions,
      blobGasUsed: BigInt(blobCount) * GAS_PER_BLOB,
      excessBlobGas: BigInt(seed % 5) * GAS_PER_BLOB,
    };
    return { executionPayload, blobKzgCommitments: blobCommitments };
  };
}
