// The expected entries of a state's three queues.

import { ForkSeq } from "@lodestar/params";
import type { CachedBeaconStateAllForks, CachedBeaconStateElectra } from "@lodestar/state-transition";
import type { SlotRows } from "../oracle-slots.ts";
import { hex, integer } from "../rows.ts";

export function queueRows(state: CachedBeaconStateAllForks): SlotRows {
  if (state.config.getForkSeq(state.slot) < ForkSeq.electra) return {};
  const { pendingDeposits, pendingPartialWithdrawals, pendingConsolidations } = state as CachedBeaconStateElectra;
  return {
    pending_deposits: pendingDeposits.toValue().map((deposit, position) => ({
      position,
      pubkey: hex(deposit.pubkey),
      withdrawal_credentials: hex(deposit.withdrawalCredentials),
      amount: deposit.amount,
      signature: hex(deposit.signature),
      deposit_slot: deposit.slot,
    })),
    pending_partial_withdrawals: pendingPartialWithdrawals.toValue().map((withdrawal, position) => ({
      position,
      validator_index: withdrawal.validatorIndex,
      amount: integer(withdrawal.amount),
      withdrawable_epoch: withdrawal.withdrawableEpoch,
    })),
    pending_consolidations: pendingConsolidations.toValue().map((consolidation, position) => ({
      position,
      source_index: consolidation.sourceIndex,
      target_index: consolidation.targetIndex,
    })),
  };
}
