// A deterministic beacon chain on Lodestar's state transition, served on loopback. Import this before Lodestar.

import "./preset.ts";

import type { Slot } from "@lodestar/types";
import type { Chain, ChainBlock } from "./chain.ts";
import { FULL_HEAD_SLOT, playThrough, startChain } from "./scenario.ts";
import { type BeaconServer, serveChain } from "./server.ts";

export { SHORT_HEAD_SLOT } from "./scenario.ts";

export interface DevnetOptions {
  /** By default any free port. */
  port?: number;
  /** Each number gives another genesis validators root. By default 0. */
  network?: number;
  /** Where the chain stops. By default, when every fork and operation is finalized. */
  headSlot?: Slot;
}

export interface Devnet extends BeaconServer {
  readonly chain: Chain;
  /** Every block from genesis to the head, in order. */
  readonly blocks: readonly ChainBlock[];
  readonly finalizedSlot: Slot;
  readonly headSlot: Slot;
}

export async function startDevnet(options: DevnetOptions = {}): Promise<Devnet> {
  const chain = startChain(options.network ?? 0);
  await playThrough(chain, options.headSlot ?? FULL_HEAD_SLOT);
  return {
    ...(await serveChain(chain, options.port ?? 0)),
    chain,
    get blocks() {
      return chain.blocks;
    },
    get finalizedSlot() {
      return chain.finalized.slot;
    },
    get headSlot() {
      return chain.head.slot;
    },
  };
}
