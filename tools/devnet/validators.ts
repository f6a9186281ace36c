// A state's validators, and the choice of some of them.

import type { routes } from "@lodestar/api";
import type { CachedBeaconStateAllForks } from "@lodestar/state-transition";
import { getValidatorStatus, type ValidatorIndex } from "@lodestar/types";
import { fromHex } from "@lodestar/utils";

/** An index, or a public key in hex. */
export type ValidatorId = ValidatorIndex | string;

export function validatorsOf(state: CachedBeaconStateAllForks): routes.beacon.ValidatorResponse[] {
  return state.validators.getAllReadonlyValues().map((validator, index) => ({
    index,
    balance: state.balances.get(index),
    status: getValidatorStatus(validator, state.epochCtx.epoch),
    validator,
  }));
}

/** As in the Beacon API, no ids choose everyone, and an unknown id chooses nobody. */
export function validatorFilter(
  { epochCtx }: CachedBeaconStateAllForks,
  ids: readonly ValidatorId[] = [],
): (index: ValidatorIndex) => boolean {
  const indexOf = (id: ValidatorId): ValidatorIndex | null =>
    typeof id === "string" && id.startsWith("0x") ? epochCtx.getValidatorIndex(fromHex(id)) : Number(id);
  const chosen = new Set(ids.map(indexOf));
  return (index) => ids.length === 0 || chosen.has(index);
}
