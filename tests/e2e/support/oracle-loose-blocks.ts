// The oracle's rows for blocks that come from outside the devnet, and so have no states. Lodestar's preset must be
// that of their chain before this is imported.

import { type ChainForkConfig, chainConfigFromJson, createChainForkConfig } from "@lodestar/config";
import { ForkName } from "@lodestar/params";
import type { SignedBeaconBlock } from "@lodestar/types";
import { maxUint64 } from "viem";
import type { ChainBlock } from "../../../tools/devnet/chain.ts";
import type { Devnet } from "../../../tools/devnet/devnet.ts";
import type { Range } from "./commands.ts";
import { expectedTables, type Tables } from "./oracle.ts";

export type LooseBlock = Omit<ChainBlock, "state">;

export interface Network {
  config: ChainForkConfig;
  genesisTime: number;
}

/** From the `data` of a node's spec and genesis. */
export function networkOf(spec: Record<string, string>, genesis: { genesis_time: string }): Network {
  // Lodestar would take mainnet's epoch for a fork that the node does not name.
  const unscheduled = Object.values(ForkName).map((fork) => [`${fork.toUpperCase()}_FORK_EPOCH`, String(maxUint64)]);
  const schedule = Object.entries(spec).filter(([key]) => /_FORK_(EPOCH|VERSION)$/.test(key));
  const config = chainConfigFromJson({
    ...Object.fromEntries([...unscheduled, ...schedule]),
    SLOT_DURATION_MS: spec.SLOT_DURATION_MS ?? String(1000 * Number(spec.SECONDS_PER_SLOT)),
  });
  return { config: createChainForkConfig(config), genesisTime: Number(genesis.genesis_time) };
}

export function looseBlock({ config }: Network, signed: SignedBeaconBlock): LooseBlock {
  const { slot } = signed.message;
  return { slot, signed, root: config.getForkTypes(slot).BeaconBlock.hashTreeRoot(signed.message) };
}

/** From the `data` of a node's reply. */
export function decodeBlock(network: Network, json: { message: { slot: string } }): LooseBlock {
  return looseBlock(network, network.config.getForkTypes(Number(json.message.slot)).SignedBeaconBlock.fromJson(json));
}

/** A slot with no block is a missed one. From Gloas, `loose` must go on to the first block after the range. */
export function tablesOfBlocks(network: Network, loose: readonly LooseBlock[], range: Range): Promise<Tables> {
  // The network is all that the oracle of the block tables reads from a state.
  const blocks = loose.map((block) => ({ ...block, state: network }));
  const chain = {
    config: network.config,
    genesis: { state: network },
    blocks,
    bySlot: (slot: number) => blocks.find((block) => block.slot === slot),
  };
  return expectedTables({ chain } as unknown as Devnet, { startSlot: range[0], endSlot: range[1] });
}
