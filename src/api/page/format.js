// Numbers, times and ranges as text.

/** @import { Range, Value } from "./types.js" */

/** @type {[string, number][]} */
const TIME_UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["min", 60],
];

const MOST_RANGES = 12;

/** @type {(number: number | bigint) => string} */
export const grouped = (number) => number.toLocaleString("en-US");

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(name: string) => string} */
export const words = (name) => name.replaceAll("_", " ");

/** @type {(text: string) => string} */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @type {(hex: string) => string} */
export const shortened = (hex) => (hex.length > 18 ? `${hex.slice(0, 8)}…${hex.slice(-4)}` : hex);

/** @type {(time: Value | undefined) => number} */
export const secondsOf = (time) => Date.parse(String(time)) / 1000;

/** @type {(seconds: number) => string} */
export const dateTime = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ");

/** @type {(seconds: number) => string} */
export function duration(seconds) {
  const [name, size] = TIME_UNITS.find(([, size]) => seconds >= 2 * size) ?? ["s", 1];
  return `${grouped(Math.max(0, Math.round(seconds / size)))} ${name}`;
}

/**
 * With its last position, as the command line prints it.
 * @type {(range: Range) => string}
 */
export const span = ({ start, end }) => (end - start === 1 ? `${start}` : `${start} to ${end - 1}`);

/** @type {(unit: string, ranges: Range[]) => string} */
export function described(unit, ranges) {
  const isOne = ranges.length === 1 && ranges.every(({ start, end }) => end - start === 1);
  const rest = ranges.length > MOST_RANGES ? ` and ${counted(ranges.length - MOST_RANGES, "more range")}` : "";
  return `${unit}${isOne ? "" : "s"} ${ranges.slice(0, MOST_RANGES).map(span).join(", ")}${rest}`;
}
