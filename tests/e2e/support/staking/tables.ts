/** The tables that come from states, rewards, duties and sidecars, each with the columns that order one slot's rows. */
export const STAKING_POSITION_COLUMNS = {
  validators: ["validator_index"],
  validator_changes: ["validator_index", "field"],
  rewards: [],
  sync_committee_rewards: ["validator_index"],
  attestation_rewards: ["validator_index"],
  ideal_attestation_rewards: ["effective_balance"],
  proposer_duties: [],
  committees: ["committee_index"],
  sync_committees: [],
  attestation_duties: ["validator_index"],
  sync_participation: ["committee_position"],
  pending_deposits: ["position"],
  pending_partial_withdrawals: ["position"],
  pending_consolidations: ["position"],
  blob_sidecars: ["blob_index"],
  data_column_sidecars: ["column_index"],
} as const;

export type StakingTable = keyof typeof STAKING_POSITION_COLUMNS;

export const STAKING_TABLES = Object.keys(STAKING_POSITION_COLUMNS) as StakingTable[];

/** The tables that a choice of validators narrows. */
export const PER_VALIDATOR_TABLES: readonly StakingTable[] = [
  "validators",
  "validator_changes",
  "sync_committee_rewards",
  "attestation_rewards",
  "attestation_duties",
  "sync_participation",
];
