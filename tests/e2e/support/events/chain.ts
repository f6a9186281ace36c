// An endless execution chain that makes each block when it is asked for, from the logs that a test plans for it.

import { type Hex, toHex, zeroHash } from "viem";
import { hexFromLabel } from "../../../../tools/devnet/bytes.ts";
import { GENESIS_TIME } from "../../../../tools/devnet/network.ts";
import { type Range, slotsIn } from "../commands.ts";
import { type Entry, transfers } from "../execution/entries.ts";
import { hex } from "../rows.ts";
import { bloomOf, keccak, listRoot, rlp } from "./sealing.ts";

export interface Log {
  address: Hex;
  topics: Hex[];
  data: Hex;
}

/** As `eth_getLogs` gives it. */
export interface PlacedLog extends Log {
  blockNumber: Hex;
  blockHash: Hex;
  blockTimestamp?: Hex;
  transactionIndex: Hex;
  transactionHash: Hex;
  logIndex: Hex;
  removed: boolean;
}

export interface ChainPlan {
  /** By default 1337. */
  id?: number;
  /** The oldest block. By default 0. */
  first?: number;
  /** Must give the same whenever it is asked. */
  logsAt(number: number): Log[];
  /** Only the multiples of this have logs, which spares a search the others. */
  stride?: number;
  timestampOf?(number: number): number;
  /** The hashes link but are made up, so that a block needs none of those before it. */
  madeUpHashes?: boolean;
}

const GAS = 30_000;
const MOST_TRANSACTIONS = 3;
const OMMERS_HASH = hex(keccak(rlp([])));
const EMPTY_ROOT = listRoot([]);
const MINER = hexFromLabel("miner", 20);

/** Signing is slow, so the blocks take turns with these. */
const SIGNED: Entry[] = (await Promise.all(slotsIn([0, 11]).map(transfers))).flat();

export class LogChain {
  readonly id: number;
  readonly first: number;
  readonly #plan: ChainPlan;
  /** Goes into each block's state root, so that two branches differ even in their empty blocks. */
  readonly #branchOf: (number: number) => number;
  readonly #hashes: Hex[] = [];
  static #branches = 0;

  constructor(plan: ChainPlan, branchOf: (number: number) => number = () => 0) {
    this.id = plan.id ?? 1337;
    this.first = plan.first ?? 0;
    this.#plan = plan;
    this.#branchOf = branchOf;
  }

