// Finds the block or state that a request names, or refuses as a node does.

import type { BeaconApiMethods } from "@lodestar/api/beacon/server";
import { ApiError } from "@lodestar/api/server";
import { type ForkName, ForkSeq } from "@lodestar/params";
import type { CachedBeaconStateAllForks } from "@lodestar/state-transition";
import type { Slot } from "@lodestar/types";
import { toRootHex } from "@lodestar/utils";
import type { Chain, ChainBlock } from "../chain.ts";

export type Handlers<Namespace extends keyof BeaconApiMethods> = Partial<BeaconApiMethods[Namespace]>;

export type Id = string | Slot;

/** Each route encodes those of these that it has. */
interface Meta {
  executionOptimistic: boolean;
  finalized: boolean;
  version: ForkName;
}

const isSlot = (id: Id): boolean => /^\d+$/.test(String(id));
const isRoot = (id: Id): boolean => /^0x[0-9a-f]{64}$/i.test(String(id));

export function notFound(what: string, id: Id): never {
  throw new ApiError(404, `No ${what} found for id '${id}'`);
}

export class Lookup {
  readonly chain: Chain;
  readonly #keepStates: number;

  constructor(chain: Chain, keepStates: number) {
    this.chain = chain;
    this.#keepStates = keepStates;
  }

  block(id: Id): ChainBlock {
    if (id === "genesis" || id === "head" || id === "finalized") return this.chain[id];
    if (isSlot(id)) return this.chain.bySlot(Number(id)) ?? notFound("block", id);
    if (isRoot(id)) return this.chain.byRoot(String(id).toLowerCase()) ?? notFound("block", id);
    throw new ApiError(400, `Invalid id '${id}'`);
  }

  /** A root here is the state's own, not its block's. */
  state(id: Id): CachedBeaconStateAllForks {
    const slot = isRoot(id) ? this.#slotOfState(String(id)) : isSlot(id) ? Number(id) : this.block(id).slot;
    this.requireState(slot);
    return this.chain.stateAt(slot);
  }

  /** Refuses a state that is pruned, or yet to come. */
  requireState(slot: Slot): void {
    const age = this.chain.head.slot - slot;
    if (age < 0 || age > this.#keepStates) notFound("state", slot);
  }

  requireFork(fork: `${ForkName}`, slot: Slot, status = 400): void {
    if (this.chain.config.getForkSeq(slot) >= ForkSeq[fork]) return;
    throw new ApiError(status, `Unsupported fork: not available before ${fork}`);
  }

  meta(slot: Slot, canonical = true): Meta {
    const finalized = canonical && slot <= this.chain.finalized.slot;
    return { executionOptimistic: false, finalized, version: this.chain.config.getForkName(slot) };
  }

  blockMeta(block: ChainBlock): Meta {
    return this.meta(block.slot, this.chain.isCanonical(block));
  }

  #slotOfState(root: string): Slot {
    for (let slot = this.chain.head.slot; slot >= 0; slot--) {
      const stateRoot = this.chain.bySlot(slot)?.signed.message.stateRoot ?? this.chain.stateAt(slot).hashTreeRoot();
      if (toRootHex(stateRoot) === root.toLowerCase()) return slot;
    }
    return notFound("state", root);
  }
}
