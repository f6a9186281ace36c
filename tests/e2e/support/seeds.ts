// Random choices that a seed repeats.

import { hash } from "node:crypto";

/** `variable` may give another seed. `setting` is what to put in the environment to have the same choices again. */
export function seededBy(variable: string) {
  const seed = process.env[variable] ?? "1";
  return {
    setting: `${variable}=${seed}`,
    seededBelow: (limit: number, label: string) => hash("sha256", `${seed} ${label}`, "buffer").readUInt32BE() % limit,
  };
}
