// The rows that a node's JSON replies must give, where nothing can work the values out a second time.

import { computeTimeAtSlot } from "@lodestar/state-transition";
import type { Network } from "./oracle-loose-blocks.ts";
import { integer, type Row, timestamp, type Value } from "./rows.ts";

/** The API's integers, which are decimal text, become numbers. Other values stay as they are. */
export function columnsOf(item: object): Row {
  const value = (field: Value): Value => (/^-?\d+$/.test(String(field)) ? integer(BigInt(String(field))) : field);
  return Object.fromEntries(
    Object.entries(item).map(([name, field]) => [name, Array.isArray(field) ? field.map(value) : value(field)]),
  );
}

export function rowAt({ config, genesisTime }: Network, slot: number, item: object): Row {
  return { ...columnsOf(item), slot, slot_timestamp: timestamp(computeTimeAtSlot(config, slot, genesisTime)) };
}
