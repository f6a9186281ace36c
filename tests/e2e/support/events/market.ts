// The everyday contracts of the tests: tokens, and a factory of pools, among logs that nobody wants.

import { hash } from "node:crypto";
import { type AbiEvent, concat, type Hex, pad, parseAbiItem, toEventSelector, toHex } from "viem";
import type { Log } from "./chain.ts";
import type { Contract, Contracts } from "./contracts.ts";

export const TRANSFER_SIGNATURE = "Transfer(address indexed from, address indexed to, uint256 value)";

export const eventOf = (signature: string): AbiEvent => parseAbiItem(`event ${signature}`) as AbiEvent;

export const TRANSFER = eventOf(TRANSFER_SIGNATURE);
export const APPROVAL = eventOf("Approval(address indexed owner, address indexed spender, uint256 value)");
export const POOL_CREATED = eventOf("PoolCreated(address indexed token, address pool)");
export const SWAP = eventOf("Swap(address indexed sender, int256 amount0, uint160 sqrtPriceX96, int24 tick)");

export const addressOf = (label: string): Hex => `0x${hash("sha1", label)}`;

export const TOKEN = addressOf("token");
export const OTHER_TOKEN = addressOf("other token");
export const FACTORY = addressOf("factory");
export const HOLDERS: Hex[] = ["alice", "bob", "carol", "dave", "erin"].map(addressOf);

const selectors = new Map<AbiEvent, Hex>();

export function selectorOf(event: AbiEvent): Hex {
  return selectors.get(event) ?? (selectors.set(event, toEventSelector(event)).get(event) as Hex);
}

/** A log of an event whose arguments each take one word. */
export function logOf(address: Hex, event: AbiEvent, ...values: (Hex | number)[]): Log {
  const words = values.map((value) =>
    pad(typeof value === "number" ? toHex(BigInt.asUintN(256, BigInt(value))) : value),
  );
  const those = (indexed: boolean) => words.filter((_, at) => Boolean(event.inputs[at].indexed) === indexed);
  return { address, topics: [selectorOf(event), ...those(true)], data: concat(["0x", ...those(false)]) };
}

const holder = (seed: number): Hex => HOLDERS[seed % HOLDERS.length];

export const transfer = (token: Hex, seed: number): Log =>
  logOf(token, TRANSFER, holder(seed), holder(Math.floor(seed / 2)), seed);
export const approval = (token: Hex, seed: number): Log => logOf(token, APPROVAL, holder(seed), FACTORY, seed);
export const creation = (factory: Hex, pool: Hex): Log => logOf(factory, POOL_CREATED, TOKEN, pool);
export const swap = (pool: Hex, seed: number): Log => logOf(pool, SWAP, holder(seed), -seed, seed, (seed % 200) - 100);

/** As ERC-721 has it, with the third argument in a topic. */
export function nftTransfer(token: Hex, seed: number): Log {
  const { topics, data } = transfer(token, seed);
  return { address: token, topics: [...topics, data], data: "0x" };
}

export const TRANSFERS: Contract = { address: TOKEN, abi: [TRANSFER], start_block: 0 };

export const POOLS: Contracts = {
  factory: { address: FACTORY, abi: [POOL_CREATED], start_block: 0 },
  pool: { factory: { contract: "factory", event: "PoolCreated", parameter: "pool" }, abi: [SWAP] },
};

export const MARKET: Contracts = { token: { ...TRANSFERS, abi: [TRANSFER, APPROVAL] }, ...POOLS };

/** Every 20th block makes a pool, and every fifth has no logs. Another `branch` has other values and other pools. */
export function marketLogs(branch = 0): (number: number) => Log[] {
  const poolOf = (number: number, made = branch) => addressOf(`pool ${Math.floor(number / 20)} of branch ${made}`);
  return (number) => {
    const seed = number + 1_000_000 * branch;
    const every = (period: number, log: Log) => (number % period === 1 ? [log] : []);
    if (number % 5 === 0) return [];
    return [
      ...every(2, transfer(OTHER_TOKEN, seed)),
      ...every(3, transfer(TOKEN, seed)),
      ...every(20, creation(FACTORY, poolOf(number))),
      ...every(4, approval(TOKEN, seed)),
      ...every(2, swap(poolOf(number), seed)),
      ...every(3, swap(poolOf(number / 2, 0), seed)),
      ...every(7, swap(OTHER_TOKEN, seed)),
      ...every(31, nftTransfer(TOKEN, seed)),
    ];
  };
}
