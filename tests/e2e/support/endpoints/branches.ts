// For each layer, a chain, a dead fork of it and another network, laid out alike so that one test serves both.

import { type Devnet, startDevnet } from "../../../../tools/devnet/devnet.ts";
import { Producer } from "../../../../tools/devnet/producer.ts";
import { SYNTHETIC_LAYER } from "../../../../tools/devnet/scenario.ts";
import type { Range } from "../commands.ts";
import { CHAIN_IDS, type ExecutionChain, makeChain } from "../execution/made-up-chain.ts";
import { CONSENSUS, EXECUTION, type Layer } from "../follow-layers.ts";
import { beaconReplica, chainUpTo, executionReplica, type Replica } from "./replicas.ts";

/** Where most tests put the head, and the block that the main chain has finalized by then. */
export const HEAD = 35;
export const FINALIZED = 16;

/** No branch goes further. */
export const TIP = 40;

/** The last block that the fork shares with the main chain. It finalizes nothing after genesis. */
export const PARTING = 7;

const EPOCH = 8;

type Branch = (head?: number) => Promise<Replica>;

export interface Branches {
  layer: Layer;
  main: Branch;
  fork: Branch;
  foreign: Branch;
}

function lazily<Value>(make: () => Promise<Value>): () => Promise<Value> {
  let made: Promise<Value> | undefined;
  return () => (made ??= make());
}

async function blocksOf(network: number): Promise<Devnet["blocks"]> {
  const devnet = await startDevnet({ headSlot: TIP, network });
  await devnet.close();
  return devnet.blocks;
}

export const mainBlocks = lazily(() => blocksOf(0));

const foreignBlocks = lazily(() => blocksOf(1));

const forkBlocks = lazily(async () => {
  const chain = chainUpTo(await mainBlocks(), PARTING + 1);
  const producer = new Producer(chain, SYNTHETIC_LAYER);
  producer.holdFinality();
  await producer.reorg({ depth: 1 });
  await producer.addSlots(TIP - chain.head.slot);
  return chain.blocks;
});

/** Blocks with no transactions, which cost little to make. Those after `parting` are of a branch of their own. */
export function emptyBlocks(
  range: Range,
  { parting = Infinity, id = CHAIN_IDS.unknown } = {},
): Promise<ExecutionChain> {
  return makeChain(id, range, (number) => ({ entries: [], header: number > parting ? { extraData: "0xf0" } : {} }));
}

/** As the beacon devnet's finality follows its head. */
function twoEpochsBehind(head: number): number {
  return head < 4 * EPOCH ? 0 : head - (head % EPOCH) - 2 * EPOCH;
}

function beaconBranch(blocks: typeof mainBlocks): Branch {
  return async (head = HEAD) => beaconReplica(await blocks(), head);
}

function executionBranch(options: Parameters<typeof emptyBlocks>[1], finalizedAt = twoEpochsBehind): Branch {
  const chain = lazily(() => emptyBlocks([0, TIP + 1], options));
  return async (head = HEAD) => executionReplica(await chain(), head, finalizedAt);
}

export const BEACON_BRANCHES: Branches = {
  layer: CONSENSUS,
  main: beaconBranch(mainBlocks),
  fork: beaconBranch(forkBlocks),
  foreign: beaconBranch(foreignBlocks),
};

export const EXECUTION_BRANCHES: Branches = {
  layer: EXECUTION,
  main: executionBranch({}),
  fork: executionBranch({ parting: PARTING }, () => 0),
  foreign: executionBranch({ parting: -1, id: CHAIN_IDS.unknown + 1 }),
};

export const BOTH_LAYERS = [BEACON_BRANCHES, EXECUTION_BRANCHES];