  /** The chain that has this one's blocks before `start`, and others from there on. */
  forkedAt(start: number, logsAt: ChainPlan["logsAt"]): LogChain {
    const branch = ++LogChain.#branches;
    return new LogChain(
      { ...this.#plan, logsAt: (number) => (number < start ? this.#logsAt(number) : logsAt(number)) },
      (number) => (number < start ? this.#branchOf(number) : branch),
    );
  }

  hashOf(number: number): Hex {
    if (number < this.first) return zeroHash;
    if (this.#plan.madeUpHashes) return `0x${"b".repeat(48)}${number.toString(16).padStart(16, "0")}`;
    for (let next = this.first + this.#hashes.length; next <= number; next++) {
      this.#hashes.push(hex(keccak(rlp(Object.values(this.#headerFields(next))))));
    }
    return this.#hashes[number - this.first];
  }

  numberOf(hash: Hex): number | undefined {
    const number = this.#plan.madeUpHashes ? Number(`0x${hash.slice(-16)}`) : this.first + this.#hashes.indexOf(hash);
    return number >= this.first && this.hashOf(number) === hash ? number : undefined;
  }

  timestampOf(number: number): number {
    return this.#plan.timestampOf?.(number) ?? GENESIS_TIME + 2 * number + (number % 7 === 0 ? 1 : 0);
  }

  /** As `eth_getBlockByNumber` gives it. */
  block(number: number, whole: boolean): object {
    const fields = Object.entries(this.#headerFields(number));
    const transactions = this.#bodyOf(number).map(({ transaction }, index) =>
      whole ? { ...transaction, ...this.#placeOf(number, index) } : transaction.hash,
    );
    return {
      ...Object.fromEntries(fields.map(([name, value]) => [name, typeof value === "number" ? toHex(value) : value])),
      hash: this.hashOf(number),
      transactions,
      withdrawals: [],
      uncles: [],
    };
  }

  receipts(number: number): object[] {
    const placed = this.logsIn([number, number + 1]);
    return this.#bodyOf(number).map(({ transaction, logs }, index) => ({
      ...this.#placeOf(number, index),
      transactionHash: transaction.hash,
      type: "0x0",
      status: "0x1",
      gasUsed: toHex(GAS),
      cumulativeGasUsed: toHex((index + 1) * GAS),
      effectiveGasPrice: transaction.gasPrice,
      logsBloom: bloomOf(logs),
      logs: placed.splice(0, logs.length).map(({ blockTimestamp: _, ...log }) => log),
    }));
  }

  logsIn([start, end]: Range, wanted: (log: Log) => boolean = () => true): PlacedLog[] {
    const { stride = 1 } = this.#plan;
    const found: PlacedLog[] = [];
    for (let number = Math.ceil(Math.max(start, this.first) / stride) * stride; number < end; number += stride) {
      let logIndex = 0;
      for (const [index, { transaction, logs }] of this.#bodyOf(number).entries()) {
        for (const log of logs) {
          if (wanted(log)) {
            const origin = { ...this.#placeOf(number, index), blockTimestamp: toHex(this.timestampOf(number)) };
            found.push({
              ...log,
              ...origin,
              transactionHash: transaction.hash,
              logIndex: toHex(logIndex),
              removed: false,
            });
          }
          logIndex++;
        }
      }
    }
    return found;
  }

  #logsAt(number: number): Log[] {
    return number % (this.#plan.stride ?? 1) === 0 ? this.#plan.logsAt(number) : [];
  }

  #placeOf(number: number, index: number): Pick<PlacedLog, "blockNumber" | "blockHash" | "transactionIndex"> {
    return { blockNumber: toHex(number), blockHash: this.hashOf(number), transactionIndex: toHex(index) };
  }

  /** Some transactions have no logs, and two in three blocks with no logs have no transactions. */
  #bodyOf(number: number): (Entry & { logs: Log[] })[] {
    const logs = this.#logsAt(number);
    const count = logs.length > 0 ? 1 + (number % MOST_TRANSACTIONS) : Number(number % 3 === 1);
    const upTo = (index: number) => Math.floor((logs.length * index) / count);
    return Array.from({ length: count }, (_, index) => ({
      ...SIGNED[(5 * number + index + this.#branchOf(number)) % SIGNED.length],
      logs: logs.slice(upTo(index), upTo(index + 1)),
    }));
  }

  /** In the order in which they are hashed. */
  #headerFields(number: number): Record<string, Hex | number> {
    const body = this.#bodyOf(number);
    const receipts = body.map(({ logs }, index) =>
      rlp([1, (index + 1) * GAS, bloomOf(logs), logs.map(({ address, topics, data }) => [address, topics, data])]),
    );
    return {
      parentHash: this.hashOf(number - 1),
      sha3Uncles: OMMERS_HASH,
      miner: MINER,
      stateRoot: toHex(this.#branchOf(number), { size: 32 }),
      transactionsRoot: listRoot(body.map(({ encoded }) => Buffer.from(encoded.slice(2), "hex"))),
      receiptsRoot: listRoot(receipts),
      logsBloom: bloomOf(body.flatMap(({ logs }) => logs)),
      difficulty: 0,
      number,
      gasLimit: 30_000_000,
      gasUsed: body.length * GAS,
      timestamp: this.timestampOf(number),
      extraData: "0x",
      mixHash: zeroHash,
      nonce: "0x0000000000000000",
      baseFeePerGas: 7,
      withdrawalsRoot: EMPTY_ROOT,
      blobGasUsed: 0,
      excessBlobGas: 0,
      parentBeaconBlockRoot: zeroHash,
    };
  }
}
