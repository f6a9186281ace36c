// The RLP of a block and its receipts, which the devnet serves too, and blocks that are made to fit theirs.

import { fromRlp, keccak256, size, toHex, toRlp } from "viem";
import type { Header } from "../../../../tools/devnet/header.ts";
import type { BlockJson, BlockWithReceipts } from "../../../../tools/devnet/json-rpc.ts";
import { type RlpItem, rlpOf } from "../../../../tools/devnet/rlp-blocks.ts";

export { type RlpBlock, type RlpItem, rlpOf } from "../../../../tools/devnet/rlp-blocks.ts";

export interface BlockWithUncles extends BlockWithReceipts {
  uncles?: Header[];
}

/** With the `size` that a node would tell. */
export function withSize<Fetched extends BlockWithUncles>(fetched: Fetched): Fetched {
  return { ...fetched, block: { ...fetched.block, size: toHex(size(rlpOf(fetched, fetched.uncles).block)) } };
}

/** A block with these changes to its header and with these uncles, under the hash that then fits. */
export function resealed(
  fetched: BlockWithReceipts,
  changes: Partial<BlockJson>,
  uncles: Header[] = [],
): BlockWithUncles {
  const headerOf = (header: Header) => rlpOf({ block: { ...header, transactions: [] } as never, receipts: [] }).header;
  const sha3Uncles = keccak256(toRlp(uncles.map((uncle) => fromRlp(headerOf(uncle)) as RlpItem)));
  const header = { ...fetched.block, ...changes, sha3Uncles };
  const blockHash = keccak256(headerOf(header));
  const placed = <Item>(item: Item): Item => ({ ...item, blockHash });
  return withSize({
    block: {
      ...header,
      hash: blockHash,
      uncles: uncles.map((uncle) => keccak256(headerOf(uncle))),
      transactions: header.transactions.map(placed),
    },
    receipts: fetched.receipts.map((receipt) => ({ ...placed(receipt), logs: receipt.logs.map(placed) })),
    uncles,
  });
}
