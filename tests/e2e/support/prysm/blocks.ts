// The recorded blocks of Prysm's two chains, and made-up neighbours for them that have true roots.

import { decodeBlock, type LooseBlock, looseBlock, type Network, networkOf } from "../oracle-loose-blocks.ts";
import { dataOf } from "./recordings.ts";

/** What the names of a chain's files start with. */
export type ChainName = "" | "otherchain_";

export interface ServedBlock extends LooseBlock {
  /** Of a recorded block: its files' name, without the ending. */
  recording?: string;
}

export function recordedNetwork(chain: ChainName = ""): Network {
  return networkOf(dataOf(`${chain}spec.json`), dataOf(`${chain}genesis.json`));
}

export function recordedBlock(slot: number, chain: ChainName = ""): ServedBlock {
  const recording = `${chain}block_${slot}`;
  return { ...decodeBlock(recordedNetwork(chain), dataOf(`${recording}.json`)), recording };
}

/** An empty block of the first chain, but for `body`. */
export function madeUpBlock(slot: number, parentRoot: Uint8Array, proposerIndex = 0, body: object = {}): ServedBlock {
  const network = recordedNetwork();
  const signed = network.config.getForkTypes(slot).SignedBeaconBlock.defaultValue();
  Object.assign(signed.message, { slot, parentRoot, proposerIndex });
  Object.assign(signed.message.body, body);
  return looseBlock(network, signed);
}

/** `blocks`, and then a made-up one in each of `slots`. */
export function extended(blocks: readonly ServedBlock[], slots: readonly number[]): ServedBlock[] {
  const chain = [...blocks];
  for (const slot of slots) chain.push(madeUpBlock(slot, chain.at(-1)?.root ?? new Uint8Array(32).fill(1)));
  return chain;
}
