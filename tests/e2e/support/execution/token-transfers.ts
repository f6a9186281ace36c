// The expected token transfers of a log, by viem's own ABIs of the three standards.

import {
  type AbiEvent,
  type AbiParameter,
  concat,
  decodeAbiParameters,
  encodeAbiParameters,
  erc20Abi,
  erc721Abi,
  erc1155Abi,
  getAbiItem,
  type Hex,
  toEventSelector,
} from "viem";
import { amount, type Row } from "../rows.ts";
import { addressOf } from "./quantities.ts";

const SYSTEM_ADDRESS = "0xfffffffffffffffffffffffffffffffffffffffe";

/** An event's arguments in order: its parties, then what moved. */
type Arguments = readonly unknown[];

/** A token's id, if it has one, and how much of it moved. */
type Move = [id: bigint | null, amount: bigint];

interface TransferEvent {
  standard: string;
  event: AbiEvent;
  moves(values: Arguments): Move[];
}

function batchMoves(values: Arguments): Move[] {
  const [ids, amounts] = values as [bigint[], bigint[]];
  return ids.length === amounts.length ? ids.map((id, index) => [id, amounts[index] as bigint]) : [];
}

const EVENTS: readonly TransferEvent[] = [
  {
    standard: "erc20",
    event: getAbiItem({ abi: erc20Abi, name: "Transfer" }),
    moves: ([value]) => [[null, value as bigint]],
  },
  {
    standard: "erc721",
    event: getAbiItem({ abi: erc721Abi, name: "Transfer" }),
    moves: ([id]) => [[id as bigint, 1n]],
  },
  {
    standard: "erc1155",
    event: getAbiItem({ abi: erc1155Abi, name: "TransferSingle" }),
    moves: (values) => [values as Move],
  },
  { standard: "erc1155", event: getAbiItem({ abi: erc1155Abi, name: "TransferBatch" }), moves: batchMoves },
];

/** viem forgives spare bytes and dirty addresses, so only what encodes back to the same bytes is taken. */
function decodeExactly(parameters: readonly AbiParameter[], bytes: Hex): Arguments | undefined {
  if (parameters.length === 0) return bytes === "0x" ? [] : undefined;
  try {
    const values = decodeAbiParameters(parameters, bytes);
    return encodeAbiParameters(parameters, values) === bytes ? values : undefined;
  } catch {
    return undefined;
  }
}

/** In all of these events the indexed arguments come first. */
function argumentsOf(event: AbiEvent, log: Row): Arguments | undefined {
  if (log.topic0 !== toEventSelector(event)) return undefined;
  const topics = [log.topic1, log.topic2, log.topic3].filter((topic) => topic !== null) as Hex[];
  const indexedCount = event.inputs.filter((input) => input.indexed).length;
  const indexed = decodeExactly(event.inputs.slice(0, indexedCount), concat(["0x", ...topics]));
  const others = decodeExactly(event.inputs.slice(indexedCount), log.data as Hex);
  return indexed && others && [...indexed, ...others];
}

/** Takes a row of `logs`. */
export function tokenTransferRows(log: Row): Row[] {
  if (log.address === SYSTEM_ADDRESS) return [];
  return EVENTS.flatMap(({ standard, event, moves }) => {
    const values = argumentsOf(event, log);
    if (!values) return [];
    const parties = values.filter((value) => typeof value === "string");
    return moves(values.slice(parties.length)).map(([id, moved], batchIndex) => ({
      block_hash: log.block_hash ?? null,
      log_index: log.log_index ?? null,
      batch_index: batchIndex,
      transaction_index: log.transaction_index ?? null,
      transaction_hash: log.transaction_hash ?? null,
      token_address: log.address ?? null,
      standard,
      operator: addressOf(parties.at(-3)),
      from_address: addressOf(parties.at(-2)),
      to_address: addressOf(parties.at(-1)),
      token_id: id?.toString() ?? null,
      ...amount("amount", moved),
    }));
  });
}
