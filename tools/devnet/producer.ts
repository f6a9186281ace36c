// Moves the chain on: slot by slot, or over to another branch.

import type { Slot, ValidatorIndex } from "@lodestar/types";
import type { Chain, ChainBlock } from "./chain.ts";
import type { ExecutionLayer } from "./execution.ts";
import type { BlockPlan, Operations, PayloadPlan } from "./plan.ts";
import { proposeBlock } from "./proposer.ts";
import { scriptedPlan } from "./scenario.ts";
import { isOnline } from "./votes.ts";

export interface NextSlot extends PayloadPlan, Operations {
  missed?: boolean;
}

/** The choices about payloads are those of the new branch's first block. */
export interface Reorg extends PayloadPlan {
  /** How many blocks are orphaned. */
  depth: number;
  /** How many blocks replace them: at least one, and by default as many. */
  length?: number;
  /** How many slots the new branch misses before its first block. By default none. */
  missedSlots?: number;
}

export interface ProducerOptions {
  /** Every validator that is online casts every vote. By default about one vote in nine is absent. */
  perfectVotes?: boolean;
  /** Another story than the default one. */
  scenario?: typeof scriptedPlan;
}

/** Await each change before the next. */
export class Producer {
  readonly #chain: Chain;
  readonly #executionLayer: ExecutionLayer;
  readonly #options: ProducerOptions;
  /** Votes are included after their slot, so who was offline when must be remembered. */
  readonly #outages: { from: Slot; offline: readonly ValidatorIndex[] }[] = [];
  #lastSlot: Slot;
  #branch = 0;
  #holdsFinality = false;

  constructor(chain: Chain, executionLayer: ExecutionLayer, options: ProducerOptions = {}) {
    this.#chain = chain;
    this.#executionLayer = executionLayer;
    this.#options = options;
    this.#lastSlot = chain.head.slot;
  }

  /** Gives the slot's block. There is none either if the scenario misses the slot, or its proposer may not. */
  async addSlot({ missed = false, ...choices }: NextSlot = {}): Promise<ChainBlock | undefined> {
    const slot = ++this.#lastSlot;
    const block = missed ? undefined : await this.#propose(this.#chain.head, slot, choices);
    if (block) this.#chain.adopt([block]);
    return block;
  }

  async addSlots(count: number): Promise<void> {
    for (let added = 0; added < count; added++) await this.addSlot();
  }

  /** Clients see the whole change at once. Gives the orphans. The next slot is the one after the new head's. */
  async reorg({ depth, length = depth, missedSlots = 0, ...choices }: Reorg): Promise<ChainBlock[]> {
    const { blocks, finalized } = this.#chain;
    const ancestor = blocks.at(-depth - 1);
    if (depth < 1 || length < 1) throw new RangeError("a reorg must replace at least one block with at least one");
    if (!ancestor || ancestor.slot < finalized.slot) {
      throw new RangeError(`a reorg of depth ${depth} would orphan the finalized block of slot ${finalized.slot}`);
    }
    const orphans = blocks.slice(-depth);

    this.#branch++;
    const branch: ChainBlock[] = [];
    for (let slot = ancestor.slot + missedSlots + 1; branch.length < length; slot++) {
      const block = await this.#propose(branch.at(-1) ?? ancestor, slot, branch.length === 0 ? choices : {});
      if (block) branch.push(block);
    }
    this.#chain.adopt(branch);
    this.#lastSlot = this.#chain.head.slot;
    return orphans;
  }

  /** While finality is held, blocks carry too few votes to justify. Earlier votes may still finalize one more epoch. */
  holdFinality(held = true): void {
    this.#holdsFinality = held;
  }

  /** From the next slot these validators, and no others, neither vote, sign for the sync committee nor propose. */
  setOffline(indexes: readonly ValidatorIndex[]): void {
    this.#outages.push({ from: this.#lastSlot + 1, offline: [...indexes] });
  }

  #offlineAt(slot: Slot): readonly ValidatorIndex[] {
    return this.#outages.findLast(({ from }) => from <= slot)?.offline ?? [];
  }

  async #propose(parent: ChainBlock, slot: Slot, choices: Partial<BlockPlan>): Promise<ChainBlock | undefined> {
    const { scenario = scriptedPlan, perfectVotes = false } = this.#options;
    const plan = scenario(this.#chain.config, slot, this.#branch, this.#executionLayer);
    return (
      plan &&
      proposeBlock(parent, {
        ...plan,
        ...choices,
        dropsHalfOfVotes: this.#holdsFinality,
        offline: this.#offlineAt(slot),
        attendance: (validator, at) =>
          (perfectVotes || isOnline(validator, at)) && !this.#offlineAt(at).includes(validator),
      })
    );
  }
}
