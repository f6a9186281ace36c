// An era around a few blocks for which no real state is at hand.

import type { ChainForkConfig } from "@lodestar/config";
import { SLOTS_PER_HISTORICAL_ROOT } from "@lodestar/params";
import { ssz } from "@lodestar/types";
import { type EraGroup, eraGroup } from "./consensus-files.ts";

export interface Network {
  config: ChainForkConfig;
  genesisTime: number;
  validatorsRoot: Uint8Array;
}

/** Its state has the network's identity and the blocks' roots, and is otherwise empty. Other slots look missed. */
export function bareEra({ config, genesisTime, validatorsRoot }: Network, blocks: EraGroup["blocks"]): EraGroup {
  const links = blocks.map(({ slot, ssz: bytes }) => {
    const { BeaconBlock, SignedBeaconBlock } = config.getForkTypes(slot);
    const { message } = SignedBeaconBlock.deserialize(Uint8Array.from(bytes));
    return { slot, root: BeaconBlock.hashTreeRoot(message), parentRoot: message.parentRoot };
  });
  const [first] = links;
  if (!first) throw new RangeError("an era needs a block");
  const era = Math.floor(first.slot / SLOTS_PER_HISTORICAL_ROOT) + 1;
  const start = (era - 1) * SLOTS_PER_HISTORICAL_ROOT;
  const slot = start + SLOTS_PER_HISTORICAL_ROOT;

  const state = config.getForkTypes(slot).BeaconState.defaultValue();
  Object.assign(state, { slot, genesisTime, genesisValidatorsRoot: validatorsRoot });
  state.fork.currentVersion = config.getForkVersion(slot);
  state.blockRoots = state.blockRoots.map(
    (_, offset) => links.findLast((link) => link.slot <= start + offset)?.root ?? first.parentRoot,
  );
  state.historicalRoots = new Array(era).fill(ssz.phase0.HistoricalBatch.hashTreeRoot(state));
  return eraGroup(config, state, blocks);
}
