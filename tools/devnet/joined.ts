// An execution layer whose payloads anvil has executed, and which keeps the execution blocks that match them.

import { ForkSeq } from "@lodestar/params";
import type { deneb, Slot } from "@lodestar/types";
import { type Hex, hexToBytes, toHex, zeroHash } from "viem";
import type { Anvil } from "./anvil.ts";
import { consensusFields } from "./consensus-fields.ts";
import type { ExecutionLayer, PayloadAttributes } from "./execution.ts";
import { type BlockJson, type BlockWithReceipts, fetchBlock } from "./json-rpc.ts";
import { reseal } from "./reseal.ts";
import { BLOB_COMMITMENT, type TrafficOptions } from "./traffic.ts";

export interface JoinedLayer {
  executionLayer: ExecutionLayer;
  /** The last block before the merge, and so the parent of the first payload. */
  genesis: BlockWithReceipts;
  /** Every block built so far, orphans too. */
  blocksByHash: ReadonlyMap<Hex, BlockWithReceipts>;
}

function payloadOf(block: BlockJson, transactions: Hex[], attributes: PayloadAttributes): deneb.ExecutionPayload {
  const { blockNumber, timestamp, prevRandao, withdrawals } = attributes;
  return {
    blockNumber,
    timestamp,
    prevRandao,
    withdrawals,
    parentHash: hexToBytes(block.parentHash),
    feeRecipient: hexToBytes(block.miner),
    stateRoot: hexToBytes(block.stateRoot),
    receiptsRoot: hexToBytes(block.receiptsRoot),
    logsBloom: hexToBytes(block.logsBloom),
    gasLimit: Number(block.gasLimit),
    gasUsed: Number(block.gasUsed),
    extraData: hexToBytes(block.extraData),
    baseFeePerGas: BigInt(block.baseFeePerGas ?? 0),
    blockHash: hexToBytes(block.hash),
    transactions: transactions.map((transaction) => hexToBytes(transaction)),
    blobGasUsed: BigInt(block.blobGasUsed ?? 0),
    excessBlobGas: BigInt(block.excessBlobGas ?? 0),
  };
}

/** Takes over an anvil that has mined nothing yet. */
export async function joinAnvil(anvil: Anvil, trafficAt?: (slot: Slot) => TrafficOptions): Promise<JoinedLayer> {
  const anvilGenesis = await fetchBlock(anvil.rpc, 0);
  const genesis = await reseal(anvilGenesis, [], {
    parentHash: zeroHash,
    timestamp: anvilGenesis.block.timestamp,
    mixHash: zeroHash,
    withdrawals: undefined,
    parentBeaconBlockRoot: undefined,
    requestsHash: undefined,
  });
  const blocksByHash = new Map([[genesis.block.hash, genesis]]);

  const executionLayer: ExecutionLayer = async (attributes) => {
    const { fork, blockNumber, branch } = attributes;
    // A branch grows from an ancestor of the head, so going back is all that anvil ever needs.
    if (anvil.headNumber >= blockNumber) await anvil.rollBack(anvil.headNumber - blockNumber + 1);
    const lastTransactionType = fork >= ForkSeq.electra ? 4 : fork >= ForkSeq.deneb ? 3 : 2;
    const transactions = await anvil.mineBlock({ lastTransactionType, branch, ...trafficAt?.(attributes.slot) });

    const fields = consensusFields(attributes, blockNumber === 1 ? genesis.block.hash : toHex(attributes.parentHash));
    const sealed = await reseal(await fetchBlock(anvil.rpc, blockNumber), transactions, fields);
    blocksByHash.set(sealed.block.hash, sealed);

    const blobHashes = sealed.block.transactions.flatMap((transaction) => transaction.blobVersionedHashes ?? []);
    return {
      executionPayload: payloadOf(sealed.block, transactions, attributes),
      blobKzgCommitments: blobHashes.map(() => hexToBytes(BLOB_COMMITMENT)),
    };
  };
  return { executionLayer, genesis, blocksByHash };
}
