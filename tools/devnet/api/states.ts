// The routes that read one state.

import type { routes } from "@lodestar/api";
import { ApiError } from "@lodestar/api/server";
import { SYNC_COMMITTEE_SUBNET_COUNT, SYNC_COMMITTEE_SUBNET_SIZE } from "@lodestar/params";
import {
  type CachedBeaconStateElectra,
  computeStartSlotAtEpoch,
  computeSyncPeriodAtEpoch,
} from "@lodestar/state-transition";
import { type Epoch, mapToGeneralStatus } from "@lodestar/types";
import { validatorFilter, validatorsOf } from "../validators.ts";
import type { Handlers, Id, Lookup } from "./lookup.ts";

/** A longer list must be posted. */
const MAX_IDS_IN_URL = 64;

function outOfReach(epoch: Epoch): never {
  throw new ApiError(400, `Epoch ${epoch} is out of the state's reach`);
}

export function stateHandlers(lookup: Lookup): Handlers<"beacon"> {
  const validators = ({
    stateId,
    validatorIds,
    statuses = [],
  }: routes.beacon.Endpoints["getStateValidators"]["args"]) => {
    const state = lookup.state(stateId);
    const isChosen = validatorFilter(state, validatorIds);
    const hasStatus = ({ status }: routes.beacon.ValidatorResponse): boolean =>
      statuses.length === 0 ||
      statuses.some((asked: string) => asked === status || asked === mapToGeneralStatus(status));
    return {
      data: validatorsOf(state).filter((entry) => isChosen(entry.index) && hasStatus(entry)),
      meta: lookup.meta(state.slot),
    };
  };
  const queue = <Entries>(stateId: Id, read: (state: CachedBeaconStateElectra) => Entries) => {
    const state = lookup.state(stateId);
    lookup.requireFork("electra", state.slot);
    return { data: read(state as CachedBeaconStateElectra), meta: lookup.meta(state.slot) };
  };

  return {
    async getStateFinalityCheckpoints({ stateId }) {
      const state = lookup.state(stateId);
      const data = {
        previousJustified: state.previousJustifiedCheckpoint.toValue(),
        currentJustified: state.currentJustifiedCheckpoint.toValue(),
        finalized: state.finalizedCheckpoint.toValue(),
      };
      return { data, meta: lookup.meta(state.slot) };
    },
    async getStateValidators(args) {
      if ((args.validatorIds?.length ?? 0) > MAX_IDS_IN_URL) throw new ApiError(414, "Too many validator ids");
      return validators(args);
    },
    postStateValidators: async (args) => validators(args),
    async getEpochCommittees({ stateId, ...asked }) {
      const state = lookup.state(stateId);
      const epoch = asked.epoch ?? state.epochCtx.epoch;
      const { committees } = state.epochCtx.getShufflingAtEpochOrNull(epoch) ?? outOfReach(epoch);
      const data = committees
        .flatMap((ofSlot, offset) =>
          ofSlot.map((members, index) => ({
            index,
            slot: computeStartSlotAtEpoch(epoch) + offset,
            validators: [...members],
          })),
        )
        .filter(({ index, slot }) => index === (asked.index ?? index) && slot === (asked.slot ?? slot));
      return { data, meta: lookup.meta(state.slot) };
    },
    async getEpochSyncCommittees({ stateId, epoch: asked }) {
      const { slot, epochCtx } = lookup.state(stateId);
      lookup.requireFork("altair", slot);
      const epoch = asked ?? epochCtx.epoch;
      if (![0, 1].includes(computeSyncPeriodAtEpoch(epoch) - epochCtx.syncPeriod)) outOfReach(epoch);
      const members = [...epochCtx.getIndexedSyncCommitteeAtEpoch(epoch).validatorIndices];
      const validatorAggregates = Array.from({ length: SYNC_COMMITTEE_SUBNET_COUNT }, (_, subnet) =>
        members.slice(subnet * SYNC_COMMITTEE_SUBNET_SIZE, (subnet + 1) * SYNC_COMMITTEE_SUBNET_SIZE),
      );
      return { data: { validators: members, validatorAggregates }, meta: lookup.meta(slot) };
    },
    getPendingDeposits: async ({ stateId }) => queue(stateId, (state) => state.pendingDeposits.toValue()),
    getPendingPartialWithdrawals: async ({ stateId }) =>
      queue(stateId, (state) => state.pendingPartialWithdrawals.toValue()),
    getPendingConsolidations: async ({ stateId }) => queue(stateId, (state) => state.pendingConsolidations.toValue()),
  };
}
