// Nodes that have come part of the way along blocks made beforehand, so that a file makes each block once.

import "../../../../tools/devnet/preset.ts";

import { Chain as BeaconChain, type ChainBlock } from "../../../../tools/devnet/chain.ts";
import type { Devnet } from "../../../../tools/devnet/devnet.ts";
import { Producer } from "../../../../tools/devnet/producer.ts";
import { SYNTHETIC_LAYER } from "../../../../tools/devnet/scenario.ts";
import { serveChain } from "../../../../tools/devnet/server.ts";
import { afterTest } from "../cleanup.ts";
import { type ExecutionChain, numberOf } from "../execution/made-up-chain.ts";
import { type Call, headerOf, NULL, refusal, serveExecution } from "../execution/node.ts";
import { beaconChainOf, type Chain, executionChainAt } from "../follow-chains.ts";

/** It lasts as long as the test that starts it. */
export interface Replica extends Chain {
  advanceTo(position: number): void;
}

export interface BeaconReplica extends Replica {
  devnet: Devnet;
}

/** `blocks` start at genesis. */
export function extend(chain: BeaconChain, blocks: readonly ChainBlock[], toSlot: number): BeaconChain {
  const added = blocks.slice(chain.blocks.length).filter(({ slot }) => slot <= toSlot);
  if (added.length > 0) chain.adopt(added);
  return chain;
}

export function chainUpTo(blocks: readonly ChainBlock[], slot: number): BeaconChain {
  return extend(new BeaconChain(blocks[0]), blocks, slot);
}

export async function beaconReplica(
  blocks: readonly ChainBlock[],
  headSlot: number,
  keepStates?: number,
): Promise<BeaconReplica> {
  const chain = chainUpTo(blocks, headSlot);
  const { url, close } = await serveChain(chain, 0, keepStates);
  afterTest(close);
  const producer = new Producer(chain, SYNTHETIC_LAYER);
  const devnet: Devnet = {
    url,
    close,
    chain,
    blocks: chain.blocks,
    addSlot: (slot) => producer.addSlot(slot),
    addSlots: (count) => producer.addSlots(count),
    reorg: (reorg) => producer.reorg(reorg),
    holdFinality: (held) => producer.holdFinality(held),
    get finalizedSlot() {
      return chain.finalized.slot;
    },
    get headSlot() {
      return chain.head.slot;
    },
  };
  return { ...beaconChainOf(devnet), devnet, advanceTo: (slot) => void extend(chain, blocks, slot) };
}

/** `finalizedAt` gives the finalized block for a head. Without it, the node does not know the tag. */
export async function executionReplica(
  chain: ExecutionChain,
  startingHead: number,
  finalizedAt?: (head: number) => number,
): Promise<Replica> {
  let head = startingHead;
  const header = (number: number) => ({ result: headerOf(chain.blocks[number - numberOf(chain.blocks[0])]) });
  const answer = ({ method, params: [id], block }: Call) => {
    if (method === "eth_syncing") return { result: false };
    if (id === "latest") return header(head);
    if (id === "finalized") return finalizedAt ? header(finalizedAt(head)) : refusal(-32602, "invalid block tag");
    return Number(block) > head && NULL;
  };
  const { url } = await serveExecution(chain, { answer });
  return {
    ...executionChainAt(url),
    advanceTo(number) {
      head = number;
    },
  };
}
