import type { Slot } from "@lodestar/types";

const GRAFFITI_BYTES = 32;

const GRAFFITI: readonly Uint8Array[] = [
  Buffer.from("Lighthouse/v7.1.0"),
  Buffer.from("teku/v25.6.0"),
  Buffer.from(""),
  Buffer.from("Lodestar-v1.48.0"),
  Buffer.from("gm 🦉 žluťoučký 链"),
  Buffer.from("Nimbus/v25.7.1"),
  // A stray byte, an overlong form, a surrogate, a code point past U+10FFFF and an unfinished sequence.
  Buffer.from("bad \xff \xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82 end", "latin1"),
  Buffer.from("Prysm/v6.0.4"),
  Buffer.from("before\0after"),
  Buffer.from('<script>alert("gm")</script>'),
  // Longer than the field, which ends in the middle of the owl.
  Buffer.from("this graffiti is cut short at 🦉"),
];

/** After a reorg the graffiti names the branch, so that even a block with no payload differs from its orphan. */
export function graffitiAt(slot: Slot, branch: number): Uint8Array {
  const graffiti = new Uint8Array(GRAFFITI_BYTES);
  const text = branch === 0 ? GRAFFITI[slot % GRAFFITI.length] : Buffer.from(`branch ${branch}`);
  graffiti.set(text?.subarray(0, GRAFFITI_BYTES) ?? []);
  return graffiti;
}
