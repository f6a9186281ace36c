import type { BeaconConfig } from "@lodestar/config";
import { type CachedBeaconStateAllForks, processSlots } from "@lodestar/state-transition";
import type { gloas, Root, SignedBeaconBlock, Slot } from "@lodestar/types";
import { toRootHex } from "@lodestar/utils";

export interface ChainBlock {
  slot: Slot;
  root: Root;
  signed: SignedBeaconBlock;
  /** The state just after the block. */
  state: CachedBeaconStateAllForks;
  /** From Gloas, the payload that the block bid. It is served only if it was revealed. */
  payload?: { envelope: gloas.SignedExecutionPayloadEnvelope; revealed: boolean };
}

export interface HeadChange {
  oldHead: ChainBlock;
  /** The parent of the first block added: the old head, unless this is a reorg. */
  ancestor: ChainBlock;
  added: readonly ChainBlock[];
  finalityAdvanced: boolean;
}

/** The state after the empty slots up to `slot`. The old state stays usable. */
export function advance(state: CachedBeaconStateAllForks, slot: Slot): CachedBeaconStateAllForks {
  return processSlots(state, slot, { dontTransferCache: true });
}

/** The canonical chain and its orphans. The servers read it at each request, so it may change while it is served. */
export class Chain {
  readonly genesis: ChainBlock;
  readonly #blocks: ChainBlock[];
  readonly #blocksByRoot: Map<string, ChainBlock>;
  readonly #listeners = new Set<(change: HeadChange) => void>();
  #finalized: ChainBlock;

  constructor(genesis: ChainBlock) {
    this.genesis = genesis;
    this.#blocks = [genesis];
    this.#blocksByRoot = new Map([[toRootHex(genesis.root), genesis]]);
    this.#finalized = genesis;
  }

  get config(): BeaconConfig {
    return this.genesis.state.config;
  }

  /** Every canonical block from genesis to the head, in order. */
  get blocks(): readonly ChainBlock[] {
    return this.#blocks;
  }

  get head(): ChainBlock {
    return this.#blocks.at(-1) ?? this.genesis;
  }

  /** As in a node's fork choice, this never moves back, even when the state of a shorter branch is behind it. */
  get finalized(): ChainBlock {
    return this.#finalized;
  }

  get justified(): ChainBlock {
    return this.#noEarlierThanFinalized(this.head.state.currentJustifiedCheckpoint.root);
  }

  bySlot(slot: Slot): ChainBlock | undefined {
    return this.#blocks.find((block) => block.slot === slot);
  }

  atOrBefore(slot: Slot): ChainBlock {
    return this.#blocks.findLast((block) => block.slot <= slot) ?? this.genesis;
  }

  /** Unlike a block, a state exists at a missed slot too. */
  stateAt(slot: Slot): CachedBeaconStateAllForks {
    return advance(this.atOrBefore(slot).state, slot);
  }

  /** Finds orphans too. */
  byRoot(rootHex: string): ChainBlock | undefined {
    return this.#blocksByRoot.get(rootHex);
  }

  isCanonical(block: ChainBlock): boolean {
    return this.#blocks.includes(block);
  }

  /** Makes the last of a run of blocks the head, and orphans whatever followed the parent of the first. */
  adopt(added: readonly ChainBlock[]): void {
    const { head: oldHead, finalized: oldFinalized } = this;
    const ancestor = added[0] && this.byRoot(toRootHex(added[0].signed.message.parentRoot));
    if (!ancestor || !this.isCanonical(ancestor)) throw new Error("the blocks do not grow from the canonical chain");

    this.#blocks.splice(this.#blocks.indexOf(ancestor) + 1, Infinity, ...added);
    for (const block of added) this.#blocksByRoot.set(toRootHex(block.root), block);
    this.#finalized = this.#noEarlierThanFinalized(this.head.state.finalizedCheckpoint.root);
    const finalityAdvanced = this.#finalized !== oldFinalized;
    for (const listener of this.#listeners) listener({ oldHead, ancestor, added, finalityAdvanced });
  }

  /** Calls `listener` after each change of the head, until the function that this returns is called. */
  subscribe(listener: (change: HeadChange) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Until the first finality a checkpoint's root is zero, which names no block. */
  #noEarlierThanFinalized(checkpointRoot: Root): ChainBlock {
    const block = this.byRoot(toRootHex(checkpointRoot));
    return block && block.slot > this.#finalized.slot ? block : this.#finalized;
  }
}
