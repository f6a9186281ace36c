// What moved each balance in a slot: Lodestar's own steps, run one at a time on a copy of the state.

import assert from "node:assert/strict";
import { ForkSeq, SLOTS_PER_EPOCH } from "@lodestar/params";
import {
  beforeProcessEpoch,
  type CachedBeaconStateAllForks,
  type CachedBeaconStateAltair,
  type CachedBeaconStateCapella,
  type CachedBeaconStateElectra,
  type CachedBeaconStateGloas,
} from "@lodestar/state-transition";
import * as blockSteps from "@lodestar/state-transition/block";
import * as epochSteps from "@lodestar/state-transition/epoch";
import type { electra, gloas, Slot, ValidatorIndex } from "@lodestar/types";
import { advance, type Chain, type ChainBlock } from "../../../../tools/devnet/chain.ts";

export const AMOUNTS = [
  "vote_rewards",
  "vote_penalties",
  "sync_rewards",
  "sync_penalties",
  "proposal_rewards",
  "whistleblower_rewards",
  "inactivity_penalties",
  "slashing_penalties",
  "deposits",
  "consolidations_in",
  "consolidations_out",
  "withdrawals",
] as const;

export type Amount = (typeof AMOUNTS)[number];

/** With the sign that its column has. */
export type Book = (validator: ValidatorIndex, column: Amount, gwei: number) => void;

function balancesOf(state: CachedBeaconStateAllForks): number[] {
  state.commit();
  return [...state.balances.getAll()];
}

function differences(before: number[], after: number[]): [ValidatorIndex, number][] {
  return [...after.map((balance, index) => balance - (before[index] ?? 0)).entries()].filter(([, gwei]) => gwei !== 0);
}

function changesBy(state: CachedBeaconStateAllForks, step: () => void): [ValidatorIndex, number][] {
  const before = balancesOf(state);
  step();
  return differences(before, balancesOf(state));
}

/** Takes the state at an epoch's last slot. */
function bookEpoch(last: CachedBeaconStateAllForks, book: Book): void {
  const state = last.clone(true) as CachedBeaconStateElectra;
  const fork = state.config.getForkSeq(state.slot);
  const cache = beforeProcessEpoch(state);
  epochSteps.processJustificationAndFinalization(state, cache);
  epochSteps.processInactivityUpdates(state, cache);
  epochSteps.processRegistryUpdates(fork, state, cache);
  state.commit();

  // Lodestar gives one sum of penalties. What is left of it with no inactivity scores is for the votes.
  const forgiven = state.clone(true) as CachedBeaconStateAltair;
  for (let index = 0; index < forgiven.inactivityScores.length; index++) forgiven.inactivityScores.set(index, 0);
  const [rewards = [], penalties = []] = epochSteps.getRewardsAndPenalties(forgiven, cache).map((each) => [...each]);
  const net = new Map(changesBy(state, () => epochSteps.processRewardsAndPenalties(state, cache)));
  for (const [index, reward] of rewards.entries()) {
    book(index, "vote_rewards", reward);
    book(index, "vote_penalties", -penalties[index]);
    book(index, "inactivity_penalties", (net.get(index) ?? 0) - reward + penalties[index]);
  }

  for (const [index, gwei] of changesBy(state, () => epochSteps.processSlashings(state, cache))) {
    book(index, "slashing_penalties", gwei);
  }
  if (fork >= ForkSeq.electra) {
    for (const [index, gwei] of changesBy(state, () => epochSteps.processPendingDeposits(state, cache))) {
      book(index, "deposits", gwei);
    }
    for (const [index, gwei] of changesBy(state, () => epochSteps.processPendingConsolidations(state, cache))) {
      book(index, gwei > 0 ? "consolidations_in" : "consolidations_out", Math.abs(gwei));
    }
  }

  const byUpgrade = differences(balancesOf(state), balancesOf(advance(last, last.slot + 1)));
  const startsElectra = last.epochCtx.epoch + 1 === state.config.ELECTRA_FORK_EPOCH;
  assert.ok(startsElectra || byUpgrade.length === 0, `the oracle left out a step after slot ${last.slot}`);
  for (const [index, gwei] of byUpgrade) book(index, "deposits", gwei);
}

/** Takes a copy of the state at the block's slot, and changes it. */
function bookBlock(state: CachedBeaconStateAllForks, { slot, signed, state: after }: ChainBlock, book: Book): void {
  const fork = state.config.getForkSeq(slot);
  const { message } = signed;
  const body = message.body as electra.BeaconBlockBody;
  const parentSlot = fork >= ForkSeq.gloas ? state.latestBlockHeader.slot : null;
  const bookAs = (column: Amount, step: () => void, sign = 1): void => {
    for (const [index, gwei] of changesBy(state, step)) book(index, column, sign * gwei);
  };

  if (fork >= ForkSeq.gloas) {
    const step = blockSteps.processParentExecutionPayload;
    bookAs("deposits", () => step(state as CachedBeaconStateGloas, message as gloas.BeaconBlock));
  }
  blockSteps.processBlockHeader(state, message);
  if (fork >= ForkSeq.capella) {
    const step = blockSteps.processWithdrawals;
    bookAs("withdrawals", () => step(fork, state as CachedBeaconStateCapella, body.executionPayload), -1);
  }
  const bySlashings = changesBy(state, () => {
    for (const slashing of body.proposerSlashings) blockSteps.processProposerSlashing(fork, state, slashing, false);
    for (const slashing of body.attesterSlashings) blockSteps.processAttesterSlashing(fork, state, slashing, false);
  });
  for (const [index, gwei] of bySlashings) book(index, gwei > 0 ? "whistleblower_rewards" : "slashing_penalties", gwei);
  bookAs("proposal_rewards", () => blockSteps.processAttestations(fork, state, body.attestations, parentSlot, false));
  blockSteps.processEth1Data(state, body.eth1Data);
  bookAs("deposits", () => {
    for (const deposit of body.deposits) blockSteps.processDeposit(fork, state, deposit);
    for (const request of body.executionRequests?.consolidations ?? []) {
      blockSteps.processConsolidationRequest(state as CachedBeaconStateElectra, request);
    }
  });

  const bySync = new Map(changesBy(state, () => blockSteps.processSyncAggregate(state, message, false)));
  const forIncluding = after.proposerRewards.syncAggregate;
  book(message.proposerIndex, "proposal_rewards", forIncluding);
  bySync.set(message.proposerIndex, (bySync.get(message.proposerIndex) ?? 0) - forIncluding);
  for (const [index, gwei] of bySync) book(index, gwei > 0 ? "sync_rewards" : "sync_penalties", gwei);

  assert.deepEqual(balancesOf(state), balancesOf(after), `the oracle left out a step of block ${slot}`);
}

/** From Altair on. The end of an epoch moves balances in the first slot of the next. */
export function bookSlot(chain: Chain, slot: Slot, book: Book): void {
  const before = chain.stateAt(slot - 1);
  if (slot % SLOTS_PER_EPOCH === 0) bookEpoch(before, book);
  const block = chain.bySlot(slot);
  if (block) bookBlock(advance(before, slot), block, book);
}
