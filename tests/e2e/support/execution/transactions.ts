// The expected rows of a block's transactions and authorizations, without `block_number` and `block_timestamp`.

import {
  type Hex,
  pad,
  type RpcAuthorization,
  type RpcTransaction,
  type RpcTransactionReceipt,
  toHex,
  zeroAddress,
} from "viem";
import { recoverAuthorizationAddress } from "viem/utils";
import type { BlockWithReceipts } from "../../../../tools/devnet/json-rpc.ts";
import { SECP256K1_ORDER } from "../../../../tools/devnet/secp256k1.ts";
import { amount, integer, type Row, type Value } from "../rows.ts";
import { addressOf, amountOf, bigintOf, integerOf } from "./quantities.ts";

const LEGACY = 0;
const BLOB = 3;
const DEPOSIT = 0x7e;

const hasAccessList = (type: number): boolean => type >= 1 && type <= 4;
const hasFeeCaps = (type: number): boolean => type >= 2 && type <= 4;

type Transaction = RpcTransaction<false> & Partial<{ sourceHash: Hex; mint: Hex; isSystemTx: boolean }>;

/** A legacy transaction's chain id is in its signature (EIP-155), whatever else the node says. */
function chainId({ chainId, v }: Transaction, type: number): Value {
  if (type === DEPOSIT) return null;
  if (type !== LEGACY) return integerOf(chainId);
  return BigInt(v) >= 35n ? integer((BigInt(v) - 35n) / 2n) : null;
}

/** What a unit of gas costs by EIP-1559. */
export function ethereumPrice(transaction: object, baseFee: Hex | null | undefined): bigint | undefined {
  const { type, gasPrice, maxFeePerGas, maxPriorityFeePerGas } = transaction as Record<string, Hex>;
  if (!hasFeeCaps(Number(type))) return bigintOf(gasPrice);
  const [cap, offered] = [BigInt(maxFeePerGas ?? 0), BigInt(baseFee ?? 0) + BigInt(maxPriorityFeePerGas ?? 0)];
  return cap < offered ? cap : offered;
}

function feeColumns(transaction: Transaction, type: number): Row {
  const cap = hasFeeCaps(type) ? bigintOf(transaction.maxFeePerGas) : undefined;
  const tip = hasFeeCaps(type) ? bigintOf(transaction.maxPriorityFeePerGas) : undefined;
  return {
    ...amount("max_fee_per_gas", cap),
    ...amount("max_priority_fee_per_gas", tip),
    ...amountOf("max_fee_per_blob_gas", type === BLOB ? transaction.maxFeePerBlobGas : null),
  };
}

function accessListJson({ accessList = [] }: Transaction): string {
  return JSON.stringify(accessList.map(({ address, storageKeys }) => ({ address: addressOf(address), storageKeys })));
}

/** Nodes leave out a system flag that is false. */
function depositColumns({ sourceHash, mint, isSystemTx }: Transaction, type: number): Row {
  return type === DEPOSIT
    ? { source_hash: sourceHash ?? null, ...amountOf("mint", mint), is_system: isSystemTx ?? false }
    : { source_hash: null, ...amountOf("mint", null), is_system: null };
}

function receiptColumns(receipt: RpcTransactionReceipt, type: number): Row {
  // Some nodes add a status of their own before Byzantium, and others a root of zeros after it.
  const root = receipt.root && BigInt(receipt.root) !== 0n ? receipt.root : null;
  return {
    status: root ? null : integerOf(receipt.status),
    post_state_root: root,
    gas_used: integerOf(receipt.gasUsed),
    cumulative_gas_used: integerOf(receipt.cumulativeGasUsed),
    ...amountOf("effective_gas_price", receipt.effectiveGasPrice),
    blob_gas_used: integerOf(type === BLOB ? receipt.blobGasUsed : null),
    ...amountOf("blob_gas_price", type === BLOB ? receipt.blobGasPrice : null),
    // Old nodes write zeros where there is none.
    contract_address: receipt.contractAddress === zeroAddress ? null : addressOf(receipt.contractAddress),
    logs_count: receipt.logs.length,
  };
}

export function transactionRows({ block, receipts }: BlockWithReceipts): Row[] {
  return block.transactions.map((transaction: Transaction, index) => {
    const receipt = receipts[index];
    if (receipt?.transactionHash !== transaction.hash) throw new Error(`no receipt in place for ${transaction.hash}`);
    const type = Number(transaction.type ?? LEGACY);
    return {
      block_hash: block.hash,
      transaction_index: index,
      transaction_hash: transaction.hash,
      transaction_type: type,
      chain_id: chainId(transaction, type),
      from_address: addressOf(transaction.from),
      to_address: addressOf(transaction.to),
      ...amountOf("value", transaction.value),
      nonce: integerOf((receipt as { depositNonce?: Hex }).depositNonce ?? transaction.nonce),
      gas: integerOf(transaction.gas),
      ...amount("gas_price", bigintOf(receipt.effectiveGasPrice) ?? ethereumPrice(transaction, block.baseFeePerGas)),
      ...feeColumns(transaction, type),
      input: transaction.input,
      access_list: hasAccessList(type) ? accessListJson(transaction) : null,
      blob_versioned_hashes: [...(transaction.blobVersionedHashes ?? [])],
      ...depositColumns(transaction, type),
      ...receiptColumns(receipt, type),
    };
  });
}

async function authorizationColumns({
  chainId,
  address,
  nonce,
  yParity,
  ...signature
}: RpcAuthorization): Promise<Row> {
  const [r, s] = [pad(toHex(BigInt(signature.r))), pad(toHex(BigInt(signature.s)))];
  // viem's types say `number`, but it encodes a bigint as well, and these can pass 2^53.
  const exact = (quantity: Hex): number => BigInt(quantity) as unknown as number;
  const authorization = { chainId: exact(chainId), address, nonce: exact(nonce), yParity: Number(yParity), r, s };
  const isCanonical = BigInt(s) <= SECP256K1_ORDER / 2n && authorization.yParity <= 1;
  const authority = isCanonical ? await recoverAuthorizationAddress({ authorization }).catch(() => null) : null;
  return {
    chain_id: BigInt(chainId).toString(),
    address: addressOf(address),
    nonce: integerOf(nonce),
    y_parity: authorization.yParity,
    r,
    s,
    authority: addressOf(authority),
  };
}

export function authorizationRows({ block }: BlockWithReceipts): Promise<Row[]> {
  return Promise.all(
    block.transactions.flatMap(({ hash, authorizationList }, transactionIndex) =>
      ((authorizationList ?? []) as readonly RpcAuthorization[]).map(async (authorization, index) => ({
        block_hash: block.hash,
        transaction_index: transactionIndex,
        authorization_index: index,
        transaction_hash: hash,
        ...(await authorizationColumns(authorization)),
      })),
    ),
  );
}
