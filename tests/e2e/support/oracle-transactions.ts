// The columns that come from a transaction's own bytes, as viem decodes them.

import { keccak256, parseTransaction, recoverTransactionAddress, type TransactionSerialized } from "viem";
import { amount, hex, integer, type Row } from "./rows.ts";

const LAST_KNOWN_TYPE = 4;

/** EIP-2718: a legacy transaction is an RLP list, and any other starts with its type. */
const RLP_LIST_PREFIX = 0xc0;

const UNDECODED: Row = {
  chain_id: null,
  from_address: null,
  to_address: null,
  ...amount("value", undefined),
  nonce: null,
  gas: null,
  ...amount("gas_price", undefined),
  ...amount("max_fee_per_gas", undefined),
  ...amount("max_priority_fee_per_gas", undefined),
  ...amount("max_fee_per_blob_gas", undefined),
  input: null,
  blob_versioned_hashes: [],
};

const min = (a: bigint, b: bigint): bigint => (a < b ? a : b);

export async function transactionColumns(bytes: Uint8Array, baseFee: bigint): Promise<Row> {
  const [firstByte = 0] = bytes;
  const type = firstByte >= RLP_LIST_PREFIX ? 0 : firstByte;
  const envelope = { transaction_hash: keccak256(bytes), transaction_type: type };
  if (type > LAST_KNOWN_TYPE) return { ...envelope, ...UNDECODED, raw: hex(bytes) };

  const serializedTransaction = hex(bytes) as TransactionSerialized;
  const transaction = parseTransaction(serializedTransaction);
  // viem leaves out a field that is zero, so the type decides whether one exists.
  const { gasPrice = 0n, maxFeePerGas = 0n, maxPriorityFeePerGas = 0n, maxFeePerBlobGas = 0n } = transaction;
  const hasFeeCaps = type >= 2;
  return {
    ...envelope,
    chain_id: transaction.chainId ?? null,
    from_address: (await recoverTransactionAddress({ serializedTransaction })).toLowerCase(),
    to_address: transaction.to?.toLowerCase() ?? null,
    ...amount("value", transaction.value ?? 0n),
    nonce: transaction.nonce ?? 0,
    gas: integer(transaction.gas ?? 0n),
    ...amount("gas_price", hasFeeCaps ? min(maxFeePerGas, baseFee + maxPriorityFeePerGas) : gasPrice),
    ...amount("max_fee_per_gas", hasFeeCaps ? maxFeePerGas : undefined),
    ...amount("max_priority_fee_per_gas", hasFeeCaps ? maxPriorityFeePerGas : undefined),
    ...amount("max_fee_per_blob_gas", transaction.type === "eip4844" ? maxFeePerBlobGas : undefined),
    input: transaction.data ?? "0x",
    blob_versioned_hashes: transaction.type === "eip4844" ? [...(transaction.blobVersionedHashes ?? [])] : [],
    raw: null,
  };
}
