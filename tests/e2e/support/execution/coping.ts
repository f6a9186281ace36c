// One short chain, and the two ways in which a sync of it from a node with quirks may end.

import assert from "node:assert/strict";
import { assertFailed, type Flags } from "../commands.ts";
import { assertHoldsChain } from "./checks.ts";
import { syncRpc, trySyncRpc } from "./commands.ts";
import { CHAIN_IDS, type ExecutionChain, makeChain } from "./made-up-chain.ts";
import { asksForWholeBlock, type Call, type ExecutionNode, type Quirks, serveExecution } from "./node.ts";

export const LENGTH = 16;
export const AFFECTED = 6;
export const STRICT: Flags = { strict: true };
export const chain = await makeChain(CHAIN_IDS.unknown, [0, LENGTH]);

export const isBlockReceipts = ({ method }: Call) => method === "eth_getBlockReceipts";
export const blocksAskedOf = ({ calls }: ExecutionNode) =>
  calls.filter(asksForWholeBlock).map(({ block }) => Number(block));

/** The quirk took effect, and the store is as from an honest node. */
export async function assertCopesWith(quirks: Quirks, flags: Flags = {}): Promise<ExecutionNode> {
  const node = await serveExecution(chain, quirks);
  await assertHoldsChain(await syncRpc(node, { ...STRICT, ...flags }), chain);
  assert.notEqual(node.misdeeds, 0, "the quirk never took effect");
  return node;
}

/** The only chunk fails, and nothing of it is stored. */
export async function assertFailsOn(
  told: ExecutionChain,
  quirks: Quirks,
  reason: RegExp,
  flags: Flags = {},
): Promise<void> {
  const result = await trySyncRpc(await serveExecution(told, quirks), flags);
  assertFailed(result, reason);
  await assertHoldsChain(result.store, chain, { ranges: [] });
}
