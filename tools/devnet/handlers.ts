// Answers to the Beacon API's routes. Lodestar parses the requests and encodes the replies.

import type { BeaconApiMethods } from "@lodestar/api/beacon/server";
import { ApiError } from "@lodestar/api/server";
import { chainConfigToJson } from "@lodestar/config";
import { activePreset, presetToJson } from "@lodestar/params";
import { type CachedBeaconStateAllForks, processSlots, signedBlockToSignedHeader } from "@lodestar/state-transition";
import type { Slot } from "@lodestar/types";
import { toRootHex } from "@lodestar/utils";
import type { Chain, ChainBlock } from "./chain.ts";
import { chainConfig } from "./config.ts";

export type Handlers = { [Namespace in "beacon" | "config" | "node"]: Partial<BeaconApiMethods[Namespace]> };

type Id = string | Slot;

const isSlot = (id: Id): boolean => /^\d+$/.test(String(id));
const isRoot = (id: Id): boolean => /^0x[0-9a-f]{64}$/i.test(String(id));

function notFound(what: string, id: Id): never {
  throw new ApiError(404, `No ${what} found for id '${id}'`);
}

function findBlock(chain: Chain, id: Id): ChainBlock {
  if (id === "genesis" || id === "head" || id === "finalized") return chain[id];
  if (isSlot(id)) return chain.bySlot(Number(id)) ?? notFound("block", id);
  if (isRoot(id)) return chain.byRoot(String(id).toLowerCase()) ?? notFound("block", id);
  throw new ApiError(400, `Invalid id '${id}'`);
}

/** Unlike a block, a state exists at a missed slot too, and its root is the state's own. */
function findState(chain: Chain, id: Id): CachedBeaconStateAllForks {
  if (isRoot(id)) {
    const root = String(id).toLowerCase();
    const block = chain.blocks.find(({ signed }) => toRootHex(signed.message.stateRoot) === root);
    return block?.state ?? notFound("state", id);
  }
  if (!isSlot(id)) return findBlock(chain, id).state;
  const slot = Number(id);
  if (slot > chain.head.slot) notFound("state", id);
  return processSlots(chain.atOrBefore(slot).state, slot, { dontTransferCache: true });
}

function beaconHandlers(chain: Chain): Handlers["beacon"] {
  const meta = (slot: Slot, canonical = true) => ({
    executionOptimistic: false,
    finalized: canonical && slot <= chain.finalized.slot,
  });
  const metaOf = (block: ChainBlock) => meta(block.slot, chain.isCanonical(block));
  return {
    async getGenesis() {
      const { genesisTime, genesisValidatorsRoot } = chain.genesis.state;
      return { data: { genesisTime, genesisValidatorsRoot, genesisForkVersion: chainConfig.GENESIS_FORK_VERSION } };
    },
    async getBlockV2({ blockId }) {
      const block = findBlock(chain, blockId);
      return { data: block.signed, meta: { ...metaOf(block), version: chainConfig.getForkName(block.slot) } };
    },
    async getBlockHeader({ blockId }) {
      const block = findBlock(chain, blockId);
      const header = signedBlockToSignedHeader(chainConfig, block.signed);
      return { data: { root: block.root, canonical: chain.isCanonical(block), header }, meta: metaOf(block) };
    },
    async getBlockRoot({ blockId }) {
      const block = findBlock(chain, blockId);
      return { data: { root: block.root }, meta: metaOf(block) };
    },
    async getStateFinalityCheckpoints({ stateId }) {
      const state = findState(chain, stateId);
      const data = {
        previousJustified: state.previousJustifiedCheckpoint.toValue(),
        currentJustified: state.currentJustifiedCheckpoint.toValue(),
        finalized: state.finalizedCheckpoint.toValue(),
      };
      return { data, meta: meta(state.slot) };
    },
  };
}

const configHandlers: Handlers["config"] = {
  async getSpec() {
    return { data: { ...chainConfigToJson(chainConfig), ...presetToJson(activePreset) } };
  },
  /** As Lodestar does, this lists unscheduled forks too, at epoch 2^64-1. */
  async getForkSchedule() {
    const data = chainConfig.forksAscendingEpochOrder.map(({ prevVersion, version, epoch }) => ({
      previousVersion: prevVersion,
      currentVersion: version,
      epoch,
    }));
    return { data };
  },
};

function nodeHandlers(chain: Chain): Handlers["node"] {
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

export function createHandlers(chain: Chain): Handlers {
  return { beacon: beaconHandlers(chain), config: configHandlers, node: nodeHandlers(chain) };
}
