// Consecutive small blocks of both layers, made when they are first needed.

import assert from "node:assert/strict";
import type { Schema } from "../../tests/e2e/support/stores.ts";
import { type BeaconBlock, makeBeaconBlock } from "../chain/beacon-block.ts";
import { FIRST_BLOCK, type Header, makeHeader } from "../chain/execution-block.ts";
import { makeTransactions } from "../chain/transactions.ts";
import { SECONDS_PER_SLOT } from "../nodes/beacon-node.ts";
import { type Rendered, render } from "../nodes/execution-node.ts";
import { GENESIS_TIME } from "./layout.ts";

/** Few, so that the cost of a commit is not lost in that of its rows. */
const TRANSACTIONS = 1;

export interface ExecutionBlock extends Rendered {
  header: Header;
}

export class Stretch {
  readonly #start: number;
  /** Each block is there under its number and under its hash or root. */
  readonly execution = new Map<number | string, ExecutionBlock>();
  readonly consensus = new Map<number | string, BeaconBlock>();
  readonly #ends: Record<Schema, number>;

  constructor(start: number) {
    this.#start = start;
    this.#ends = { consensus: start, execution: start };
  }

  /** Makes the execution blocks before `end`. */
  extendExecution(end: number): this {
    for (; this.#ends.execution < end; this.#ends.execution++) {
      const number = this.#ends.execution;
      const position = number - FIRST_BLOCK;
      const parent = this.execution.get(number - 1)?.header;
      const header = makeHeader(position, makeTransactions(position, TRANSACTIONS), parent);
      const block = { header, ...render(header, TRANSACTIONS) };
      this.execution.set(number, block).set(header.hash, block);
    }
    return this;
  }

  /** Makes both layers' blocks before `end`. */
  extend(end: number): this {
    this.extendExecution(end);
    for (; this.#ends.consensus < end; this.#ends.consensus++) {
      const slot = this.#ends.consensus;
      const { hash, parentHash = "" } = this.execution.get(slot)?.header ?? assert.fail();
      const payload = { transactions: TRANSACTIONS, hash, parentHash };
      const time = GENESIS_TIME + SECONDS_PER_SLOT * slot;
      const block = makeBeaconBlock(slot - FIRST_BLOCK, slot, time, this.consensus.get(slot - 1), payload);
      this.consensus.set(slot, block).set(block.root, block);
    }
    return this;
  }

  hashAt(layer: Schema, position: number): string {
    const hash = layer === "consensus" ? this.consensus.get(position)?.root : this.execution.get(position)?.header.hash;
    return hash ?? assert.fail(`the stretch from ${this.#start} does not reach ${position}`);
  }
}
