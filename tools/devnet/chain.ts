import type { CachedBeaconStateAllForks } from "@lodestar/state-transition";
import type { Root, SignedBeaconBlock, Slot } from "@lodestar/types";
import { toRootHex } from "@lodestar/utils";

export interface ChainBlock {
  slot: Slot;
  root: Root;
  signed: SignedBeaconBlock;
  /** The state just after the block. */
  state: CachedBeaconStateAllForks;
}

/** The canonical chain. The server reads it at each request, so it may grow while it is served. */
export class Chain {
  readonly genesis: ChainBlock;
  readonly #blocks: ChainBlock[];

  constructor(genesis: ChainBlock) {
    this.genesis = genesis;
    this.#blocks = [genesis];
  }

  /** Every block from genesis to the head, in order. */
  get blocks(): readonly ChainBlock[] {
    return this.#blocks;
  }

  get head(): ChainBlock {
    return this.#blocks.at(-1) ?? this.genesis;
  }

  /** Until the first finality the checkpoint's root is zero, and stands for genesis. */
  get finalized(): ChainBlock {
    return this.byRoot(toRootHex(this.head.state.finalizedCheckpoint.root)) ?? this.genesis;
  }

  bySlot(slot: Slot): ChainBlock | undefined {
    return this.#blocks.find((block) => block.slot === slot);
  }

  byRoot(rootHex: string): ChainBlock | undefined {
    return this.#blocks.find((block) => toRootHex(block.root) === rootHex);
  }

  /** Makes a child of the head the new head. */
  append(block: ChainBlock): void {
    if (toRootHex(block.signed.message.parentRoot) !== toRootHex(this.head.root)) {
      throw new Error(`the block of slot ${block.slot} is not a child of the head`);
    }
    this.#blocks.push(block);
  }
}
