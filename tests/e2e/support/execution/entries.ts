// Transactions with their receipts, for chains that tests make up. Nothing executes them.

import {
  concat,
  encodeEventTopics,
  erc20Abi,
  formatTransactionRequest,
  type Hex,
  keccak256,
  parseSignature,
  parseTransaction,
  stringToHex,
  type TransactionSerializable,
  toHex,
  toRlp,
  zeroAddress,
} from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { serializeTransaction as serializeOnOpStack } from "viem/op-stack";
import { hexFromLabel } from "../../../../tools/devnet/bytes.ts";
import { scalar } from "../../../../tools/devnet/header.ts";

export interface Outcome {
  status?: Hex;
  /** In place of a status, before Byzantium. */
  root?: Hex;
  logs: { address: Hex; topics: Hex[]; data: Hex }[];
  depositNonce?: Hex;
  depositReceiptVersion?: Hex;
  /** By default each transaction uses the same gas. */
  cumulativeGasUsed?: Hex;
  /** Any other field of the receipt. */
  [field: string]: unknown;
}

/** A transaction and what came of it, before either has a place in a block. */
export interface Entry {
  transaction: { hash: Hex; type: Hex; [field: string]: unknown };
  /** As the transactions root covers it. */
  encoded: Hex;
  outcome: Outcome;
  /** The quantities that the receipts root covers after the logs. */
  hashedExtras?: Hex[];
}

export const SENDER = privateKeyToAccount(hexFromLabel("sender", 32));
export const TOKEN = hexFromLabel("token", 20);

export function success(seed: number): Outcome {
  const args = { from: SENDER.address, to: TOKEN };
  const topics = encodeEventTopics({ abi: erc20Abi, eventName: "Transfer", args }) as Hex[];
  const logs = [seed, seed + 1].map((moved) => ({ address: TOKEN, topics, data: toHex(moved, { size: 32 }) }));
  return { status: "0x1", logs };
}

/** Signed as before EIP-155, so that it fits any chain and any fork. */
async function transfer(nonce: number): Promise<Entry> {
  const fields = { to: TOKEN, value: 1n, gas: 100_000n, gasPrice: 9n, nonce };
  const encoded = await SENDER.signTransaction({ ...fields, type: "legacy" });
  const { r, s, v = 0n } = parseTransaction(encoded);
  const signed = { ...formatTransactionRequest(fields), r, s, v: toHex(v), from: SENDER.address, input: "0x" };
  return { transaction: { ...signed, type: "0x0", hash: keccak256(encoded) }, encoded, outcome: success(nonce) };
}

export function transfers(blockNumber: number): Promise<Entry[]> {
  return Promise.all([0, 1, 2].map((index) => transfer(3 * blockNumber + index)));
}

/** Any transaction that viem can sign, with more fields for its receipt. */
export async function signed(fields: TransactionSerializable, told: Partial<Outcome> = {}): Promise<Entry> {
  const whole = { value: 1n, gas: 100_000n, nonce: 0, ...fields } as TransactionSerializable;
  const encoded = await SENDER.signTransaction(whole);
  const { r, s, v, yParity = 0, type } = parseTransaction(encoded);
  const transaction = {
    ...formatTransactionRequest({ ...whole, type } as Parameters<typeof formatTransactionRequest>[0]),
    ...{ r, s, v: toHex(type === "legacy" ? (v ?? 0n) : yParity), chainId: whole.chainId && toHex(whole.chainId) },
    ...{ hash: keccak256(encoded), from: SENDER.address, input: whole.data ?? "0x" },
  };
  return { transaction: transaction as Entry["transaction"], encoded, outcome: { ...success(0), ...told } };
}

/** An EIP-7702 transaction, encoded by hand because viem would mend a junk y parity. */
export async function delegation(signatures: { yParity: Hex; r: Hex; s: Hex }[]): Promise<Entry> {
  const authorizationList = signatures.map(({ yParity, r, s }) => ({
    chainId: "0x01",
    address: TOKEN,
    nonce: "0x01",
    yParity,
    r,
    s,
  }));
  // In the order of the encoding.
  const fields = {
    ...{ chainId: "0x01", nonce: "0x01", maxPriorityFeePerGas: "0x01", maxFeePerGas: "0x09", gas: "0x9000" },
    ...{ to: TOKEN, value: "0x01", input: "0x", accessList: [], authorizationList },
  };
  const items = Object.values({ ...fields, authorizationList: authorizationList.map(Object.values) });
  const encode = (...signature: Hex[]) => concat(["0x04", toRlp([...(items as Hex[]), ...signature.map(scalar)])]);
  const { r, s, yParity } = parseSignature(await SENDER.sign({ hash: keccak256(encode()) }));
  const encoded = encode(toHex(yParity), r, s);
  const transaction = {
    ...fields,
    yParity: toHex(yParity),
    r,
    s,
    type: "0x4",
    hash: keccak256(encoded),
    from: SENDER.address,
  } as const;
  return { transaction, encoded, outcome: success(0) };
}

export function beforeByzantium({ outcome: { logs }, ...entry }: Entry): Entry {
  return { ...entry, outcome: { root: hexFromLabel(`state after ${entry.transaction.hash}`, 32), logs } };
}

/** The OP stack's unsigned transaction. `told` is what its receipt shows, and `hashedExtras` what the root covers. */
export function deposit(blockNumber: number, told: Partial<Outcome>, hashedExtras: Hex[]): Entry {
  const parties = { sourceHash: hexFromLabel(`source ${blockNumber}`, 32), from: SENDER.address, to: TOKEN };
  const isSystemTx = blockNumber % 2 === 0;
  const encoded = serializeOnOpStack({ type: "deposit", ...parties, mint: 7n, value: 5n, gas: 0x9000n, isSystemTx });
  const quantities = { mint: "0x7", value: "0x5", gas: "0x9000", nonce: "0x0", gasPrice: "0x0" };
  return {
    transaction: { type: "0x7e", hash: keccak256(encoded), ...parties, ...quantities, isSystemTx, input: "0x" },
    encoded,
    outcome: { ...success(blockNumber), ...told },
    hashedExtras,
  };
}

/** Polygon's nodes tell nothing of a state sync but its hash and its logs. */
function stateSync(type: Hex, hash: Hex, encoded: Hex): Entry {
  const zeros = Object.fromEntries(["nonce", "gas", "gasPrice", "value", "v", "r", "s"].map((name) => [name, "0x0"]));
  const transaction = { ...zeros, type, hash, from: zeroAddress, to: zeroAddress, input: "0x" };
  return { transaction, encoded, outcome: success(0) };
}

/** Bor lists it after a block's own transactions, outside every root. */
export function madeUpStateSync(blockNumber: number, blockHash: Hex): Entry {
  const hash = keccak256(concat([stringToHex("matic-bor-receipt-"), toHex(blockNumber, { size: 8 }), blockHash]));
  return stateSync("0x0", hash, "0x");
}

/** From Madhugiri it is inside the roots, with a payload that JSON-RPC does not show. */
export function typedStateSync(): Entry {
  const encoded = concat(["0x7f", hexFromLabel("state sync events", 64)]);
  return stateSync("0x7f", keccak256(encoded), encoded);
}
