// Answers to the Beacon API's routes. Lodestar parses the requests and encodes the replies.

import type { BeaconApiMethods } from "@lodestar/api/beacon/server";
import { chainConfigToJson } from "@lodestar/config";
import { activePreset, presetToJson } from "@lodestar/params";
import { signedBlockToSignedHeader } from "@lodestar/state-transition";
import { dutyHandlers } from "./api/duties.ts";
import { type Handlers, type Lookup, notFound } from "./api/lookup.ts";
import { rewardHandlers } from "./api/rewards.ts";
import { blobHandlers, columnHandlers } from "./api/sidecars.ts";
import { stateHandlers } from "./api/states.ts";
import type { Chain } from "./chain.ts";

function blockHandlers(lookup: Lookup): Handlers<"beacon"> {
  const { chain } = lookup;
  return {
    async getGenesis() {
      const { genesisTime, genesisValidatorsRoot } = chain.genesis.state;
      return { data: { genesisTime, genesisValidatorsRoot, genesisForkVersion: chain.config.GENESIS_FORK_VERSION } };
    },
    async getBlockV2({ blockId }) {
      const block = lookup.block(blockId);
      return { data: block.signed, meta: lookup.blockMeta(block) };
    },
    async getBlockHeader({ blockId }) {
      const block = lookup.block(blockId);
      const header = signedBlockToSignedHeader(chain.config, block.signed);
      return { data: { root: block.root, canonical: chain.isCanonical(block), header }, meta: lookup.blockMeta(block) };
    },
    async getBlockRoot({ blockId }) {
      const block = lookup.block(blockId);
      return { data: { root: block.root }, meta: lookup.blockMeta(block) };
    },
    async getSignedExecutionPayloadEnvelope({ blockId }) {
      const block = lookup.block(blockId);
      if (!block.payload?.revealed) notFound("execution payload envelope", blockId);
      return { data: block.payload.envelope, meta: lookup.blockMeta(block) };
    },
  };
}

function configHandlers({ config }: Chain): Handlers<"config"> {
  return {
    async getSpec() {
      return { data: { ...chainConfigToJson(config), ...presetToJson(activePreset) } };
    },
    /** As Lodestar does, this lists unscheduled forks too, at epoch 2^64-1. */
    async getForkSchedule() {
      const data = config.forksAscendingEpochOrder.map(({ prevVersion, version, epoch }) => ({
        previousVersion: prevVersion,
        currentVersion: version,
        epoch,
      }));
      return { data };
    },
  };
}

function nodeHandlers(chain: Chain): Handlers<"node"> {
  return {
    async getNodeVersion() {
      return { data: { version: "chainkeep-devnet" } };
    },
    async getSyncingStatus() {
      const headSlot = chain.head.slot;
      return { data: { headSlot, syncDistance: 0, isSyncing: false, isOptimistic: false, elOffline: false } };
    },
  };
}

export function createHandlers(lookup: Lookup): { [Namespace in keyof BeaconApiMethods]?: Handlers<Namespace> } {
  return {
    beacon: { ...blockHandlers(lookup), ...stateHandlers(lookup), ...rewardHandlers(lookup), ...blobHandlers(lookup) },
    config: configHandlers(lookup.chain),
    debug: columnHandlers(lookup),
    node: nodeHandlers(lookup.chain),
    validator: dutyHandlers(lookup),
  };
}
