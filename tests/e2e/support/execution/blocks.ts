// The expected rows of a block's header, logs and withdrawals, without `block_number` and `block_timestamp`.

import type { Hex } from "viem";
import type { BlockJson, BlockWithReceipts } from "../../../../tools/devnet/json-rpc.ts";
import type { Row } from "../rows.ts";
import { addressOf, amountOf, integerOf } from "./quantities.ts";

/** Nethermind's spelling and Erigon's. */
type AuraSeal = Partial<{ step: Hex | number; signature: Hex; auraStep: Hex | number; auraSeal: Hex }>;

/** An AuRa header has no mix hash and no nonce, even where a node sends them. */
function sealColumns(block: BlockJson & AuraSeal): Row {
  const signature = block.signature ?? block.auraSeal;
  return signature
    ? { mix_hash: null, nonce: null, aura_step: integerOf(block.step ?? block.auraStep), aura_signature: signature }
    : { mix_hash: block.mixHash ?? null, nonce: block.nonce ?? null, aura_step: null, aura_signature: null };
}

export function blockRow({ block, receipts }: BlockWithReceipts): Row {
  return {
    block_hash: block.hash,
    parent_hash: block.parentHash,
    ommers_hash: block.sha3Uncles,
    miner: addressOf(block.miner),
    state_root: block.stateRoot,
    transactions_root: block.transactionsRoot,
    receipts_root: block.receiptsRoot,
    logs_bloom: block.logsBloom,
    ...amountOf("difficulty", block.difficulty),
    gas_limit: integerOf(block.gasLimit),
    gas_used: integerOf(block.gasUsed),
    extra_data: block.extraData,
    ...sealColumns(block),
    ...amountOf("base_fee_per_gas", block.baseFeePerGas),
    withdrawals_root: block.withdrawalsRoot ?? null,
    blob_gas_used: integerOf(block.blobGasUsed),
    excess_blob_gas: integerOf(block.excessBlobGas),
    parent_beacon_block_root: block.parentBeaconBlockRoot ?? null,
    requests_hash: block.requestsHash ?? null,
    block_access_list_hash: block.blockAccessListHash ?? null,
    slot_number: integerOf(block.slotNumber),
    size: integerOf(block.size),
    transactions_count: block.transactions.length,
    logs_count: receipts.flatMap(({ logs }) => logs).length,
    withdrawals_count: block.withdrawals?.length ?? 0,
  };
}

/** Indexes come from position, not from what the node says. */
export function logRows({ block, receipts }: BlockWithReceipts): Row[] {
  return receipts
    .flatMap(({ logs, transactionHash }, transactionIndex) =>
      logs.map(({ address, topics, data }) => ({
        block_hash: block.hash,
        transaction_index: transactionIndex,
        transaction_hash: transactionHash,
        address: addressOf(address),
        ...Object.fromEntries([0, 1, 2, 3].map((position) => [`topic${position}`, topics[position] ?? null])),
        data,
      })),
    )
    .map((row, logIndex) => ({ ...row, log_index: logIndex }));
}

export function withdrawalRows({ block }: BlockWithReceipts): Row[] {
  return (block.withdrawals ?? []).map(({ index, validatorIndex, address, amount }) => ({
    block_hash: block.hash,
    withdrawal_index: integerOf(index),
    validator_index: integerOf(validatorIndex),
    address: addressOf(address),
    amount: integerOf(amount),
  }));
}
