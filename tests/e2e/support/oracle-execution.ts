// The expected rows of a block's payload, blobs and requests, without `slot` and `slot_timestamp`.

import { ssz } from "@lodestar/types";
import { commitmentToVersionedHash } from "viem";
import type { AnyPayload, AnyRequests, ExecutionContents } from "./oracle-contents.ts";
import { transactionColumns } from "./oracle-transactions.ts";
import { amount, hex, integer, type Row } from "./rows.ts";

function isBeforeMerge(payload: AnyPayload): boolean {
  return ssz.bellatrix.ExecutionPayload.equals(payload, ssz.bellatrix.ExecutionPayload.defaultValue());
}

async function payloadRows(payload: AnyPayload): Promise<Record<string, Row[]>> {
  const { withdrawals = [], blobGasUsed, excessBlobGas } = payload;
  const block = { block_number: payload.blockNumber, block_hash: hex(payload.blockHash) };
  const blockWithFees = {
    ...block,
    fee_recipient: hex(payload.feeRecipient),
    gas_limit: payload.gasLimit,
    gas_used: payload.gasUsed,
    ...amount("base_fee_per_gas", payload.baseFeePerGas),
  };
  const transactions = await Promise.all(
    payload.transactions.map((bytes) => transactionColumns(bytes, payload.baseFeePerGas)),
  );
  return {
    execution_payloads: [
      {
        ...blockWithFees,
        parent_hash: hex(payload.parentHash),
        state_root: hex(payload.stateRoot),
        receipts_root: hex(payload.receiptsRoot),
        logs_bloom: hex(payload.logsBloom),
        prev_randao: hex(payload.prevRandao),
        timestamp: payload.timestamp,
        extra_data: hex(payload.extraData),
        transactions_count: transactions.length,
        withdrawals_count: withdrawals.length,
        blob_gas_used: blobGasUsed === undefined ? null : integer(blobGasUsed),
        excess_blob_gas: excessBlobGas === undefined ? null : integer(excessBlobGas),
      },
    ],
    transactions: transactions.map((columns, index) => ({ ...blockWithFees, transaction_index: index, ...columns })),
    withdrawals: withdrawals.map((withdrawal) => ({
      ...block,
      withdrawal_index: withdrawal.index,
      validator_index: withdrawal.validatorIndex,
      address: hex(withdrawal.address),
      amount: integer(withdrawal.amount),
    })),
  };
}

function blobCommitmentRow(commitment: Uint8Array, index: number): Row {
  return {
    commitment_index: index,
    commitment: hex(commitment),
    versioned_hash: commitmentToVersionedHash({ commitment, to: "hex" }),
  };
}

function requestRows(requests: AnyRequests): Record<string, Row[]> {
  const { deposits, withdrawals, consolidations } = requests;
  if (Object.values(requests).flat().length === 0) return {};
  const json =
    "builderDeposits" in requests
      ? ssz.gloas.ExecutionRequests.toJson(requests)
      : ssz.electra.ExecutionRequests.toJson(requests);
  return {
    execution_requests: [
      {
        // Lodestar writes addresses with the mixed-case checksum of EIP-55.
        payload: JSON.stringify(json).toLowerCase(),
        deposits_count: deposits.length,
        withdrawals_count: withdrawals.length,
        consolidations_count: consolidations.length,
      },
    ],
    deposit_requests: deposits.map((request, index) => ({
      request_index: index,
      pubkey: hex(request.pubkey),
      withdrawal_credentials: hex(request.withdrawalCredentials),
      amount: integer(request.amount),
      signature: hex(request.signature),
      deposit_index: integer(request.index),
    })),
    withdrawal_requests: withdrawals.map((request, index) => ({
      request_index: index,
      source_address: hex(request.sourceAddress),
      validator_pubkey: hex(request.validatorPubkey),
      amount: integer(request.amount),
    })),
    consolidation_requests: consolidations.map((request, index) => ({
      request_index: index,
      source_address: hex(request.sourceAddress),
      source_pubkey: hex(request.sourcePubkey),
      target_pubkey: hex(request.targetPubkey),
    })),
  };
}

export async function executionRows(contents: ExecutionContents): Promise<Record<string, Row[]>> {
  const { executionPayload, blobKzgCommitments = [], executionRequests } = contents;
  if (!executionPayload || isBeforeMerge(executionPayload)) return {};
  return {
    ...(await payloadRows(executionPayload)),
    blob_commitments: blobKzgCommitments.map(blobCommitmentRow),
    ...(executionRequests && requestRows(executionRequests)),
  };
}
