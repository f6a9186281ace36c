// Where a store's history lies. Both layers use the same numbers: slot N holds block N.
//
//   start      paddingStart                          paddingEnd      end
//     | real ... | padding ...                          | real ...    | blocks that the measurements add ...

import { FIRST_BLOCK } from "../chain/execution-block.ts";
import { SECONDS_PER_SLOT } from "../nodes/beacon-node.ts";

export const CHUNK_SIZE = 100;
export const SLOTS_PER_DAY = 86_400 / SECONDS_PER_SLOT;
/** A midnight, so that each daily snapshot is of a chunk's last slot. */
export const GENESIS_TIME = Date.UTC(2001, 0, 1) / 1000;

export const OLDEST_REAL_CHUNKS = 8;
const NEWEST_REAL_CHUNKS = 2;
export const LEAST_CHUNKS = 2 * (OLDEST_REAL_CHUNKS + NEWEST_REAL_CHUNKS);

export interface Layout {
  chunks: number;
  start: number;
  paddingStart: number;
  paddingEnd: number;
  end: number;
}

/**
 * Stores of any size up to `mostChunks` end at the same block, so that they are measured on the same blocks.
 * The padding ends with a day, so that no snapshot falls among those blocks.
 */
export function layoutOf(chunks: number, mostChunks: number): Layout {
  const paddingEnd = Math.ceil((FIRST_BLOCK + mostChunks * CHUNK_SIZE) / SLOTS_PER_DAY) * SLOTS_PER_DAY;
  const end = paddingEnd + NEWEST_REAL_CHUNKS * CHUNK_SIZE;
  const start = end - chunks * CHUNK_SIZE;
  return { chunks, start, paddingStart: start + OLDEST_REAL_CHUNKS * CHUNK_SIZE, paddingEnd, end };
}
