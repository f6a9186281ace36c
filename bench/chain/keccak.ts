// Keccak-256 (FIPS 202, section 3), which Node lacks. viem's is too slow for millions of transactions.

import { and, type Code, compile, constant, get, load, not, rotateLeft, set, store, xor } from "./wasm.ts";

const RATE_BYTES = 136;
const ROUNDS = 24;
const LANES = Array.from({ length: 25 }, (_, lane) => lane);
const COLUMNS = LANES.slice(0, 5);
/** The locals are the state's lanes, then those after rho and pi, then the columns' parities. */
const [MOVED, PARITIES, LOCALS] = [25, 50, 55];

function* roundConstants(): Generator<bigint> {
  for (let round = 0, register = 1; round < ROUNDS; round++) {
    let bits = 0n;
    for (let bit = 0; bit < 7; bit++) {
      if (register & 1) bits |= 1n << BigInt(2 ** bit - 1);
      register = ((register << 1) ^ ((register >> 7) * 0x71)) & 0xff;
    }
    yield bits;
  }
}

function rhoAndPi(): Code[] {
  const steps = [set(MOVED, get(0))];
  for (let step = 0, x = 1, y = 0; step < 24; step++) {
    const from = x + 5 * y;
    [x, y] = [y, (2 * x + 3 * y) % 5];
    steps.push(set(MOVED + x + 5 * y, rotateLeft(get(from), (((step + 1) * (step + 2)) / 2) % 64)));
  }
  return steps;
}

function round(roundConstant: bigint): Code[] {
  const parity = (column: number) => get(PARITIES + (column % 5));
  const moved = (lane: number, along: number) => get(MOVED + lane - (lane % 5) + ((lane + along) % 5));
  return [
    ...COLUMNS.map((x) => set(PARITIES + x, xor(...COLUMNS.map((y) => get(x + 5 * y))))),
    ...LANES.map((lane) => set(lane, xor(parity(lane + 4), rotateLeft(parity(lane + 1), 1), get(lane)))),
    ...rhoAndPi(),
    ...LANES.map((lane) => set(lane, xor(moved(lane, 0), and(not(moved(lane, 1)), moved(lane, 2))))),
    set(0, xor(get(0), constant(roundConstant))),
  ];
}

const { run: permute, memory } = compile(LOCALS, [
  ...LANES.map((lane) => set(lane, load(lane))),
  ...roundConstants().flatMap(round),
  ...LANES.map((lane) => store(lane, get(lane))),
]);
const state = new Int32Array(memory, 0, 2 * LANES.length);
const stateBytes = Buffer.from(memory);
const message = Buffer.alloc(1 << 20);
const messageWords = new Int32Array(message.buffer);

/** Takes and gives hex digits without `0x`, for less than a megabyte. */
export function keccak(digits: string): string {
  const length = message.write(digits, "hex");
  const padded = length + RATE_BYTES - (length % RATE_BYTES);
  message.fill(0, length, padded);
  message[length] = 0x01;
  message[padded - 1] = message.readUInt8(padded - 1) | 0x80;
  state.fill(0);
  for (let next = 0; next < padded / 4; permute()) {
    for (let word = 0; word < RATE_BYTES / 4; word++) state[word] = (state[word] ?? 0) ^ (messageWords[next++] ?? 0);
  }
  return stateBytes.toString("hex", 0, 32);
}
