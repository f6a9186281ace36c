// A node that shows as much of a chain in memory as a test says, which is far cheaper than anvil.

import { EXECUTION } from "../follow-layers.ts";
import type { Source } from "../follow-process.ts";
import { untilFileEndsAt } from "../follow-store.ts";
import type { ExecutionChain } from "./made-up-chain.ts";
import { asksForWholeBlock, headerOf, NULL, serveExecution } from "./node.ts";

export interface Heights {
  head: number;
  finalized: number;
}

export type MovingNode = Source & Heights;

/** The chain must begin with block 0. A test moves the node by setting its heights. */
export async function serveMoving(chain: ExecutionChain, heights: Heights): Promise<MovingNode> {
  const node = { layer: EXECUTION, url: "", ...heights };
  const { url } = await serveExecution(chain, {
    answer(call) {
      const [id] = call.params;
      if (id !== "latest" && id !== "finalized") return Number(call.block) > node.head && NULL;
      const found = chain.blocks[id === "latest" ? node.head : node.finalized];
      return { result: asksForWholeBlock(call) ? found.block : headerOf(found) };
    },
  });
  return Object.assign(node, { url });
}

/** Adds one block, with finality as far behind as it was, and waits until a follower has it in a Parquet store. */
export async function addBlock(node: MovingNode, store: string): Promise<void> {
  node.finalized++;
  await untilFileEndsAt(node, store, ++node.head);
}
