// The RLP of an execution block and its receipts, from their JSON-RPC forms, by viem.

import { concat, type Hex, type RpcTransactionReceipt, toRlp } from "viem";
import { type Header, headerItems, scalar, withdrawalItems } from "./header.ts";
import type { BlockJson, BlockWithReceipts } from "./json-rpc.ts";

export type RlpItem = Hex | RlpItem[];

export interface RlpBlock {
  header: Hex;
  /** The list of transactions, uncles and, from Shanghai, withdrawals. */
  body: Hex;
  /** As `debug_getRawBlock` gives it. */
  block: Hex;
  /** As `debug_getRawReceipts` gives them, and as the receipts root covers them. */
  receipts: Hex[];
  /** As an era1 file holds them: one list, in which a typed receipt is a string. */
  receiptList: Hex;
}

/** Nethermind's spelling and Erigon's. */
type AuraSeal = Partial<{ step: Hex | number; signature: Hex; auraStep: Hex | number; auraSeal: Hex }>;

type Transaction = BlockJson["transactions"][number];

const MIX_HASH_POSITION = 13;

const FEE_CAPS = ["maxPriorityFeePerGas", "maxFeePerGas"];
const CALL = ["gas", "to", "value", "input"];

/** By type: EIP-155, EIP-2930, EIP-1559, EIP-4844 and EIP-7702. */
const TRANSACTION_FIELDS = [
  ["nonce", "gasPrice", ...CALL, "v"],
  ["chainId", "nonce", "gasPrice", ...CALL, "accessList", "yParity"],
  ["chainId", "nonce", ...FEE_CAPS, ...CALL, "accessList", "yParity"],
  ["chainId", "nonce", ...FEE_CAPS, ...CALL, "accessList", "maxFeePerBlobGas", "blobVersionedHashes", "yParity"],
  ["chainId", "nonce", ...FEE_CAPS, ...CALL, "accessList", "authorizationList", "yParity"],
].map((fields) => [...fields, "r", "s"]);

/** AuRa's step and signature go where the mix hash and the nonce would. */
function sealedHeaderItems(header: Header & AuraSeal): Hex[] {
  const signature = header.signature ?? header.auraSeal;
  if (!signature) return headerItems(header);
  const items = headerItems({ ...header, mixHash: "0x", nonce: "0x" });
  return items.toSpliced(MIX_HASH_POSITION, 2, scalar(header.step ?? header.auraStep ?? 0), signature);
}

function transactionField(transaction: Transaction, name: string): RlpItem {
  switch (name) {
    case "to":
      return transaction.to ?? "0x";
    case "input":
      return transaction.input;
    case "yParity":
      return scalar(transaction.yParity ?? transaction.v);
    case "blobVersionedHashes":
      return [...(transaction.blobVersionedHashes ?? [])];
    case "accessList":
      return (transaction.accessList ?? []).map(({ address, storageKeys }) => [address, [...storageKeys]]);
    case "authorizationList":
      return (transaction.authorizationList ?? []).map(({ chainId, address, nonce, yParity, r, s }) => [
        scalar(chainId),
        address,
        ...[nonce, yParity, r, s].map((quantity) => scalar(quantity ?? 0)),
      ]);
    default:
      return scalar(transaction[name as keyof Transaction] as Hex);
  }
}

/** In a list, what has no type is a list itself, and what has one is a string (EIP-2718). */
function enveloped(type: number, fields: RlpItem[]): RlpItem {
  return type === 0 ? fields : concat([scalar(type), toRlp(fields)]);
}

function transactionItem(transaction: Transaction): RlpItem {
  const type = Number(transaction.type ?? 0);
  const names = TRANSACTION_FIELDS[type];
  if (!names) throw new Error(`Ethereum has no transaction of type ${type}`);
  const fields = names.map((name) => transactionField(transaction, name));
  return enveloped(type, fields);
}

/** Some nodes add a status of their own before Byzantium, and others a root of zeros after it. */
function receiptItem(
  { root, status, cumulativeGasUsed, logsBloom, logs }: RpcTransactionReceipt,
  type: number,
): RlpItem {
  const outcome = root && BigInt(root) !== 0n ? root : scalar(status);
  const logItems = logs.map(({ address, topics, data }) => [address, [...topics], data]);
  return enveloped(type, [outcome, scalar(cumulativeGasUsed), logsBloom, logItems]);
}

/** JSON names a block's uncles only by their hashes, so a block that has any needs their headers. */
export function rlpOf({ block, receipts }: BlockWithReceipts, uncles: readonly Header[] = []): RlpBlock {
  const header = sealedHeaderItems(block);
  const body = [
    block.transactions.map(transactionItem),
    uncles.map(sealedHeaderItems),
    ...(block.withdrawalsRoot ? [(block.withdrawals ?? []).map(withdrawalItems)] : []),
  ];
  const receiptItems = receipts.map((receipt, index) =>
    receiptItem(receipt, Number(block.transactions[index]?.type ?? 0)),
  );
  return {
    header: toRlp(header),
    body: toRlp(body),
    block: toRlp([header, ...body]),
    receipts: receiptItems.map((item) => (typeof item === "string" ? item : toRlp(item))),
    receiptList: toRlp(receiptItems),
  };
}

export const RAW_BLOCK = "debug_getRawBlock";
export const RAW_RECEIPTS = "debug_getRawReceipts";

const encoded = new WeakMap<BlockWithReceipts, RlpBlock>();

/** The result of either raw method. For a block that it lacks, geth gives no bytes, and null for the receipts. */
export function rawResult(method: string, found?: BlockWithReceipts, uncles?: readonly Header[]): Hex | Hex[] | null {
  if (!found) return method === RAW_BLOCK ? "0x" : null;
  const rlp = encoded.get(found) ?? rlpOf(found, uncles);
  encoded.set(found, rlp);
  return method === RAW_BLOCK ? rlp.block : rlp.receipts;
}
