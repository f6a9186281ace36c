// A beacon node with only blocks, in JSON, over a made-up stretch of mainnet's Electra.

import { chainConfigToJson } from "@lodestar/config";
import { genesisData, networksChainConfig } from "@lodestar/config/networks";
import { activePreset, presetToJson } from "@lodestar/params";
import { type BeaconBlock, FIRST_SLOT, makeBeaconBlock, SLOTS_PER_EPOCH } from "../chain/beacon-block.ts";
import { listen, type Reply } from "./http.ts";
import type { Node } from "./node.ts";

export const SECONDS_PER_SLOT = 12;
/** Electra never ends, so that a chain may lie at any later slot. */
const CONFIG = { ...networksChainConfig.mainnet, FULU_FORK_EPOCH: Infinity, GLOAS_FORK_EPOCH: Infinity };
const SPEC = { ...presetToJson(activePreset), ...chainConfigToJson(CONFIG) };
const NOT_FOUND: Reply = { status: 404, parts: [JSON.stringify({ code: 404, message: "NOT_FOUND" })] };

const isMissed = (slot: number): boolean => slot % 50 === 17;

export const reply = (data: unknown): Reply => ({
  parts: [JSON.stringify({ execution_optimistic: false, finalized: true, data })],
});

function forkSchedule(): object[] {
  return Object.entries(SPEC)
    .filter(([name]) => name.endsWith("_FORK_VERSION"))
    .map(([name, version]) => ({
      current_version: String(version),
      epoch: SPEC[name.replace("VERSION", "EPOCH")] ?? "0",
    }))
    .sort((a, b) => a.current_version.localeCompare(b.current_version))
    .map((fork, index, forks) => ({ previous_version: (forks[index - 1] ?? fork).current_version, ...fork }));
}

/** What a node can say of its chain. A block's id is its slot, its root, `head` or `finalized`. */
export interface BeaconView {
  genesisTime: number;
  block(id: string): BeaconBlock | undefined;
}

/** Answers the routes of the network, of the node's state, and of blocks. */
export function beaconRoutes({ genesisTime, block: blockOf }: BeaconView): (path: string) => Reply {
  const slotOf = (id: string): number => Number(blockOf(id)?.header.message.slot);
  const routes: Record<string, () => unknown> = {
    "/eth/v1/config/spec": () => SPEC,
    "/eth/v1/config/fork_schedule": forkSchedule,
    "/eth/v1/node/syncing": () => ({
      head_slot: String(slotOf("head")),
      sync_distance: "0",
      is_syncing: false,
      is_optimistic: false,
    }),
    "/eth/v1/beacon/states/head/finality_checkpoints": () => {
      const epoch = String(Math.ceil(slotOf("finalized") / SLOTS_PER_EPOCH));
      const checkpoint = { epoch, root: blockOf("finalized")?.root };
      return { previous_justified: checkpoint, current_justified: checkpoint, finalized: checkpoint };
    },
    "/eth/v1/beacon/genesis": () => ({
      genesis_time: String(genesisTime),
      genesis_validators_root: genesisData.mainnet.genesisValidatorsRoot,
      genesis_fork_version: SPEC.GENESIS_FORK_VERSION,
    }),
  };
  return (path) => {
    if (routes[path]) return reply(routes[path]());
    const [, resource, id = ""] = /^\/eth\/(v1\/beacon\/headers|v2\/beacon\/blocks)\/(\w+)$/.exec(path) ?? [];
    const block = blockOf(id);
    if (!block) return NOT_FOUND;
    if (resource?.endsWith("blocks")) return { headers: { "eth-consensus-version": "electra" }, parts: [block.json] };
    return reply({ root: block.root, canonical: true, header: block.header });
  };
}

/** The last block is both the head and finalized. */
export async function serveBeaconChain(slots: number, latencyMs = 0): Promise<Node> {
  const { genesisTime } = genesisData.mainnet;
  const byId = new Map<string, BeaconBlock>();
  const lastSlot = FIRST_SLOT + slots - 1;
  for (let slot = FIRST_SLOT, position = 0; slot <= lastSlot; slot++) {
    if (isMissed(slot) && slot < lastSlot) continue;
    const block = makeBeaconBlock(position++, slot, genesisTime + SECONDS_PER_SLOT * slot, byId.get("head"));
    for (const id of [String(slot), block.root, "head", "finalized"]) byId.set(id, block);
  }
  const answer = beaconRoutes({ genesisTime, block: (id) => byId.get(id) });
  return { ...(await listen(answer, latencyMs)), start: FIRST_SLOT };
}
