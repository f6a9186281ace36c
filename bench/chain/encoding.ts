// RLP, list roots and blooms over hex digits without `0x`, for which joining strings is all the copying there is.

import { keccak } from "./keccak.ts";

const BLOOM_BYTES = 256;

export const quantity = (value: number | bigint): string => `0x${value.toString(16)}`;

const BYTE_DIGITS = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

function digitsOf(value: number | bigint): string {
  if (!value) return "";
  const digits = (value < 256 && BYTE_DIGITS[Number(value)]) || value.toString(16);
  return digits.length % 2 ? `0${digits}` : digits;
}

function prefixed(base: number, digits: string): string {
  const length = digits.length / 2;
  if (length < 56) return digitsOf(base + length) + digits;
  return digitsOf(base + 55 + digitsOf(length).length / 2) + digitsOf(length) + digits;
}

export const rlpBytes = (digits: string): string =>
  digits.length === 2 && digits < "80" ? digits : prefixed(0x80, digits);

export const rlpInteger = (value: number | bigint): string => rlpBytes(digitsOf(value));

/** The items are encoded already. */
export const rlpList = (items: readonly string[]): string => prefixed(0xc0, "".concat(...items));

interface Leaf {
  key: string;
  value: string;
}

const NIBBLES = [..."0123456789abcdef"];

const leavesOf = (values: readonly string[], firstIndex = 0): Leaf[] =>
  values.map((value, index) => ({ key: rlpInteger(firstIndex + index), value }));

const reference = (node: string): string => (node.length < 64 ? node : rlpBytes(keccak(node)));

function branchesOf(leaves: Leaf[], depth: number): string[] {
  const children = Map.groupBy(leaves, ({ key }) => key[depth]);
  return [...NIBBLES.map((digit) => reference(trieNode(children.get(digit) ?? [], depth + 1))), rlpBytes("")];
}

function trieNode(leaves: Leaf[], depth: number): string {
  const [first] = leaves;
  if (!first) return rlpBytes("");
  const path = (digits: string, flag: number) => rlpBytes((digits.length % 2 ? `${flag + 1}` : `${flag}0`) + digits);
  if (leaves.length === 1) return rlpList([path(first.key.slice(depth), 2), rlpBytes(first.value)]);
  let fork = depth;
  while (leaves.every(({ key }) => key[fork] === first.key[fork])) fork++;
  if (fork > depth) return rlpList([path(first.key.slice(depth, fork), 0), reference(trieNode(leaves, fork))]);
  return rlpList(branchesOf(leaves, depth));
}

/** The root of the Merkle Patricia trie that maps each index to its value. */
export function listRoot(values: readonly string[]): string {
  return keccak(trieNode(leavesOf(values), 0));
}

/** So many values, from a multiple of it between 16 and 112, make up one branch of a list's root. */
export const BRANCH_LENGTH = 16;

/** Gives the roots of lists that differ from `values` in one branch, without hashing the other branches again. */
export function rootsOfVariants(values: readonly string[]): (firstIndex: number, branch: readonly string[]) => string {
  const branches = branchesOf(leavesOf(values), 0);
  return (firstIndex, branch) =>
    keccak(rlpList(branches.with(firstIndex / BRANCH_LENGTH, reference(trieNode(leavesOf(branch, firstIndex), 1)))));
}

export function bloomBits(item: string): number[] {
  const hash = keccak(item);
  return [0, 4, 8].map((start) => Number.parseInt(hash.slice(start, start + 4), 16) % (8 * BLOOM_BYTES));
}

export function bloomOf(bits: readonly number[]): string {
  const bloom = Buffer.allocUnsafe(BLOOM_BYTES).fill(0);
  for (const bit of bits) {
    const index = BLOOM_BYTES - 1 - (bit >> 3);
    bloom[index] = (bloom[index] ?? 0) | (1 << (bit & 7));
  }
  return bloom.toString("hex");
}
