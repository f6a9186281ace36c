// A node's answers to `eth_getLogs`, within the limits of its provider.

import type { Hex } from "viem";
import type { BlockWithReceipts } from "../../tools/devnet/json-rpc.ts";
import type { Dice } from "./dice.ts";
import type { PlacedLog } from "./market.ts";

export interface LogService {
  /** Without it the method does not exist. */
  isOffered: boolean;
  mostBlocks?: number;
  /** The logs of one block may be more than this. */
  mostLogs?: number;
  /** Whether a refusal says which limit was passed. */
  explains: boolean;
  hasTimestamps: boolean;
}

export interface Filter {
  fromBlock: Hex;
  toBlock: Hex;
  address?: Hex | Hex[];
  topics?: (Hex | Hex[] | null)[];
}

export type Envelope = { result: unknown } | { error: { code: number; message: string } };

export const failure = (message: string, code = -32000): Envelope => ({ error: { code, message } });

export function logServiceOf(dice: Dice): LogService {
  return {
    isOffered: dice.chance("offered", 92),
    mostBlocks: dice.pick("blocks", [undefined, undefined, 2, 5, 10]),
    mostLogs: dice.pick("logs", [undefined, undefined, 3, 12]),
    explains: dice.chance("explains", 70),
    hasTimestamps: dice.chance("timestamps", 50),
  };
}

function passes({ address, topics = [] }: Filter, log: PlacedLog): boolean {
  const has = (values: Hex | Hex[] | null | undefined, value?: Hex): boolean =>
    !values || [values].flat().some((one) => one.toLowerCase() === value);
  return has(address, log.address) && topics.every((values, position) => has(values, log.topics[position]));
}

/** It leaves out, without a word, the blocks that `blocks` lacks. */
export function getLogs(blocks: readonly BlockWithReceipts[], filter: Filter, service: LogService): Envelope {
  const { isOffered, mostBlocks = Infinity, mostLogs = Infinity, explains, hasTimestamps } = service;
  const refusal = (message: string, code: number): Envelope => (explains ? failure(message, code) : failure("no"));
  const [start, end] = [Number(filter.fromBlock), Number(filter.toBlock) + 1];
  if (!isOffered) return failure("the method eth_getLogs does not exist/is not available", -32601);
  if (end - start > mostBlocks) return refusal(`exceed maximum block range: ${mostBlocks}`, -32000);
  const result = blocks.slice(start, end).flatMap(({ block, receipts }) =>
    receipts
      .flatMap(({ logs }) => logs)
      .filter((log) => passes(filter, log))
      .map((log) => ({ ...log, removed: false, blockTimestamp: hasTimestamps ? block.timestamp : undefined })),
  );
  // A provider that refuses one block for no stated reason leaves no way on.
  if (result.length <= mostLogs || (!explains && end - start === 1)) return { result };
  return refusal(`query returned more than ${mostLogs} results`, -32005);
}
