// Turns a block of anvil's into one that a beacon chain could have asked for: anvil takes no values from consensus.

import { fromRlp, type Hex, keccak256, size, toHex, toRlp } from "viem";
import type { ConsensusFields } from "./consensus-fields.ts";
import { headerItems, listRoot, withdrawalItems, withdrawalsRoot } from "./header.ts";
import type { BlockJson, BlockWithReceipts } from "./json-rpc.ts";
import type { RlpItem } from "./rlp-blocks.ts";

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
    withdrawalsRoot: fields.withdrawals && (await withdrawalsRoot(fields.withdrawals)),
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
