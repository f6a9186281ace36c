// The container that all era files share: typed entries, snappy's framing, and indexes of offsets.

import { compress } from "@chainsafe/snappy-wasm";
import { createCRC32 } from "hash-wasm";

/** From eth-clients/e2store-format-specs, read as little-endian numbers. */
export const ENTRY_TYPES = {
  beaconBlock: 0x01,
  beaconState: 0x02,
  header: 0x03,
  body: 0x04,
  receipts: 0x05,
  totalDifficulty: 0x06,
  accumulator: 0x07,
  slimReceipts: 0x0a,
  proof: 0x0b,
  version: 0x3265,
  blockIndex: 0x3266,
  componentIndex: 0x3267,
  slotIndex: 0x3269,
} as const;

export type EntryType = keyof typeof ENTRY_TYPES;

export const ENTRY_HEADER_BYTES = 8;

export interface EraFile {
  name: string;
  bytes: Buffer;
}

const STREAM_IDENTIFIER = Buffer.from("\xff\x06\x00\x00sNaPpY", "latin1");
const CHUNK_BYTES = 65_536;
const CASTAGNOLI = 0x82f63b78;
const crc32c = await createCRC32(CASTAGNOLI);

function chunkOf(plain: Uint8Array): Uint8Array[] {
  const packed = compress(plain);
  const [type, data] = packed.length < plain.length ? [0, packed] : [1, plain];
  const sum = Number.parseInt(crc32c.init().update(plain).digest("hex"), 16);
  const head = Buffer.alloc(8, type);
  head.writeUIntLE(data.length + 4, 1, 3);
  head.writeUInt32LE((((sum >>> 15) | (sum << 17)) + 0xa282ead8) >>> 0, 4);
  return [head, data];
}

/** As in snappy's framing_format.txt. */
export function framed(plain: Uint8Array): Buffer {
  const parts: Uint8Array[] = [STREAM_IDENTIFIER];
  for (let at = 0; at < plain.length; at += CHUNK_BYTES) parts.push(...chunkOf(plain.subarray(at, at + CHUNK_BYTES)));
  return Buffer.concat(parts);
}

export function fileName(network: string, era: number, root: Uint8Array, ending: string): string {
  return `${network}-${String(era).padStart(5, "0")}-${Buffer.from(root).toString("hex", 0, 4)}${ending}`;
}

export class EntryWriter {
  readonly #parts: Uint8Array[] = [];
  readonly #offsetBits: number;
  #size = 0;

  constructor(offsetBits = 64) {
    this.#offsetBits = offsetBits;
  }

  /** Gives the entry's offset. */
  add(type: EntryType, data: Uint8Array = new Uint8Array()): number {
    const header = Buffer.alloc(ENTRY_HEADER_BYTES);
    header.writeUInt16LE(ENTRY_TYPES[type]);
    header.writeUInt32LE(data.length, 2);
    this.#parts.push(header, data);
    const offset = this.#size;
    this.#size += header.length + data.length;
    return offset;
  }

  /** Offsets are written relative to the index's own, and an absent one as 0. */
  addIndex(type: EntryType, start: number, offsets: (number | undefined)[], counts: number[]): void {
    const relative = offsets.map((offset = this.#size) =>
      BigInt.asUintN(this.#offsetBits, BigInt(offset - this.#size)),
    );
    this.add(type, new Uint8Array(BigInt64Array.from([start, ...relative, ...counts], BigInt).buffer));
  }

  bytes(): Buffer {
    return Buffer.concat(this.#parts);
  }
}
