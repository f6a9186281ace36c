// A loopback node that also gives the RLP of a chain in memory, and checks of which form a store and a node have seen.

import assert from "node:assert/strict";
import { RAW_BLOCK, RAW_RECEIPTS, rawResult } from "../../../../tools/devnet/rlp-blocks.ts";
import type { Flags, Range } from "../commands.ts";
import type { Row } from "../rows.ts";
import { type BlockPlan, CHAIN_IDS, type ExecutionChain, makeChain, numberOf } from "./made-up-chain.ts";
import { type Answer, asksForWholeBlock, type Call, type ExecutionNode, type Quirks, serveExecution } from "./node.ts";
import { type BlockWithUncles, rlpOf, withSize } from "./rlp-blocks.ts";

export { RAW_BLOCK, RAW_RECEIPTS };

export interface RlpChain extends ExecutionChain {
  blocks: BlockWithUncles[];
}

export const RLP: Flags = { wire: "rlp" };

export const asksForRlp = ({ method }: Pick<Call, "method">): boolean => [RAW_BLOCK, RAW_RECEIPTS].includes(method);

export const sized = <Chain extends RlpChain>(chain: Chain): Chain => ({
  ...chain,
  blocks: chain.blocks.map(withSize),
});

/** By default of a chain id for which RLP is asked. */
export async function makeRlpChain(range: Range, id = CHAIN_IDS.unknown, plan: BlockPlan = {}): Promise<RlpChain> {
  return sized(await makeChain(id, range, () => plan));
}

export function rlpAnswer({ blocks }: RlpChain, call: Call): Answer | false {
  const found = blocks.find((fetched) => numberOf(fetched) === call.block);
  return asksForRlp(call) && { result: rawResult(call.method, found, found?.uncles) };
}

export function serveRlp(chain: RlpChain, quirks: Quirks = {}): Promise<ExecutionNode> {
  return serveExecution(chain, { ...quirks, answer: (call) => quirks.answer?.(call) || rlpAnswer(chain, call) });
}

/** The numbers of the blocks that were asked for in each form, in order and once each. */
export function formsAskedOf({ calls }: ExecutionNode): { json: number[]; rlp: number[] } {
  const numbers = (asks: (call: Call) => boolean) =>
    [...new Set(calls.filter(asks).map(({ block }) => Number(block)))].sort((a, b) => a - b);
  return { json: numbers(asksForWholeBlock), rlp: numbers(({ method }) => method === RAW_BLOCK) };
}

export function numbersKeptAsRlp(rawBlocks: Row[]): number[] {
  return rawBlocks.filter(({ payload }) => String(payload).startsWith("0x")).map((row) => Number(row.block_number));
}

/** The rows of `raw_blocks` are the RLP of these blocks, which have no blobs or a blob fee rule that is known. */
export function assertKeptAsRlp(rawBlocks: Row[], blocks: readonly BlockWithUncles[]): void {
  assert.deepEqual(numbersKeptAsRlp(rawBlocks), blocks.map(numberOf));
  for (const [index, fetched] of blocks.entries()) {
    const { block, receiptList } = rlpOf(fetched, fetched.uncles);
    assert.ok(rawBlocks[index].payload === block, `the payload of block ${numberOf(fetched)} is not its RLP`);
    assert.ok(
      rawBlocks[index].receipts === receiptList,
      `the receipts of block ${numberOf(fetched)} are not their RLP`,
    );
  }
}
