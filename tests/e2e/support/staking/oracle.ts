// The rows that the loaders of states, rewards, duties and sidecars must give, worked out from Lodestar's states.

import "../../../../tools/devnet/preset.ts";

import type { Slot } from "@lodestar/types";
import type { Devnet } from "../../../../tools/devnet/devnet.ts";
import { type ValidatorId, validatorFilter } from "../../../../tools/devnet/validators.ts";
import { collectTables, type SlotRange, slotsOf } from "../oracle-slots.ts";
import type { Row } from "../rows.ts";
import { attestationDutyRows } from "./attestation-duties.ts";
import { dutyRows } from "./duties.ts";
import { queueRows } from "./queues.ts";
import { rewardRows } from "./rewards.ts";
import { type BlobRoute, sidecarRows } from "./sidecars.ts";
import { PER_VALIDATOR_TABLES, STAKING_POSITION_COLUMNS, STAKING_TABLES, type StakingTable } from "./tables.ts";
import { isLastSlotOfDay, snapshotRows } from "./validators.ts";

export type StakingTables = Record<StakingTable, Row[]>;

export interface StakingOptions extends SlotRange {
  /** Narrows the tables of `PER_VALIDATOR_TABLES`. By default everyone. */
  validators?: readonly ValidatorId[];
  /** The slots of the validator snapshots, or a test that picks them from the range. By default `isLastSlotOfDay`. */
  snapshots?: readonly Slot[] | ((slot: Slot) => boolean);
  /** By default `blobs`, which gives no proofs. */
  blobRoute?: BlobRoute;
}

function inOrderOf(columns: readonly string[]): (a: Row, b: Row) => number {
  return (a, b) => {
    const column = columns.find((name) => a[name] !== b[name]);
    if (column === undefined) return 0;
    return (a[column] ?? 0) < (b[column] ?? 0) ? -1 : 1;
  };
}

export async function expectedStakingTables({ chain }: Devnet, options: StakingOptions = {}): Promise<StakingTables> {
  const { snapshots = isLastSlotOfDay, blobRoute = "blobs" } = options;
  const snapshotSlots =
    typeof snapshots === "function" ? slotsOf(chain, options).filter(snapshots) : snapshots.toSorted((a, b) => a - b);
  const tables = await collectTables(chain, STAKING_TABLES, options, async (slot) => {
    const state = chain.stateAt(slot);
    return {
      ...snapshotRows(chain, slot, snapshotSlots),
      ...(await rewardRows(chain, slot)),
      ...dutyRows(state, chain.bySlot(slot)),
      ...attestationDutyRows(chain, slot),
      ...queueRows(state),
      ...sidecarRows(chain, slot, blobRoute),
    };
  });

  const isChosen = validatorFilter(chain.head.state, options.validators);
  for (const table of PER_VALIDATOR_TABLES) {
    tables[table] = tables[table].filter((row) => isChosen(Number(row.validator_index)));
  }
  for (const table of STAKING_TABLES) tables[table].sort(inOrderOf(["slot", ...STAKING_POSITION_COLUMNS[table]]));
  return tables;
}
