// Node's zstd takes a frame that breaks off for a whole one, so we find the ends of the frames ourselves (RFC 8878).

import { promisify } from "node:util";
import { zstdDecompress } from "node:zlib";

const MAGIC_BYTES = 4;
const BLOCK_HEADER_BYTES = 3;
const CHECKSUM_BYTES = 4;
const RUN_LENGTH_BLOCK = 1;

function headerLength(descriptor: number): number {
  const singleSegment = (descriptor >> 5) & 1;
  const windowBytes = 1 - singleSegment;
  const dictionaryIdBytes = (1 << (descriptor & 3)) >> 1;
  const contentSizeBytes = descriptor >> 6 ? 1 << (descriptor >> 6) : singleSegment;
  return MAGIC_BYTES + 1 + windowBytes + dictionaryIdBytes + contentSizeBytes;
}

function firstFrame(bytes: Buffer): Buffer {
  const descriptor = bytes.readUInt8(MAGIC_BYTES);
  const checksumBytes = descriptor & 4 ? CHECKSUM_BYTES : 0;
  let end = headerLength(descriptor);
  while (end + BLOCK_HEADER_BYTES <= bytes.length) {
    const block = bytes.readUIntLE(end, BLOCK_HEADER_BYTES);
    const [isLast, type, size] = [block & 1, (block >> 1) & 3, block >> 3];
    end += BLOCK_HEADER_BYTES + (type === RUN_LENGTH_BLOCK ? 1 : size);
    if (!isLast) continue;
    if (end + checksumBytes <= bytes.length) return bytes.subarray(0, end + checksumBytes);
    break;
  }
  throw new Error("Unexpected end of a zstd frame");
}

export async function decompressWholeFrames(bytes: Buffer): Promise<Buffer> {
  const contents: Buffer[] = [];
  for (let rest = bytes; rest.length > 0; ) {
    const frame = firstFrame(rest);
    contents.push(await promisify(zstdDecompress)(frame));
    rest = rest.subarray(frame.length);
  }
  return Buffer.concat(contents);
}
