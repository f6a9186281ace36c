// The story that the devnet tells: what happens in which slot. Slots count from forks, so it fits every preset.

import { type ForkName, FULL_EXIT_REQUEST_AMOUNT, SLOTS_PER_EPOCH } from "@lodestar/params";
import type { electra, Slot, ValidatorIndex } from "@lodestar/types";
import { maxUint64 } from "viem";
import { Chain } from "./chain.ts";
import { chainConfig, SLOTS_PER_FORK } from "./config.ts";
import { depositContract, signDeposit } from "./deposits.ts";
import { type ExecutionLayer, syntheticExecutionLayer } from "./execution.ts";
import { createGenesis, GENESIS_VALIDATOR_COUNT } from "./genesis.ts";
import { graffitiAt } from "./graffiti.ts";
import { publicKey, withdrawalAddress } from "./keys.ts";
import type { BlockPlan, Operations } from "./proposer.ts";

const GWEI_PER_ETHER = 1_000_000_000;

const slotIn = (fork: `${ForkName}`, offset: number): Slot => chainConfig.forks[fork].epoch * SLOTS_PER_EPOCH + offset;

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

const CONTRACT = depositContract([
  signDeposit(GENESIS_VALIDATOR_COUNT, 32 * GWEI_PER_ETHER),
  signDeposit(GENESIS_VALIDATOR_COUNT + 1, 32 * GWEI_PER_ETHER),
  signDeposit(3, GWEI_PER_ETHER),
]);

/** The deposit that the contract received `position` deposits after those that blocks include with a proof. */
function depositRequest(position: number, validator: ValidatorIndex, ether: number): electra.DepositRequest {
  return { ...signDeposit(validator, ether * GWEI_PER_ETHER), index: BigInt(CONTRACT.deposits.length + position) };
}

function withdrawalRequest(validator: ValidatorIndex, amount: bigint): electra.WithdrawalRequest {
  return { sourceAddress: withdrawalAddress(validator), validatorPubkey: publicKey(validator), amount };
}

/** With the same source and target, this asks for compounding credentials. */
function consolidationRequest(source: ValidatorIndex, target: ValidatorIndex): electra.ConsolidationRequest {
  return { sourceAddress: withdrawalAddress(source), sourcePubkey: publicKey(source), targetPubkey: publicKey(target) };
}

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
export function startChain(network: number): Chain {
  return new Chain(createGenesis(CONTRACT.eth1Data, network));
}

/** What the story has in store for a slot: nothing, if the slot is missed. */
export function scriptedPlan(slot: Slot, branch: number, executionLayer: ExecutionLayer): BlockPlan | undefined {
  if (MISSED_SLOTS.has(slot)) return undefined;
  return {
    slot,
    branch,
    graffiti: graffitiAt(slot, branch),
    deposits: CONTRACT.deposits,
    executionLayer: slot >= MERGE_SLOT ? executionLayer : undefined,
    ...OPERATIONS.get(slot),
  };
}
