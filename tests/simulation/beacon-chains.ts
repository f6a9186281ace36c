// The devnet's chain, as each node has it.

import "../../tools/devnet/preset.ts";

import { SLOTS_PER_EPOCH } from "@lodestar/params";
import { Chain, type ChainBlock } from "../../tools/devnet/chain.ts";
import { chainConfig } from "../../tools/devnet/config.ts";
import { Producer } from "../../tools/devnet/producer.ts";
import { SYNTHETIC_LAYER, startChain } from "../../tools/devnet/scenario.ts";
import { END, FORK, ORPHANED_HEAD, type View } from "./world.ts";

/** The rewards of a range's last epoch depend on the epoch after it. */
const FINALIZED = END + SLOTS_PER_EPOCH;

/** Above the canonical head. */
const RIVAL_HEAD = FINALIZED + 3 * SLOTS_PER_EPOCH;

/** A node that has seen each run of blocks, and follows the last. */
function chainOf(genesis: ChainBlock, ...runs: (readonly ChainBlock[])[]): Chain {
  const chain = new Chain(genesis);
  for (const run of runs) chain.adopt(run);
  return chain;
}

/** The same blocks, and then empty slots. Lodestar works out states, duties and rewards for them as for any others. */
export function withEmptySlots({ genesis, blocks, head }: Chain): Chain {
  return Object.defineProperty(chainOf(genesis, blocks.slice(1)), "head", { value: { ...head, slot: RIVAL_HEAD } });
}

export async function makeBeaconChains(): Promise<Record<View, Chain>> {
  const final = startChain(chainConfig, 0);
  const producer = new Producer(final, SYNTHETIC_LAYER);
  await producer.addSlots(ORPHANED_HEAD);
  producer.holdFinality();
  await producer.addSlots(RIVAL_HEAD - ORPHANED_HEAD);
  producer.holdFinality(false);
  const dead = final.blocks.slice(1);

  const depth = dead.filter(({ slot }) => slot > FORK).length;
  await producer.reorg({ depth, length: ORPHANED_HEAD - FORK, missedSlots: 1 });
  while (final.finalized.slot < FINALIZED) await producer.addSlot();

  const foreign = startChain(chainConfig, 1);
  await new Producer(foreign, SYNTHETIC_LAYER).addSlots(RIVAL_HEAD);

  const { genesis } = final;
  const upTo = (last: number): ChainBlock[] => dead.filter(({ slot }) => slot <= last);
  const rivalsUpTo = (last: number): ChainBlock[] => final.blocks.filter(({ slot }) => slot > FORK && slot <= last);
  return {
    behind: chainOf(genesis, upTo(FORK - 2 * SLOTS_PER_EPOCH)),
    early: chainOf(genesis, upTo(FORK - 2)),
    orphaned: chainOf(genesis, upTo(ORPHANED_HEAD)),
    reorged: chainOf(genesis, upTo(ORPHANED_HEAD), rivalsUpTo(ORPHANED_HEAD + 1)),
    // It has every block of a range, but not all that the last epoch's rewards depend on.
    late: chainOf(genesis, upTo(ORPHANED_HEAD), rivalsUpTo(END + 2)),
    final,
    dead: chainOf(genesis, dead),
    foreign,
    "foreign, pruned": foreign,
  };
}
