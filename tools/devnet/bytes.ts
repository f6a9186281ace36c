import { createHash } from "node:crypto";
import { type Hex, toHex } from "viem";

/** Arbitrary but repeatable bytes, for the fields that consensus does not check. */
export function bytesFromLabel(label: string, length = 32): Uint8Array {
  return new Uint8Array(createHash("shake256", { outputLength: length }).update(label).digest());
}

export function hexFromLabel(label: string, length: number): Hex {
  return toHex(bytesFromLabel(label, length));
}
