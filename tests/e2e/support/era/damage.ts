// Spoils a copy of an era file.

import assert from "node:assert/strict";
import { ENTRY_HEADER_BYTES, ENTRY_TYPES, type EntryType, type EraFile } from "../../../../tools/era/e2store.ts";

/** An entry by its type, and its place among those of that type. A negative place counts from the end. */
export type EntryPlace = readonly [type: EntryType, place?: number];

function find({ bytes }: EraFile, [type, place = 0]: EntryPlace): { start: number; end: number } {
  const found = [];
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = start + ENTRY_HEADER_BYTES + bytes.readUInt32LE(start + 2);
    if (bytes.readUInt16LE(start) === ENTRY_TYPES[type]) found.push({ start, end });
  }
  return found.at(place) ?? assert.fail(`the file has no ${type} ${place}`);
}

/** `edit` changes the entry, header and all, in place. */
function edited(file: EraFile, place: EntryPlace, edit: (entry: Buffer) => unknown): EraFile {
  const { start, end } = find(file, place);
  const bytes = Buffer.from(file.bytes);
  edit(bytes.subarray(start, end));
  return { ...file, bytes };
}

export function flippedIn(file: EraFile, place: EntryPlace): EraFile {
  return edited(file, place, (entry) => (entry[entry.length - 2] ^= 1));
}

export function cutIn(file: EraFile, place: EntryPlace): EraFile {
  return { ...file, bytes: file.bytes.subarray(0, find(file, place).end - 2) };
}

export function withHugeEntry(file: EraFile, place: EntryPlace): EraFile {
  return edited(file, place, (entry) => entry.writeUInt32LE(0xffffffff, 2));
}

/** The entry's first snappy chunk says that it unpacks to 4 GiB. */
export function withHugeChunk(file: EraFile, place: EntryPlace): EraFile {
  const chunk = ENTRY_HEADER_BYTES + 10;
  return edited(file, place, (entry) => {
    assert.equal(entry[chunk], 0, "the chunk is not compressed");
    entry.set([0xff, 0xff, 0xff, 0xff, 0x0f], chunk + 8);
  });
}

/** Changes a 64-bit word of an index: the start is word 0, and the count is word -1. */
export function withIndexWord(
  file: EraFile,
  place: EntryPlace,
  word: number,
  change: (old: bigint) => bigint,
): EraFile {
  return edited(file, place, (entry) => {
    const at = word < 0 ? entry.length + 8 * word : ENTRY_HEADER_BYTES + 8 * word;
    entry.writeBigInt64LE(change(entry.readBigInt64LE(at)), at);
  });
}

export const HUGE = (): bigint => 2n ** 63n - 1n;

export function renamed(file: EraFile, part: string | RegExp, replacement: string): EraFile {
  const name = file.name.replace(part, replacement);
  assert.notEqual(name, file.name);
  return { ...file, name };
}

export function withOtherRoot(file: EraFile): EraFile {
  return renamed(file, /(?<=-\d{5}-)[0-9a-f]{8}/, "0badf00d");
}
