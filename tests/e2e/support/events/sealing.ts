// The hashes and roots of a made-up block. Unlike EthereumJS's, these are quick enough for a week of mainnet.

import { createKeccak } from "hash-wasm";
import type { Hex } from "viem";
import { hex } from "../rows.ts";

export type Item = Uint8Array | Hex | number | readonly Item[];

const hasher = await createKeccak(256);
const BLOOM_BYTES = 256;
const NOTHING = new Uint8Array();

const bytesOf = (text: string): Buffer => Buffer.from(text.padStart(text.length + (text.length % 2), "0"), "hex");

export function keccak(bytes: Uint8Array | Hex): Uint8Array {
  const input = typeof bytes === "string" ? bytesOf(bytes.slice(2)) : bytes;
  return hasher.init().update(input).digest("binary");
}

function framed(offset: number, payload: Uint8Array): Uint8Array {
  if (payload.length < 56) return Buffer.concat([Uint8Array.of(offset + payload.length), payload]);
  const length = bytesOf(payload.length.toString(16));
  return Buffer.concat([Uint8Array.of(offset + 55 + length.length), length, payload]);
}

export function rlp(item: Item): Uint8Array {
  if (typeof item === "number") return rlp(item === 0 ? NOTHING : bytesOf(item.toString(16)));
  if (typeof item === "string") return rlp(bytesOf(item.slice(2)));
  if (item instanceof Uint8Array) return item.length === 1 && item[0] < 0x80 ? item : framed(0x80, item);
  return framed(0xc0, Buffer.concat(item.map(rlp)));
}

/** `path` is what is left of the key, a hex digit for each nibble. */
interface Leaf {
  path: string;
  value: Uint8Array;
}

/** Every value is longer than a hash, so no node is ever held inside its parent. */
function nodeHash(leaves: Leaf[]): Uint8Array {
  const [{ path, value }] = leaves;
  if (leaves.length === 1) return keccak(rlp([bytesOf((path.length % 2 ? "3" : "20") + path), value]));
  const below = (some: Leaf[]) => nodeHash(some.map((leaf) => ({ ...leaf, path: leaf.path.slice(1) })));
  const byNibble = Object.groupBy(leaves, (leaf) => leaf.path[0]);
  if (Object.keys(byNibble).length === 1) throw new Error("so long a list needs extension nodes");
  const children = [..."0123456789abcdef"].map((nibble) => (byNibble[nibble] ? below(byNibble[nibble]) : NOTHING));
  return keccak(rlp([...children, NOTHING]));
}

/** Of at most 128 transactions or receipts. */
export function listRoot(values: readonly Uint8Array[]): Hex {
  const leaves = values.map((value, index) => ({ path: hex(rlp(index)).slice(2), value }));
  return hex(leaves.length === 0 ? keccak(rlp(NOTHING)) : nodeHash(leaves));
}

export function bloomOf(logs: readonly { address: Hex; topics: readonly Hex[] }[]): Hex {
  const bloom = new Uint8Array(BLOOM_BYTES);
  for (const item of new Set(logs.flatMap(({ address, topics }) => [address, ...topics]))) {
    const hash = keccak(item);
    for (const offset of [0, 2, 4]) {
      const bit = ((hash[offset] << 8) | hash[offset + 1]) % (8 * BLOOM_BYTES);
      bloom[BLOOM_BYTES - 1 - (bit >> 3)] |= 1 << (bit & 7);
    }
  }
  return hex(bloom);
}
