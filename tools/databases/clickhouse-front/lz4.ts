// Reads LZ4 frames, in which clickhouse-connect sends its inserts. Node has no such codec. Checksums go unread.

const MAGIC = 0x184d2204;
const FLAGS = { dictionary: 1, contentChecksum: 4, contentSize: 8, blockChecksums: 16 };
const UNCOMPRESSED_BIT = 2 ** 31;
const MAX_BLOCK_BYTES = 4 << 20;
const MIN_MATCH = 4;

/** Writes at `end`, after the earlier output that matches may refer to. Gives the new end. */
function decodeBlock(block: Buffer, output: Buffer, end: number): number {
  let read = 0;
  const length = (nibble: number): number => {
    let total = nibble;
    for (let more = nibble === 15; more; more = block[read++] === 255) total += block.readUInt8(read);
    if (end + total + MIN_MATCH > output.length) throw new Error("An LZ4 block is too long");
    return total;
  };
  for (;;) {
    const token = block.readUInt8(read++);
    const literals = length(token >> 4);
    end += block.copy(output, end, read, read + literals);
    read += literals;
    if (read === block.length) return end;
    const from = end - block.readUInt16LE(read);
    if (from < 0 || from === end) throw new Error("An LZ4 match starts outside the data");
    read += 2;
    const matchEnd = end + MIN_MATCH + length(token & 15);
    // A match may overlap its own output.
    while (end < matchEnd) {
      const step = Math.min(end - from, matchEnd - end);
      output.copyWithin(end, from, from + step);
      end += step;
    }
  }
}

export async function decompressLz4(frames: Buffer): Promise<Buffer> {
  let output = Buffer.alloc(0);
  let end = 0;
  let read = 0;
  while (read < frames.length) {
    if (frames.readUInt32LE(read) !== MAGIC) throw new Error("Not an LZ4 frame");
    const flags = frames.readUInt8(read + 4);
    const bytesIf = (flag: number, bytes: number): number => (flags & flag ? bytes : 0);
    read += 7 + bytesIf(FLAGS.contentSize, 8) + bytesIf(FLAGS.dictionary, 4);
    for (let word = frames.readUInt32LE(read); word !== 0; word = frames.readUInt32LE(read)) {
      const block = frames.subarray(read + 4, read + 4 + (word % UNCOMPRESSED_BIT));
      const needed = end + MAX_BLOCK_BYTES + MIN_MATCH;
      if (output.length < needed) output = Buffer.concat([output], end + needed);
      end = word >= UNCOMPRESSED_BIT ? end + block.copy(output, end) : decodeBlock(block, output, end);
      read += 4 + block.length + bytesIf(FLAGS.blockChecksums, 4);
    }
    read += 4 + bytesIf(FLAGS.contentChecksum, 4);
  }
  return output.subarray(0, end);
}
