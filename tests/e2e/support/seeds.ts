// Random choices that a seed repeats.

import { hash, randomInt } from "node:crypto";

/** `variable` may give the seed. `setting` is what to put in the environment to have the same choices again. */
export function seededBy(variable: string) {
  const seed = process.env[variable] ?? String(randomInt(2 ** 32));
  return {
    setting: `${variable}=${seed}`,
    seededBelow: (limit: number, label: string) => hash("sha256", `${seed} ${label}`, "buffer").readUInt32BE() % limit,
  };
}
