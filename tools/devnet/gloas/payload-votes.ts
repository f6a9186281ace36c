import { BitArray } from "@chainsafe/ssz";
import { type CachedBeaconStateGloas, getPayloadAttestationDataSigningRoot } from "@lodestar/state-transition";
import type { gloas } from "@lodestar/types";
import type { ChainBlock } from "../chain.ts";
import { sign } from "../keys.ts";
import { isOnline } from "../votes.ts";

/** The committee's votes on the parent's payload, which only the very next slot may include. */
export function payloadAttestations(
  state: CachedBeaconStateGloas,
  { slot, root, payload }: ChainBlock,
): gloas.PayloadAttestation[] {
  if (!payload || slot + 1 !== state.slot) return [];
  const members = [...state.epochCtx.getPayloadTimelinessCommittee(slot)];
  // Members that were offline have seen no blobs, so that the two flags of a vote can differ.
  return [true, false].flatMap((online) => {
    const seats = members.map((member) => isOnline(member, slot) === online);
    const voters = members.filter((_, seat) => seats[seat]);
    if (voters.length === 0) return [];
    const data = {
      beaconBlockRoot: root,
      slot,
      payloadPresent: payload.revealed,
      blobDataAvailable: payload.revealed && online,
    };
    const signature = sign(voters, getPayloadAttestationDataSigningRoot(state.config, data));
    return [{ aggregationBits: BitArray.fromBoolArray(seats), data, signature }];
  });
}
