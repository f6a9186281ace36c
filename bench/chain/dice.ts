import { createHash } from "node:crypto";

const REFILL_BYTES = 16_384;

/** Arbitrary values that are the same for the same seed, so that a block can be made again instead of kept. */
export class Dice {
  readonly #seed: string;
  #refills = 0;
  #unread = Buffer.alloc(0);
  #position = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  /** Hex digits without `0x`. */
  digits(bytes: number): string {
    const start = this.#take(bytes);
    return this.#unread.toString("hex", start, start + bytes);
  }

  hex(bytes: number): string {
    return `0x${this.digits(bytes)}`;
  }

  below(limit: number): number {
    const start = this.#take(4);
    return this.#unread.readUInt32LE(start) % limit;
  }

  /** Small values come far more often, as a few contracts draw most of the traffic. */
  skewedBelow(limit: number): number {
    return this.below(1 + this.below(1 + this.below(limit)));
  }

  #take(bytes: number): number {
    if (this.#position + bytes > this.#unread.length) {
      const stream = createHash("shake128", { outputLength: REFILL_BYTES });
      this.#unread = stream.update(`${this.#seed} ${this.#refills++}`).digest();
      this.#position = 0;
    }
    this.#position += bytes;
    return this.#position - bytes;
  }
}
