// A real block whose trees get made-up calls, until its traces are as long as wanted.

import { randomBytes } from "node:crypto";
import type { Frame } from "./call-tree.ts";
import { quantity } from "./encoding.ts";
import type { TracedBody } from "./traced-bodies.ts";

export interface Shape {
  name: string;
  /** Whether all transactions get calls, or only the first. */
  isSpread: boolean;
  inputBytes: number;
}

export const SHAPES: Shape[] = [
  { name: "many transactions", isSpread: true, inputBytes: 68 },
  { name: "one transaction of small frames", isSpread: false, inputBytes: 4 },
  { name: "one transaction of huge inputs", isSpread: false, inputBytes: 15_000_000 },
];

const ADDRESS_BYTES = 20;

/** The bytes are random, so that no compression or dictionary makes them small. */
function madeUpCalls(count: number, from: string, inputBytes: number): Frame[] {
  const step = ADDRESS_BYTES + inputBytes;
  const noise = randomBytes(count * step);
  const hex = (start: number, length: number): string => `0x${noise.toString("hex", start, start + length)}`;
  return Array.from({ length: count }, (_, index) => ({
    type: "STATICCALL",
    from,
    to: hex(index * step, ADDRESS_BYTES),
    gas: quantity(count - index + 100),
    gasUsed: "0x64",
    input: hex(index * step + ADDRESS_BYTES, inputBytes),
  }));
}

function withCalls(body: TracedBody, { isSpread, inputBytes }: Shape, count: number): TracedBody {
  const swell = (tree: Frame): Frame => ({
    ...tree,
    calls: (tree.calls ?? []).concat(madeUpCalls(count, tree.to, inputBytes)),
  });
  return { ...body, trees: body.trees.map((tree, index) => (isSpread || index === 0 ? swell(tree) : tree)) };
}

/** `sizeOf` gives the length of a body's reply, which depends on the dialect. */
export function swollen(body: TracedBody, shape: Shape, bytes: number, sizeOf: (it: TracedBody) => number): TracedBody {
  const before = sizeOf(body);
  const sample = shape.isSpread ? 10 : Math.ceil(100_000 / shape.inputBytes);
  const bytesPerCall = (sizeOf(withCalls(body, shape, sample)) - before) / sample;
  return withCalls(body, shape, Math.max(1, Math.round((bytes - before) / bytesPerCall)));
}
