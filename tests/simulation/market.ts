// A token, a factory and its pools: their events, and the rows that a chain's logs must give, by viem.

import { type Address, concat, decodeEventLog, type Hex, pad, parseAbiItem, toEventSelector } from "viem";
import type { BlockWithReceipts } from "../../tools/devnet/json-rpc.ts";
import { type LogDescription, word } from "../../tools/devnet/log-emitter.ts";
import { amount, type Row, timestamp } from "../e2e/support/rows.ts";

const SIGNATURES = {
  token: "Transfer(address indexed from, address indexed to, uint256 value)",
  factory: "PoolCreated(address indexed token, address pool)",
  pool: "Swap(address indexed sender, int256 amount0, int24 tick)",
} as const;

const TRANSFER = parseAbiItem(`event ${SIGNATURES.token}` as const);
const POOL_CREATED = parseAbiItem(`event ${SIGNATURES.factory}` as const);
const SWAP = parseAbiItem(`event ${SIGNATURES.pool}` as const);
const TOPICS = {
  token: toEventSelector(TRANSFER),
  factory: toEventSelector(POOL_CREATED),
  pool: toEventSelector(SWAP),
};

/** The columns that each table of logs starts with. */
const ORIGIN = [
  ...["block_number", "block_timestamp", "block_hash", "log_index", "transaction_index", "transaction_hash"],
  ...["contract_address", "verified"],
];

/** All but the words in `undecoded_logs`, which no oracle knows. */
export const MARKET_COLUMNS: Record<string, string[]> = {
  token_evt_transfer: [...ORIGIN, "from_address", "to_address", "value", "value_float"],
  factory_evt_pool_created: [...ORIGIN, "token", "pool"],
  pool_evt_swap: [...ORIGIN, "sender", "amount0", "amount0_float", "tick"],
  contract_children: [...ORIGIN, "contract", "address"],
  undecoded_logs: [...ORIGIN, "contract", "topic0", "topic1", "topic2", "topic3", "data"],
};

/** The addresses are in lower case. */
export interface Market {
  token: Address;
  /** Without it there are no pools either. */
  factory?: Address;
}

export function creation(token: Address, pool: Address): LogDescription {
  return { topics: [TOPICS.factory, pad(token)], data: pad(pool) };
}

export function swap(sender: Address, seed: number): LogDescription {
  const values = [-(BigInt(seed) << 70n), BigInt((seed % 200) - 100)];
  return { topics: [TOPICS.pool, pad(sender)], data: concat(values.map((value) => word(BigInt.asUintN(256, value)))) };
}

/** What `--contracts` takes. */
export function contractsFileOf({ token, factory }: Market, factoryStart?: number): string {
  const entry = (name: keyof typeof SIGNATURES, ...settings: string[]): string =>
    [`[contracts.${name}]`, ...settings, `events = ["${SIGNATURES[name]}"]\n`].join("\n");
  const start = factoryStart === undefined ? [] : [`start_block = ${factoryStart}`];
  const pools = [
    entry("factory", `address = "${factory}"`, ...start),
    entry("pool", `factory = { contract = "factory", event = "PoolCreated", parameter = "pool" }`),
  ];
  return [entry("token", `address = "${token}"`), ...(factory ? pools : [])].join("\n");
}

/** In place, for the types that the engines write differently in JSON. */
export function eventsInCommonForm(rows: Row[]): Row[] {
  for (const row of rows) {
    row.block_timestamp = timestamp(Date.parse(String(row.block_timestamp)) / 1000);
    for (const name of ["value", "amount0"].filter((name) => name in row)) {
      Object.assign(row, { [name]: String(row[name]), [`${name}_float`]: Number(row[`${name}_float`]) });
    }
  }
  return rows;
}

export type PlacedLog = BlockWithReceipts["receipts"][number]["logs"][number];

const lower = (address: Address): Address => address.toLowerCase() as Address;

/** Without `verified`. The factory announces pools in all of `blocks`, and the events count from `start`. */
export function marketRowsOf(blocks: readonly BlockWithReceipts[], market: Market, start = 0): Record<string, Row[]> {
  const tables = Object.fromEntries(Object.keys(MARKET_COLUMNS).map((table): [string, Row[]] => [table, []]));
  const pools = new Set<Address>();
  for (const { block, receipts } of blocks) {
    const add = (table: string, log: PlacedLog, columns: Row): unknown =>
      tables[table]?.push({
        block_number: Number(block.number),
        block_timestamp: timestamp(Number(block.timestamp)),
        block_hash: block.hash,
        log_index: Number(log.logIndex),
        transaction_index: Number(log.transactionIndex),
        transaction_hash: log.transactionHash,
        contract_address: log.address,
        ...columns,
      });
    const logsOf = (name: keyof typeof TOPICS, isEmitter: (address: Address) => boolean): PlacedLog[] =>
      receipts.flatMap(({ logs }) => logs).filter((log) => log.topics[0] === TOPICS[name] && isEmitter(log.address));
    const isDue = Number(block.number) >= start;

    // A pool counts from the start of the block that announces it.
    for (const log of logsOf("factory", (address) => address === market.factory)) {
      const { token, pool } = decodeEventLog({ abi: [POOL_CREATED], ...log }).args;
      pools.add(lower(pool));
      add("contract_children", log, { contract: "pool", address: lower(pool) });
      if (isDue) add("factory_evt_pool_created", log, { token: lower(token), pool: lower(pool) });
    }
    for (const log of logsOf("pool", (address) => isDue && pools.has(address))) {
      const { sender, amount0, tick } = decodeEventLog({ abi: [SWAP], ...log }).args;
      add("pool_evt_swap", log, { sender: lower(sender), ...amount("amount0", amount0), tick });
    }
    for (const log of logsOf("token", (address) => isDue && address === market.token)) {
      if (log.topics.length === 3) {
        const { from, to, value } = decodeEventLog({ abi: [TRANSFER], ...log }).args;
        add("token_evt_transfer", log, { from_address: lower(from), to_address: lower(to), ...amount("value", value) });
      } else {
        const topics = [0, 1, 2, 3].map((at): [string, Hex | null] => [`topic${at}`, log.topics[at] ?? null]);
        add("undecoded_logs", log, { contract: "token", ...Object.fromEntries(topics), data: log.data });
      }
    }
  }
  return tables;
}
