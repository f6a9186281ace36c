// The course of an endpoint's mishap in one run. Unlike a fault it outlasts the request, so an indexer can find it out.

import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Reply } from "../../tools/devnet/proxy.ts";
import type { Dice } from "./dice.ts";
import { LOW_HEADS, type Mishap, type Role } from "./roles.ts";
import type { Answer } from "./world.ts";

/** The waits between tries grow, so an outage of many requests would take long. */
const LONGEST_OUTAGE_MS = 400;

const MS_A_BYTE = 250;

/** A reply that is never silent for as long as a timeout. */
export function dripped({ status, headers, body }: Answer): Reply {
  async function* bytes(): AsyncGenerator<Buffer> {
    for (const byte of body) yield await sleep(MS_A_BYTE, Buffer.of(byte), { ref: false });
  }
  return { status, headers: { ...headers, "content-length": String(body.length) }, events: Readable.from(bytes()) };
}

export class MishapCourse {
  readonly #mishap: Mishap;
  readonly #dice: Dice;
  #startedAt: number | undefined;
  #requests = 0;

  constructor(mishap: Mishap, dice: Dice) {
    this.#mishap = mishap;
    this.#dice = dice;
  }

  /** What becomes of the next request, or the role that answers it. `work` counts the run's requests for data. */
  next(work: number): "refused" | "dripped" | Role | undefined {
    const dice = this.#dice;
    // An indexer must have seen a node as it was, to notice a change.
    const mayComeFirst = this.#mishap === "outage" || this.#mishap === "dripping";
    if (work < dice.pick("start", [mayComeFirst ? 0 : 1, 1, 2, 4, 8, 12, 20, 30])) return undefined;
    this.#startedAt ??= performance.now();
    const requests = ++this.#requests;
    const isDown = requests <= dice.between("outage", 1, 10) && performance.now() < this.#startedAt + LONGEST_OUTAGE_MS;

    switch (this.#mishap) {
      case "outage":
        return isDown ? "refused" : undefined;
      case "dripping":
        // Each costs a second or more.
        return requests <= dice.between("drips", 1, 2) ? "dripped" : undefined;
      case "falling back":
        return isDown ? "refused" : { endsAt: dice.pick("head", LOW_HEADS), answersPastHead: true };
      case "of another network":
        if (isDown && dice.chance("has an outage", 50)) return "refused";
        return { endsAt: dice.pick("network", ["foreign", "foreign, pruned"]) };
    }
  }
}
