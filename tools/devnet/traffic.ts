// The transactions that anvil mines. They depend only on the block's number and branch, and on the senders' nonces.

import {
  type Address,
  commitmentToVersionedHash,
  concat,
  fromRlp,
  type Hex,
  pad,
  parseEther,
  parseGwei,
  type SignedAuthorization,
  slice,
  type TransactionSerializable,
  toHex,
  toRlp,
} from "viem";
import { type PrivateKeyAccount, privateKeyToAccount } from "viem/accounts";
import { hexFromLabel } from "./bytes.ts";
import { callEmitting, LOG_EMITTER_CODE } from "./log-emitter.ts";
import { CHAIN_ID } from "./network.ts";
import { SECP256K1_ORDER } from "./secp256k1.ts";
import { erc20Logs, erc721Logs, erc1155Logs, lookAlikeLogs } from "./token-logs.ts";

export interface TrafficOptions {
  /** The last type that the fork knows: 2 before Cancun, 3 before Prague. By default 4. */
  lastTransactionType?: 2 | 3 | 4;
  /** Anvil seals a block with blobs under a transactions root that does not recompute. By default true. */
  blobs?: boolean;
  /** Each number gives other transactions. */
  branch?: number;
  /** A plain transfer that ends the block. */
  closingTransfer?: { to: Address; value: bigint };
  /** Makes the sender of the last transaction the fee recipient, as a builder is. */
  byBuilder?: boolean;
}

const account = (label: string): PrivateKeyAccount => privateKeyToAccount(hexFromLabel(label, 32));

export const SENDERS: readonly PrivateKeyAccount[] = ["alice", "bob", "carol"].map(account);
const DELEGATOR = account("delegator");

export const ERC20 = hexFromLabel("erc20", 20);
const ERC721 = hexFromLabel("erc721", 20);
const ERC1155 = hexFromLabel("erc1155", 20);
const IMPOSTOR = hexFromLabel("impostor", 20);
const REVERTER = hexFromLabel("reverter", 20);

/** EIP-7708 logs transfers of ether from this address, in the very form of ERC-20. */
const SYSTEM_ADDRESS = "0xfffffffffffffffffffffffffffffffffffffffe";

/** The code that must be in place before the first block. */
export const CONTRACTS: ReadonlyMap<Address, Hex> = new Map([
  ...([ERC20, ERC721, ERC1155, IMPOSTOR, SYSTEM_ADDRESS] as const).map((at): [Address, Hex] => [at, LOG_EMITTER_CODE]),
  [REVERTER, "0x5f5ffd"], // PUSH0 PUSH0 REVERT
]);

const INIT_CODE = "0x60015ff3"; // PUSH1 1 PUSH0 RETURN

/** Every blob is all zeros, whose commitment and proof are both the point at infinity: no KZG library is needed. */
export const BLOB_COMMITMENT: Hex = pad("0xc0", { dir: "right", size: 48 });
const BLOB = toHex(new Uint8Array(131_072));

const GAS_PRICE = parseGwei("20");
const FEES = { chainId: CHAIN_ID, maxFeePerGas: GAS_PRICE, maxPriorityFeePerGas: parseGwei("2") };

function everydayTransactions(seed: number): TransactionSerializable[] {
  const priced = { chainId: CHAIN_ID, gasPrice: GAS_PRICE };
  const accessList = [
    { address: ERC721, storageKeys: [hexFromLabel("key 1", 32), hexFromLabel("key 2", 32)] },
    { address: ERC20, storageKeys: [] },
  ];
  return [
    { type: "legacy", ...priced, to: ERC20, data: callEmitting(erc20Logs(seed)) },
    { type: "eip2930", ...priced, to: ERC721, data: callEmitting(erc721Logs(seed)), accessList },
    { type: "eip1559", ...FEES, to: REVERTER, data: toHex(seed, { size: 4 }) },
    { type: "eip1559", ...FEES, to: ERC1155, data: callEmitting(erc1155Logs(seed)), maxPriorityFeePerGas: GAS_PRICE },
    { type: "eip1559", ...FEES, data: INIT_CODE, value: BigInt(seed) },
    { type: "eip1559", ...FEES, to: IMPOSTOR, data: callEmitting(lookAlikeLogs(seed)), accessList },
    { type: "eip1559", ...FEES, to: SYSTEM_ADDRESS, data: callEmitting(erc20Logs(seed)), maxPriorityFeePerGas: 0n },
  ];
}

