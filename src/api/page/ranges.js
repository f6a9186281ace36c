// Sets of positions, as sorted lists of ranges that do not touch.

/** @import { Range } from "./types.js" */

/**
 * Ranges that are at most `slack` apart become one.
 * @type {(ranges: Range[], slack?: number) => Range[]}
 */
export function merged(ranges, slack = 0) {
  /** @type {Range[]} */
  const set = [];
  for (const { start, end } of ranges.toSorted((a, b) => a.start - b.start)) {
    if (end <= start) continue;
    const last = set.at(-1);
    if (last && start <= last.end + slack) last.end = Math.max(last.end, end);
    else set.push({ start, end });
  }
  return set;
}

/** @type {(ranges: Range[], removed: Range[]) => Range[]} */
export function without(ranges, removed) {
  const holes = merged(removed);
  const left = [];
  let next = 0;
  for (let { start, end } of merged(ranges)) {
    for (let hole = holes[next]; hole && hole.start < end; hole = holes[++next]) {
      if (hole.start > start) left.push({ start, end: hole.start });
      start = Math.max(start, hole.end);
      if (hole.end > end) break;
    }
    if (start < end) left.push({ start, end });
  }
  return left;
}

/** @type {(ranges: Range[]) => Range | undefined} */
export const hullOf = (ranges) => merged(ranges, Infinity)[0];

/** @type {(ranges: Range[]) => number} */
export const sizeOf = (ranges) => ranges.reduce((size, { start, end }) => size + end - start, 0);
