// What is wrong with each of a seed's endpoints.

import type { Dice } from "./dice.ts";
import { earlier, type Manner, type Moment, type View } from "./world.ts";

/** So in every run, also in those without faults. */
const CONDITIONS = ["lagging", "forked", "syncing", "past its head"] as const;

/** Each befalls a healthy node in the middle of a run with faults. */
const MISHAPS = ["outage", "dripping", "falling back", "of another network"] as const;

export const ENDPOINT_KINDS = [...CONDITIONS, ...MISHAPS];

export type Mishap = (typeof MISHAPS)[number];

export interface Role extends Manner {
  condition?: (typeof CONDITIONS)[number];
  /** It lives through the same moments as the others, until it gets here. */
  endsAt: View;
  mishap?: Mishap;
}

export const LOW_HEADS = ["behind", "early", "late", "late"] as const;

export function viewOf({ endsAt }: Role, moment: Moment): View {
  if (endsAt === "dead") return moment === "early" || moment === "orphaned" ? moment : endsAt;
  return earlier(moment, endsAt);
}

export function makesUpAnswers({ condition, mishap }: Role): boolean {
  return condition === "past its head" || mishap === "falling back" || mishap === "of another network";
}

/** `mishaps` are those that the seed allows. */
function otherRole(dice: Dice, mishaps: readonly Mishap[]): Role {
  const kind = dice.pick("kind", [...CONDITIONS, "forked", "past its head", ...mishaps] as const);
  const endsAt = dice.pick("head", LOW_HEADS);
  switch (kind) {
    case "lagging":
      return { condition: kind, endsAt };
    case "forked":
      return { condition: kind, endsAt: dice.pick("fork", ["orphaned", "dead", "dead"]) };
    case "syncing":
      return { condition: kind, endsAt, isSyncing: true };
    case "past its head":
      return { condition: kind, endsAt, answersPastHead: true };
    default:
      return { endsAt: "final", mishap: kind };
  }
}

/** The first has the whole chain, unless a mishap befalls it. */
export function rolesOf(dice: Dice, processes: number): Role[] {
  // A process that starts after the switch has nothing to tell it which network a new store is for.
  const switches = processes === 1 ? (["of another network"] as const) : [];
  const others = Array.from({ length: dice.pick("others", [0, 0, 1, 2]) }, (_, index) =>
    otherRole(dice.for(index), ["dripping", "falling back", ...switches]),
  );
  const mishap = dice.chance("switches", 12) ? switches[0] : undefined;
  const first: Role = {
    endsAt: "final",
    answersPastHead: dice.chance("past its head", 30),
    mishap: mishap ?? (others.length > 0 && dice.chance("outage", 40) ? "outage" : undefined),
  };
  return [first, ...others];
}
