// How an execution block encodes what it commits to, by EthereumJS and viem.

import { createMPT } from "@ethereumjs/mpt";
import { concat, type Hex, hexToBytes, toBytes, toHex, toRlp } from "viem";

type Quantity = Hex | number;

interface ReceiptFields {
  type: Quantity;
  /** The status as a `scalar`, or before Byzantium the state root. */
  outcome: Hex;
  cumulativeGas: Quantity;
  bloom: Hex;
  logs: readonly { address: Hex; topics: readonly Hex[]; data: Hex }[];
  extras?: readonly Quantity[];
}

export const scalar = (value: Quantity): Hex => (BigInt(value) === 0n ? "0x" : toHex(toBytes(BigInt(value))));

export async function listRoot(values: readonly Hex[]): Promise<Hex> {
  const trie = await createMPT();
  for (const [index, value] of values.entries()) await trie.put(toRlp(scalar(index), "bytes"), hexToBytes(value));
  return toHex(trie.root());
}

export function receiptBytes({ type, outcome, cumulativeGas, bloom, logs, extras = [] }: ReceiptFields): Hex {
  const logItems = logs.map(({ address, topics, data }) => [address, topics, data]);
  return concat([scalar(type), toRlp([outcome, scalar(cumulativeGas), bloom, logItems, ...extras.map(scalar)])]);
}
