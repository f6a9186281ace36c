// The expected snapshots of the validators, and what changed from one to the next.

import type { Slot } from "@lodestar/types";
import type { Chain } from "../../../../tools/devnet/chain.ts";
import { GENESIS_TIME, SECONDS_PER_SLOT } from "../../../../tools/devnet/network.ts";
import { validatorsOf } from "../../../../tools/devnet/validators.ts";
import { type SlotRows, uint64 } from "../oracle-slots.ts";
import { hex, type Row } from "../rows.ts";

export { isStartSlotOfEpoch } from "@lodestar/state-transition";

const SECONDS_PER_DAY = 86_400;
const WATCHED_FIELDS = ["effective_balance", "slashed", "status", "withdrawal_credentials"];

export function isLastSlotOfDay(slot: Slot): boolean {
  const day = (of: Slot): number => Math.floor((GENESIS_TIME + of * SECONDS_PER_SLOT) / SECONDS_PER_DAY);
  return day(slot) < day(slot + 1);
}

function snapshot(chain: Chain, slot: Slot): Row[] {
  return validatorsOf(chain.stateAt(slot)).map(({ index, balance, status, validator }) => ({
    validator_index: index,
    balance,
    status,
    pubkey: hex(validator.pubkey),
    withdrawal_credentials: hex(validator.withdrawalCredentials),
    effective_balance: validator.effectiveBalance,
    slashed: Number(validator.slashed),
    activation_eligibility_epoch: uint64(validator.activationEligibilityEpoch),
    activation_epoch: uint64(validator.activationEpoch),
    exit_epoch: uint64(validator.exitEpoch),
    withdrawable_epoch: uint64(validator.withdrawableEpoch),
  }));
}

function changesSince(chain: Chain, previousSlot: Slot, validators: Row[]): Row[] {
  const previous = snapshot(chain, previousSlot);
  return validators.flatMap((validator, index) =>
    WATCHED_FIELDS.map((field) => ({
      validator_index: index,
      field,
      previous_slot: previousSlot,
      old_value: previous[index]?.[field]?.toString() ?? null,
      new_value: String(validator[field]),
    })).filter((change) => change.old_value !== change.new_value),
  );
}

/** `snapshotSlots` are in ascending order. */
export function snapshotRows(chain: Chain, slot: Slot, snapshotSlots: readonly Slot[]): SlotRows {
  if (!snapshotSlots.includes(slot)) return {};
  const validators = snapshot(chain, slot);
  const previousSlot = snapshotSlots.findLast((other) => other < slot);
  return {
    validators,
    validator_changes: previousSlot === undefined ? [] : changesSince(chain, previousSlot, validators),
  };
}
