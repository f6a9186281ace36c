// Columns from JSON-RPC's hex quantities. A node that lacks a value omits it or sends null, and both give NULL.

import { amount, integer, type Row, type Value } from "../rows.ts";

type Quantity = string | number | null | undefined;

export function bigintOf(quantity: Quantity): bigint | undefined {
  return quantity === null || quantity === undefined ? undefined : BigInt(quantity);
}

export function integerOf(quantity: Quantity): Value {
  const value = bigintOf(quantity);
  return value === undefined ? null : integer(value);
}

export function amountOf(column: string, quantity: Quantity): Row {
  return amount(column, bigintOf(quantity));
}

/** Some nodes write addresses with the mixed-case checksum of EIP-55. */
export function addressOf(address: string | null | undefined): string | null {
  return address?.toLowerCase() ?? null;
}