/** One that is good, its twin with `s` in the upper half, and one from which no key can be recovered. */
async function authorizations(seed: number): Promise<SignedAuthorization[]> {
  const delegation = { chainId: seed % 2 === 0 ? CHAIN_ID : 0, address: ERC20, nonce: seed };
  const { r, s, yParity = 0 } = await DELEGATOR.signAuthorization(delegation);
  return [
    { ...delegation, r, s, yParity },
    { ...delegation, r, s: toHex(SECP256K1_ORDER - BigInt(s)), yParity: 1 - yParity },
    // No point of the curve has 5 as its x.
    { ...delegation, r: "0x05", s, yParity },
  ];
}

async function unsignedTransactions(number: number, options: TrafficOptions): Promise<TransactionSerializable[]> {
  const { lastTransactionType = 4, blobs = true, branch = 0, closingTransfer } = options;
  const seed = number + 1000 * branch;
  if (seed % 11 === 0) return [];

  const everyday = everydayTransactions(seed);
  const first = (3 * seed) % everyday.length;
  const transactions: TransactionSerializable[] = [
    // Signed as before EIP-155, and alike on every branch, as a transaction is that a reorg moves to another block.
    { type: "legacy", gasPrice: GAS_PRICE, to: hexFromLabel("recipient", 20), value: parseEther("123.456789") },
    ...everyday.slice(first, first + 3),
  ];
  const call = { ...FEES, to: ERC20, data: callEmitting(erc20Logs(seed + 1)) };
  if (blobs && lastTransactionType >= 3 && seed % 6 === 0) {
    const versionedHash = commitmentToVersionedHash({ commitment: BLOB_COMMITMENT });
    const blobVersionedHashes = seed % 12 === 0 ? [versionedHash, versionedHash] : [versionedHash];
    transactions.push({ ...call, type: "eip4844", maxFeePerBlobGas: parseGwei("5"), blobVersionedHashes });
  }
  if (lastTransactionType >= 4 && seed % 5 === 0) {
    transactions.push({ ...call, type: "eip7702", authorizationList: await authorizations(seed) });
  }
  if (closingTransfer) transactions.push({ type: "eip1559", ...FEES, ...closingTransfer });
  return transactions;
}

export interface SignedTransaction {
  /** As a block holds it. */
  plain: Hex;
  /** As a node takes it: with its blobs, if it has any. */
  pooled: Hex;
}

function withBlobs(plain: Hex, count: number): Hex {
  const each = (item: Hex): Hex[] => Array(count).fill(item);
  const wrapper = [fromRlp(slice(plain, 1)), each(BLOB), each(BLOB_COMMITMENT), each(BLOB_COMMITMENT)];
  return concat([slice(plain, 0, 1), toRlp(wrapper)]);
}

/** The transactions of a block, in order. `nonces` are the next ones of `SENDERS`, who take turns. */
export async function blockTraffic(
  number: number,
  nonces: readonly number[],
  options: TrafficOptions,
): Promise<SignedTransaction[]> {
  const signed = (await unsignedTransactions(number, options)).map(async (transaction, index) => {
    const turn = index % SENDERS.length;
    const nonce = (nonces[turn] as number) + Math.floor(index / SENDERS.length);
    const plain = await (SENDERS[turn] as PrivateKeyAccount).signTransaction({ ...transaction, nonce, gas: 300_000n });
    const blobCount = transaction.blobVersionedHashes?.length ?? 0;
    return { plain, pooled: blobCount > 0 ? withBlobs(plain, blobCount) : plain };
  });
  return Promise.all(signed);
}
