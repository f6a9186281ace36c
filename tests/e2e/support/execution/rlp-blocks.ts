// The RLP of a block and its receipts. The devnet serves it too, so it is written there.

export { type RlpBlock, type RlpItem, rlpOf } from "../../../../tools/devnet/rlp-blocks.ts";
