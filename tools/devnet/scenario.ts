// The story that the devnet tells: what happens in which slot. Slots count from forks, so it fits every preset.

import type { ChainForkConfig } from "@lodestar/config";
import { ForkSeq, FULL_EXIT_REQUEST_AMOUNT, SLOTS_PER_EPOCH } from "@lodestar/params";
import type { Slot } from "@lodestar/types";
import { maxUint64 } from "viem";
import { Chain } from "./chain.ts";
import { SLOTS_PER_FORK, slotIn } from "./config.ts";
import { CONTRACT } from "./deposits.ts";
import { type ExecutionLayer, syntheticExecutionLayer } from "./execution.ts";
import { createGenesis, GENESIS_VALIDATOR_COUNT } from "./genesis.ts";
import { GLOAS_EVENTS } from "./gloas/scenario.ts";
import { graffitiAt } from "./graffiti.ts";
import type { BlockPlan, Operations } from "./plan.ts";
import { consolidationRequest, depositRequest, withdrawalRequest } from "./requests.ts";

/** Far enough for the whole story to be finalized. */
export const FULL_HEAD_SLOT: Slot = slotIn("fulu", 3 * SLOTS_PER_FORK + 3);

/** Just past the first finality, which finalizes the block that starts epoch 2. */
export const SHORT_HEAD_SLOT: Slot = 4 * SLOTS_PER_EPOCH + 3;

/** Bellatrix blocks before this one carry the default payload. */
const MERGE_SLOT = slotIn("bellatrix", 4);

const MISSED_SLOTS: ReadonlySet<Slot> = new Set([
  slotIn("phase0", 5),
  slotIn("altair", 5),
  ...[10, 11, 12].map((offset) => slotIn("bellatrix", offset)),
  // The first slot of an epoch, and of a fork.
  slotIn("deneb", 0),
  // Either side of the edge between the indexer's first two chunks.
  99,
  100,
]);

// biome-ignore format: one line an event reads as a timetable
const OPERATIONS: ReadonlyMap<Slot, Operations> = new Map<Slot, Operations>([
  [slotIn("phase0", 10), { exits: [12, 10] }],
  [slotIn("phase0", 12), { proposerSlashings: [20] }],
  [slotIn("altair", 9), { attesterSlashings: [[[30, 31, 32], [31, 32, 33, 34]]] }],
  [slotIn("capella", 2), { blsChanges: [41, 43] }],
  [slotIn("deneb", 5), { exits: [14], blsChanges: [45] }],
  [slotIn("electra", 2), { requests: { consolidations: [consolidationRequest(50, 50)] } }],
  [slotIn("electra", 5), { requests: { deposits: [depositRequest(0, GENESIS_VALIDATOR_COUNT + 2, 32)] } }],
  [slotIn("electra", 7), { requests: { withdrawals: [withdrawalRequest(52, BigInt(FULL_EXIT_REQUEST_AMOUNT))] } }],
  [slotIn("electra", 10), { proposerSlashings: [22], attesterSlashings: [[[60, 61], [61, 62, 63]]] }],
  [slotIn("fulu", 7), {
    requests: {
      deposits: [depositRequest(1, 50, 8), depositRequest(2, 3, 1)],
      withdrawals: [withdrawalRequest(50, 1_000_000n), withdrawalRequest(50, maxUint64)],
      consolidations: [consolidationRequest(54, 50), consolidationRequest(56, 56)],
    },
  }],
]);

export const SYNTHETIC_LAYER: ExecutionLayer = syntheticExecutionLayer(slotIn("fulu", 9));

/** A chain that holds only its genesis. Each `network` has its own genesis validators root. */
export function startChain(config: ChainForkConfig, network: number): Chain {
  return new Chain(createGenesis(config, CONTRACT.eth1Data, network));
}

/** What the story has in store for a slot: nothing, if the slot is missed. */
export function scriptedPlan(
  config: ChainForkConfig,
  slot: Slot,
  branch: number,
  executionLayer: ExecutionLayer,
): BlockPlan | undefined {
  const events = config.getForkSeq(slot) >= ForkSeq.gloas ? GLOAS_EVENTS.get(slot) : OPERATIONS.get(slot);
  if (MISSED_SLOTS.has(slot) || events === "missed") return undefined;
  return {
    slot,
    branch,
    graffiti: graffitiAt(slot, branch),
    deposits: CONTRACT.deposits,
    executionLayer: slot >= MERGE_SLOT ? executionLayer : undefined,
    ...events,
  };
}
