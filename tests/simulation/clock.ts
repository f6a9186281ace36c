// The chain's time, which all of a seed's nodes share. Requests move it on, so that the machine's speed does not matter.

import type { Dice } from "./dice.ts";
import type { Tally } from "./tally.ts";
import { MOMENTS, type Moment, type Subject } from "./world.ts";

export class Clock {
  readonly #dice: Dice;
  readonly #tally: Tally;
  #moment: Moment = "final";
  /** How long the moment has lasted. */
  #age = { looks: 0, requests: 0 };

  constructor(dice: Dice, tally: Tally) {
    this.#dice = dice;
    this.#tally = tally;
  }

  get moment(): Moment {
    return this.#moment;
  }

  set moment(moment: Moment) {
    this.#moment = moment;
    this.#age = { looks: 0, requests: 0 };
  }

  /** To the next moment, if there is one. */
  moveOn(): void {
    if (this.#moment === "orphaned") this.#tally.add("node faults", "reorg");
    this.moment = MOMENTS[MOMENTS.indexOf(this.#moment) + 1] ?? this.#moment;
  }

  /** A moment lasts some looks at the head and then some requests, so the chain may move in the middle of a job. */
  tick({ kind }: Subject): void {
    const dice = this.#dice.for(this.#moment);
    if (kind === "head") this.#age.looks++;
    if (this.#age.looks < dice.pick("looks", [1, 2, 2, 3, 6, 10])) return;
    if (++this.#age.requests >= dice.between("requests", 1, 30)) this.moveOn();
  }
}
