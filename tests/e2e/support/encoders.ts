// How an execution block encodes a receipt, by viem.

import { concat, type Hex, toRlp } from "viem";
import { scalar } from "../../../tools/devnet/header.ts";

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

export function receiptBytes({ type, outcome, cumulativeGas, bloom, logs, extras = [] }: ReceiptFields): Hex {
  const logItems = logs.map(({ address, topics, data }) => [address, topics, data]);
  return concat([scalar(type), toRlp([outcome, scalar(cumulativeGas), bloom, logItems, ...extras.map(scalar)])]);
}
