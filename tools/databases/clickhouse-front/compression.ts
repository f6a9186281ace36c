// The content encodings of requests and replies.

import { promisify } from "node:util";
import { gunzip, gzip, zstdCompress } from "node:zlib";
import { ClickHouseError } from "./errors.ts";
import { decompressLz4 } from "./lz4.ts";
import { decompressWholeFrames } from "./zstd.ts";

interface Codec {
  name: string;
  compress(bytes: Uint8Array): Promise<Buffer>;
  decompress(bytes: Buffer): Promise<Buffer>;
}

/** In the order that a server prefers them. */
const CODECS: Codec[] = [
  { name: "zstd", compress: promisify(zstdCompress), decompress: decompressWholeFrames },
  { name: "gzip", compress: promisify(gzip), decompress: promisify(gunzip) },
];

const REQUEST_CODECS = [...CODECS, { name: "lz4", decompress: decompressLz4 }];

export function acceptedCodec(acceptEncoding = ""): Codec | undefined {
  return CODECS.find(({ name }) => acceptEncoding.includes(name));
}

export async function decode(body: Buffer, contentEncoding?: string): Promise<Buffer> {
  if (!contentEncoding) return body;
  const codec = REQUEST_CODECS.find(({ name }) => name === contentEncoding);
  if (!codec) throw ClickHouseError.named("NOT_IMPLEMENTED", `Unknown compression method '${contentEncoding}'`);
  return codec.decompress(body).catch((error: Error) => {
    throw ClickHouseError.named("CANNOT_DECOMPRESS", error.message);
  });
}
