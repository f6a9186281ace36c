// Era files of execution chains that tests have in memory.

import { rlpOf } from "../../../../tools/devnet/rlp-blocks.ts";
import type { BlockParts } from "../../../../tools/era/execution-files.ts";
import type { Range } from "../commands.ts";
import { type ExecutionChain, numberOf } from "../execution/made-up-chain.ts";

export const SEPOLIA_ID = 11_155_111;

export function partsOf({ blocks }: ExecutionChain, [start, end]: Range = [0, Infinity]): BlockParts[] {
  return blocks.filter((fetched) => numberOf(fetched) >= start && numberOf(fetched) < end).map((one) => rlpOf(one));
}
