// The encoding of an execution header, and the trie roots in it.

import { createMPT } from "@ethereumjs/mpt";
import { type Hex, hexToBytes, toHex, toRlp, type Withdrawal } from "viem";
import type { BlockJson } from "./json-rpc.ts";

type FirstFields =
  | "parentHash"
  | "sha3Uncles"
  | "miner"
  | "stateRoot"
  | "transactionsRoot"
  | "receiptsRoot"
  | "logsBloom"
  | "difficulty"
  | "number"
  | "gasLimit"
  | "gasUsed"
  | "timestamp"
  | "extraData"
  | "mixHash"
  | "nonce";
type LaterHashes = "withdrawalsRoot" | "parentBeaconBlockRoot" | "requestsHash" | "blockAccessListHash";
type LaterNumbers = "baseFeePerGas" | "blobGasUsed" | "excessBlobGas" | "slotNumber";

/** A header of any fork: what came after the first may be absent. */
export type Header = Pick<BlockJson, FirstFields> &
  Partial<Record<LaterHashes, Hex> & Record<LaterNumbers, Hex | null>>;

/** RLP writes a number with no leading zeros, and zero as no bytes. */
export function scalar(value: Hex | number): Hex {
  return BigInt(value) === 0n ? "0x" : toHex(hexToBytes(toHex(BigInt(value))));
}

export function headerItems(block: Header): Hex[] {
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
    block.blockAccessListHash,
    optionalScalar(block.slotNumber),
  ].filter((item) => item !== undefined && item !== null);
}

export function withdrawalItems({ index, validatorIndex, address, amount }: Withdrawal): Hex[] {
  return [scalar(index), scalar(validatorIndex), address, scalar(amount)];
}

export async function listRoot(values: readonly Hex[]): Promise<Hex> {
  const trie = await createMPT();
  for (const [index, value] of values.entries()) await trie.put(toRlp(scalar(index), "bytes"), hexToBytes(value));
  return toHex(trie.root());
}

export function withdrawalsRoot(withdrawals: readonly Withdrawal[]): Promise<Hex> {
  return listRoot(withdrawals.map((withdrawal) => toRlp(withdrawalItems(withdrawal))));
}
