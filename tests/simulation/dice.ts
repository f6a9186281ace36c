// Choices that depend on nothing but a name and a question, so that the order in which they are asked does not matter.

import assert from "node:assert/strict";
import { hash } from "node:crypto";

export class Dice {
  readonly #name: string;

  constructor(name: string | number) {
    this.#name = String(name);
  }

  /** Other dice, for one part of the work. */
  for(part: string | number): Dice {
    return new Dice(`${this.#name} ${part}`);
  }

  /** Both ends are included. */
  between(question: string, least: number, most: number): number {
    return least + (hash("sha256", `${this.#name} ${question}`, "buffer").readUInt32BE() % (most - least + 1));
  }

  chance(question: string, percent: number): boolean {
    return this.between(question, 0, 99) < percent;
  }

  pick<Choice>(question: string, choices: readonly Choice[]): Choice {
    assert.ok(choices.length > 0, `no choices for ${question}`);
    return choices[this.between(question, 0, choices.length - 1)] as Choice;
  }
}
