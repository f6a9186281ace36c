// Made-up accounts, and valid signatures at the cost of two multiplications.

import { createECDH } from "node:crypto";
import { SECP256K1_ORDER as ORDER } from "../../tools/devnet/secp256k1.ts";
import { bloomBits } from "./encoding.ts";
import { keccak } from "./keccak.ts";

export const ACCOUNTS = 2048;

export interface Account {
  address: string;
  /** The address as a topic or an argument. */
  word: string;
  addressBits: number[];
  wordBits: number[];
  secret: bigint;
  inverse: bigint;
  x: bigint;
  yParity: number;
}

function inverseOf(value: bigint): bigint {
  let [a, b, x, y] = [value, ORDER, 1n, 0n];
  while (b) [a, b, x, y] = [b, a % b, y, x - (a / b) * y];
  return (x + ORDER) % ORDER;
}

function makeAccount(index: number): Account {
  const key = keccak(index.toString(16).padStart(8, "0"));
  const curve = createECDH("secp256k1");
  curve.setPrivateKey(key, "hex");
  const point = curve.getPublicKey("hex").slice(2);
  const address = keccak(point).slice(24);
  const word = address.padStart(64, "0");
  const secret = BigInt(`0x${key}`);
  return {
    address,
    word,
    addressBits: bloomBits(address),
    wordBits: bloomBits(word),
    secret,
    inverse: inverseOf(secret),
    x: BigInt(`0x${point.slice(0, 64)}`),
    yParity: Number(BigInt(`0x${point}`) & 1n),
  };
}

const accounts = new Map<number, Account>();

export function account(index: number): Account {
  const found = accounts.get(index) ?? makeAccount(index);
  accounts.set(index, found);
  return found;
}

/** Another account's key is the nonce, as its point is known. That gives the keys away, and they guard nothing. */
export function sign(hash: string, signer: Account, nonce: Account): { r: bigint; s: bigint; yParity: number } {
  const s = (nonce.inverse * (BigInt(`0x${hash}`) + nonce.x * signer.secret)) % ORDER;
  const isHigh = s > ORDER / 2n;
  return { r: nonce.x, s: isHigh ? ORDER - s : s, yParity: nonce.yParity ^ Number(isHigh) };
}
