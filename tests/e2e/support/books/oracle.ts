// The rows of `validator_days`, from the devnet's states and blocks alone.

import { computeEpochAtSlot } from "@lodestar/state-transition";
import type { altair, Slot } from "@lodestar/types";
import type { Chain } from "../../../../tools/devnet/chain.ts";
import { type Range, slotsIn } from "../commands.ts";
import { timestamp } from "../rows.ts";
import { attestationDutyRows } from "../staking/attestation-duties.ts";
import { midnightOf, slotsOfDay } from "./calendar.ts";
import { AMOUNTS, bookSlot } from "./movements.ts";

export const DUTIES = [
  "attestations_due",
  "attestations_missed",
  "attestations_late",
  "attestations_wrong",
  "proposals_due",
  "proposals_missed",
  "sync_duties_due",
  "sync_duties_missed",
] as const;

export const BALANCES = ["opening_balance", "closing_balance", "effective_balance"] as const;

export type Figure = (typeof AMOUNTS | typeof DUTIES | typeof BALANCES)[number];

export interface Account extends Record<Figure, number> {
  slot: Slot;
  validator_index: number;
  day: string;
  /** How many epochs were paid for on the day. */
  epochs: number;
}

function countDuties(chain: Chain, slot: Slot, accounts: Account[]): void {
  for (const duty of attestationDutyRows(chain, slot).attestation_duties ?? []) {
    const account = accounts[Number(duty.validator_index)];
    account.attestations_due++;
    if (!duty.included) account.attestations_missed++;
    if (Number(duty.inclusion_delay) > 1) account.attestations_late++;
    if (duty.head_correct === false || duty.target_correct === false) account.attestations_wrong++;
  }
  const { epochCtx } = chain.stateAt(slot);
  const block = chain.bySlot(slot);
  const proposer = accounts[epochCtx.getBeaconProposer(slot)];
  proposer.proposals_due++;
  if (!block) return void proposer.proposals_missed++;
  const { syncCommitteeBits } = (block.signed.message.body as altair.BeaconBlockBody).syncAggregate;
  for (const [seat, member] of epochCtx.currentSyncCommitteeIndexed.validatorIndices.entries()) {
    accounts[member].sync_duties_due++;
    if (!syncCommitteeBits.get(seat)) accounts[member].sync_duties_missed++;
  }
}

function accountsOf(chain: Chain, day: number): Account[] {
  const [start, end] = slotsOfDay(chain, day);
  const [opening, closing] = [start - 1, end - 1].map((slot) => {
    const { balances, validators } = chain.stateAt(slot);
    return { balances: balances.getAll(), validators: validators.getAllReadonlyValues() };
  });
  const zeros = Object.fromEntries([...AMOUNTS, ...DUTIES].map((name) => [name, 0])) as Record<Figure, number>;
  const accounts = closing.validators.map(({ effectiveBalance }, index) => ({
    ...zeros,
    slot: end - 1,
    validator_index: index,
    day: timestamp(midnightOf(chain, day)),
    epochs: computeEpochAtSlot(end - 1) - computeEpochAtSlot(start - 1),
    opening_balance: opening.balances[index] ?? 0,
    closing_balance: closing.balances[index],
    effective_balance: Math.max(effectiveBalance, opening.validators[index]?.effectiveBalance ?? 0),
  }));
  for (const slot of slotsIn([start, end])) {
    bookSlot(chain, slot, (validator, column, gwei) => {
      accounts[validator][column] += gwei;
    });
    countDuties(chain, slot, accounts);
  }
  return accounts;
}

/** By day, and then by validator. */
export function expectedBooks(chain: Chain, days: Range): Account[] {
  return slotsIn(days).flatMap((day) => accountsOf(chain, day));
}
