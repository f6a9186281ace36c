// What a block is to hold, before anything is signed.

import type { gloas, phase0, Slot, ValidatorIndex } from "@lodestar/types";
import type { ExecutionLayer } from "./execution.ts";

/** The operations that a block carries besides its votes. */
export interface Operations {
  exits?: ValidatorIndex[];
  proposerSlashings?: ValidatorIndex[];
  /** The voters of the two conflicting attestations. */
  attesterSlashings?: [ValidatorIndex[], ValidatorIndex[]][];
  blsChanges?: ValidatorIndex[];
  requests?: Partial<gloas.ExecutionRequests>;
}

/** Whether a validator casts its votes of a slot. */
export type Attendance = (validator: ValidatorIndex, slot: Slot) => boolean;

export interface VotePlan {
  /** By default about one vote in nine is absent. */
  attendance?: Attendance;
  /** Leaves out the votes of odd slots, and the rest are too few to justify an epoch. */
  dropsHalfOfVotes?: boolean;
  /** The votes name a root that no block has. */
  mistakenVote?: "head" | "target";
  /** Includes the votes of the slot before the parent's a second time. */
  repeatsVotes?: boolean;
}

/** The choices that Gloas gives. They have no effect before it. */
export interface PayloadPlan {
  /** The block's own payload is never revealed. */
  withholdsPayload?: boolean;
  /** Ignores the parent's payload although it was revealed. No block builds on one that was withheld. */
  skipsParentPayload?: boolean;
}

export interface BlockPlan extends Operations, VotePlan, PayloadPlan {
  slot: Slot;
  /** How many reorgs came before. By default none. */
  branch?: number;
  graffiti: Uint8Array;
  /** There is no block if one of these is to propose it. */
  offline?: readonly ValidatorIndex[];
  /** The proposer's vote on the deposit contract. By default for what the state has. */
  eth1Vote?: phase0.Eth1Data;
  /** All of the deposit contract's deposits; the block takes those that are due. */
  deposits: readonly phase0.Deposit[];
  /** Absent before the merge. */
  executionLayer: ExecutionLayer | undefined;
}
