// Turns the JSON of one block into that of another with the same body, far quicker than it could be rendered.

import type { Header } from "../chain/execution-block.ts";

export type Stencil = (header: Header) => Buffer;

/** Each is of the same length in all blocks. */
const marksOf = ({ hash, number }: Header): string[] => [
  `"${hash}"`,
  `"blockNumber":"${number}"`,
  `"blockNumber":${Number(number)}`,
];

function placesOf(mark: string, text: Buffer): number[] {
  const places: number[] = [];
  for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + mark.length)) places.push(at);
  return places;
}

export function stencilOf(json: string, original: Header): Stencil {
  const text = Buffer.from(json);
  const places = marksOf(original).map((mark) => placesOf(mark, text));
  return (header) => {
    if (header === original) return text;
    const copy = Buffer.from(text);
    for (const [index, mark] of marksOf(header).entries()) {
      const bytes = Buffer.from(mark);
      for (const at of places[index] ?? []) copy.set(bytes, at);
    }
    return copy;
  };
}
