// A second opinion on `attestation_duties`: the flags that the state transition itself has set.

import assert from "node:assert/strict";
import {
  ForkSeq,
  SLOTS_PER_EPOCH,
  TIMELY_HEAD_FLAG_INDEX,
  TIMELY_SOURCE_FLAG_INDEX,
  TIMELY_TARGET_FLAG_INDEX,
} from "@lodestar/params";
import type { CachedBeaconStateAltair } from "@lodestar/state-transition";
import type { Chain } from "../../../../tools/devnet/chain.ts";
import type { Devnet } from "../../../../tools/devnet/devnet.ts";
import { lastInclusionSlot } from "../../../../tools/devnet/rewards.ts";
import type { Row } from "../rows.ts";

/** A flag needs a vote that is right in the parts before it too, and soon enough. Deneb lifted the target's limit. */
function earnedFlags({ config }: Chain, duty: Row): number {
  if (!duty.included || !duty.source_correct) return 0;
  const delay = Number(duty.inclusion_delay);
  const targetLimit = config.getForkSeq(Number(duty.inclusion_slot)) >= ForkSeq.deneb ? Infinity : SLOTS_PER_EPOCH;
  return (
    (Number(delay <= Math.sqrt(SLOTS_PER_EPOCH)) << TIMELY_SOURCE_FLAG_INDEX) |
    (Number(duty.target_correct && delay <= targetLimit) << TIMELY_TARGET_FLAG_INDEX) |
    (Number(duty.target_correct && duty.head_correct && delay === 1) << TIMELY_HEAD_FLAG_INDEX)
  );
}

/** Skips the rows of phase0, which has no flags. */
export function assertAgreesWithParticipation({ chain }: Devnet, duties: readonly Row[]): void {
  const flagged = duties.filter(({ epoch }) => Number(epoch) >= chain.config.ALTAIR_FORK_EPOCH);
  assert.ok(flagged.length > 0, "there are no duties from Altair on");
  for (const [epoch, ofEpoch] of Map.groupBy(flagged, (duty) => Number(duty.epoch))) {
    const { previousEpochParticipation } = chain.stateAt(lastInclusionSlot(epoch)) as CachedBeaconStateAltair;
    for (const duty of ofEpoch) {
      const flags = previousEpochParticipation.get(Number(duty.validator_index));
      assert.equal(earnedFlags(chain, duty), flags, `the flags of validator ${duty.validator_index} in epoch ${epoch}`);
    }
  }
}
