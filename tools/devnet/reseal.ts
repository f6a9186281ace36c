// Turns a block of anvil's into one that a beacon chain could have asked for: anvil takes no values from consensus.

import { createMPT } from "@ethereumjs/mpt";
import { fromRlp, type Hex, hexToBytes, keccak256, size, toHex, toRlp, type Withdrawal } from "viem";
import type { BlockJson, BlockWithReceipts } from "./json-rpc.ts";

/** A field that the block's fork lacks is `undefined`, which takes it out of anvil's header. */
export type ConsensusFields = Pick<BlockJson, "parentHash" | "timestamp" | "mixHash"> & {
  withdrawals: Withdrawal[] | undefined;
  parentBeaconBlockRoot: Hex | undefined;
  requestsHash: Hex | undefined;
};

type RlpItem = Hex | RlpItem[];

/** RLP writes a number with no leading zeros, and zero as no bytes. */
function scalar(value: Hex | number): Hex {
  return BigInt(value) === 0n ? "0x" : toHex(hexToBytes(toHex(BigInt(value))));
}

function headerItems(block: BlockJson): Hex[] {
  const optionalScalar = (value: Hex | null | undefined): Hex | undefined => (value ? scalar(value) : undefined);
  return [
    block.parentHash,
    block.sha3Uncles,
    block.miner,
    block.stateRoot,
    block.transactionsRoot,
    block.receiptsRoot,
    block.logsBloom,
    ...[block.difficulty, block.number, block.gasLimit, block.gasUsed, block.timestamp].map(scalar),
    block.extraData,
    block.mixHash,
    block.nonce,
    optionalScalar(block.baseFeePerGas),
    block.withdrawalsRoot,
    optionalScalar(block.blobGasUsed),
    optionalScalar(block.excessBlobGas),
    block.parentBeaconBlockRoot,
    block.requestsHash,
  ].filter((item) => item !== undefined);
}

function withdrawalItems({ index, validatorIndex, address, amount }: Withdrawal): Hex[] {
  return [scalar(index), scalar(validatorIndex), address, scalar(amount)];
}

async function listRoot(values: readonly Hex[]): Promise<Hex> {
  const trie = await createMPT();
  for (const [index, value] of values.entries()) await trie.put(toRlp(scalar(index), "bytes"), hexToBytes(value));
  return toHex(trie.root());
}

/** In a block's body a legacy transaction is a list, and a typed one is a string. */
function bodyItem(transaction: Hex): RlpItem {
  return Number(transaction.slice(0, 4)) >= 0xc0 ? (fromRlp(transaction) as RlpItem) : transaction;
}

function withoutSidecar<Transaction extends object>(transaction: Transaction): Transaction {
  return { ...transaction, blobs: undefined, commitments: undefined, proofs: undefined };
}

/** `transactions` are the block's own in their plain form; anvil builds its root over blob sidecars as well. */
export async function reseal(
  mined: BlockWithReceipts,
  transactions: readonly Hex[],
  fields: ConsensusFields,
): Promise<BlockWithReceipts> {
  const withdrawals = fields.withdrawals?.map(withdrawalItems);
  const unsealed: BlockJson = {
    ...mined.block,
    ...fields,
    transactionsRoot: await listRoot(transactions),
    withdrawalsRoot: withdrawals && (await listRoot(withdrawals.map((items) => toRlp(items)))),
    // These came with the beacon root, in Cancun.
    ...(fields.parentBeaconBlockRoot ? {} : ({ blobGasUsed: undefined, excessBlobGas: undefined } as object)),
  };
  const header = headerItems(unsealed);
  const hash = keccak256(toRlp(header));
  const encoded = toRlp([header, transactions.map(bodyItem), [], ...(withdrawals ? [withdrawals] : [])]);
  const inBlock = { blockHash: hash, blockTimestamp: fields.timestamp };
  return {
    block: {
      ...unsealed,
      hash,
      size: toHex(size(encoded)),
      transactions: unsealed.transactions.map((transaction) => ({ ...withoutSidecar(transaction), ...inBlock })),
    },
    // As on other nodes, a receipt has no timestamp, and a blob gas price only if it has blobs.
    receipts: mined.receipts.map((receipt) => ({
      ...receipt,
      blockHash: hash,
      blockTimestamp: undefined,
      blobGasPrice: receipt.type === "0x3" ? receipt.blobGasPrice : undefined,
      logs: receipt.logs.map((log) => ({ ...log, ...inBlock })),
    })),
  };
}
