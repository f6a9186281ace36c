// Properly signed transactions of every type. Nothing executes them, so nonces need not be consecutive.

import { ForkSeq } from "@lodestar/params";
import { commitmentsToVersionedHashes, hexToBytes, parseEther, parseGwei, type TransactionSerializable } from "viem";
import { type PrivateKeyAccount, privateKeyToAccount } from "viem/accounts";
import { bytesFromLabel, hexFromLabel } from "./bytes.ts";
import { CHAIN_ID } from "./network.ts";

export interface TransactionContext {
  fork: ForkSeq;
  blockNumber: number;
  baseFeePerGas: bigint;
  blobCommitments: Uint8Array[];
}

/** An EIP-2718 envelope of a type that Ethereum does not define. */
export const UNKNOWN_TRANSACTION: Uint8Array = Uint8Array.of(0x7d, ...bytesFromLabel("unknown transaction", 40));

const senders = new Map<number, PrivateKeyAccount>();

function sender(index: number): PrivateKeyAccount {
  const account = senders.get(index) ?? privateKeyToAccount(hexFromLabel(`sender ${index}`, 32));
  senders.set(index, account);
  return account;
}

/** The transactions that are valid in any block after the merge. */
function everydayTransactions({ blockNumber, baseFeePerGas }: TransactionContext): TransactionSerializable[] {
  const chainId = CHAIN_ID;
  const to = hexFromLabel(`recipient ${blockNumber % 5}`, 20);
  const data = hexFromLabel(`call ${blockNumber}`, 68);
  const gasPrice = baseFeePerGas + parseGwei("3");
  const fees = { maxFeePerGas: 2n * gasPrice, maxPriorityFeePerGas: parseGwei("2") };
  const feesAtTheCap = { maxFeePerGas: baseFeePerGas + 7n, maxPriorityFeePerGas: parseGwei("1") };
  const accessList = [{ address: to, storageKeys: [hexFromLabel("key 1", 32), hexFromLabel("key 2", 32)] }];
  const valueAbove64Bits = parseEther("123456.789012345678901234");
  return [
    // No chain id: signed as before EIP-155.
    { type: "legacy", to, value: parseEther("1"), gas: 21_000n, gasPrice },
    { type: "legacy", chainId, to, data, gas: 60_000n, gasPrice },
    { type: "eip2930", chainId, to, data, value: 1n, gas: 70_000n, gasPrice, accessList },
    { type: "eip1559", chainId, to, value: valueAbove64Bits, gas: 21_000n, ...fees },
    { type: "eip1559", chainId, to, data, gas: 80_000n, ...feesAtTheCap, accessList },
    // No recipient: creates a contract.
    { type: "eip1559", chainId, data: hexFromLabel("init code", 300), gas: 500_000n, ...fees },
    { type: "eip1559", chainId, to, data: "0x00", gas: 22_000n, ...fees, maxPriorityFeePerGas: 0n },
  ];
}

/** A block's transactions: up to three everyday ones in turn, one for its blobs, and at times a delegation. */
export async function signedTransactions(context: TransactionContext): Promise<Uint8Array[]> {
  const { fork, blockNumber, baseFeePerGas, blobCommitments } = context;
  const everyday = everydayTransactions(context);
  const first = blockNumber % everyday.length;
  const transactions = everyday.slice(first, first + (blockNumber % 4));

  const call = {
    chainId: CHAIN_ID,
    to: hexFromLabel("contract", 20),
    gas: 100_000n,
    maxFeePerGas: 3n * baseFeePerGas,
    maxPriorityFeePerGas: parseGwei("1"),
  };
  if (blobCommitments.length > 0) {
    const blobVersionedHashes = commitmentsToVersionedHashes({ commitments: blobCommitments, to: "hex" });
    transactions.push({ ...call, type: "eip4844", maxFeePerBlobGas: parseGwei("5"), blobVersionedHashes });
  }
  if (fork >= ForkSeq.electra && blockNumber % 5 === 0) {
    const delegation = { chainId: CHAIN_ID, address: call.to, nonce: blockNumber };
    transactions.push({ ...call, type: "eip7702", authorizationList: [await sender(9).signAuthorization(delegation)] });
  }

  const signed = transactions.map((transaction, index) =>
    sender(index).signTransaction({ ...transaction, nonce: blockNumber - 1 }),
  );
  return (await Promise.all(signed)).map((hex) => hexToBytes(hex));
}
