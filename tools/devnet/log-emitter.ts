// A contract that emits whatever logs its call data describes, so that token traffic needs no compiler.

import { concat, type Hex, size, toHex, zeroHash } from "viem";

export interface LogDescription {
  topics: Hex[];
  data: Hex;
}

/** The call data is a run of records: these six words, then the log's data. */
const FIELDS = ["topic0", "topic1", "topic2", "topic3", "topicCount", "dataSize"] as const;

const push = (byte: number): string => `60${byte.toString(16).padStart(2, "0")}`;

/** The first word of memory is the offset of the record in hand, and the log's data is copied to just after it. */
const RECORD = "5f51"; // PUSH0 MLOAD
const DATA_IN_MEMORY = push(32);
const DATA_IN_CALL = `${RECORD}${push(32 * FIELDS.length)}01`; // ADD

const field = (name: (typeof FIELDS)[number]): string => `${RECORD}${push(32 * FIELDS.indexOf(name))}0135`; // ADD CALLDATALOAD

const LOG_TABLE = 0x03;
const LOG_TABLE_ENTRY_BYTES = 5;
const NEXT_RECORD = 0x1c;
const EMIT = 0x25;

export const LOG_EMITTER_CODE: Hex = `0x${[
  `${push(NEXT_RECORD)}56`, // JUMP
  // LOG_TABLE. The topics that a log does not use stay on the stack, where they do no harm.
  ...[0, 1, 2, 3, 4].map((topicCount) => `5ba${topicCount}${push(NEXT_RECORD)}56`), // JUMPDEST LOGn JUMP
  // NEXT_RECORD
  `5b${RECORD}3611${push(EMIT)}5700`, // JUMPDEST CALLDATASIZE GT JUMPI STOP
  // EMIT
  `5b${field("dataSize")}${DATA_IN_CALL}${DATA_IN_MEMORY}37`, // JUMPDEST CALLDATACOPY
  ...(["topic3", "topic2", "topic1", "topic0", "dataSize"] as const).map(field),
  DATA_IN_MEMORY,
  `${field("topicCount")}${push(LOG_TABLE_ENTRY_BYTES)}02${push(LOG_TABLE)}01`, // MUL ADD
  `${DATA_IN_CALL}${field("dataSize")}015f52`, // ADD PUSH0 MSTORE
  "56", // JUMP
].join("")}`;

export const word = (value: bigint | number): Hex => toHex(value, { size: 32 });

export function callEmitting(logs: readonly LogDescription[]): Hex {
  return concat(
    logs.flatMap(({ topics, data }) => [
      ...[0, 1, 2, 3].map((position) => topics[position] ?? zeroHash),
      word(topics.length),
      word(size(data)),
      data,
    ]),
  );
}
