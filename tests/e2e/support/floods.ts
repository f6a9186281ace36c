// Input that is far larger than any honest one, and a run whose memory is watched.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import type { Reply } from "../../../tools/devnet/proxy.ts";
import { type RunResult, startChainkeep } from "./chainkeep.ts";

export const MB = 2 ** 20;

const SPACES = Buffer.alloc(MB, " ");
const ZSTD_BLOCK_BYTES = 128 << 10;

/** `start`, and then `filler` until the client hangs up. */
export function endless(status: number, start = "", filler: Buffer | string = SPACES): Reply & { events: Readable } {
  function* pieces() {
    for (yield start; ; ) yield filler;
  }
  return { status, events: Readable.from(pieces(), { objectMode: false }) };
}

/** One frame of run-length blocks (RFC 8878), which takes 32 bytes for each megabyte. */
export function zstdOfSpaces(bytes: number): Buffer {
  const block = (isLast: number) => {
    const made = Buffer.alloc(4, " ");
    made.writeUIntLE(isLast | (1 << 1) | (ZSTD_BLOCK_BYTES << 3), 0, 3);
    return made;
  };
  const header = Buffer.from("28b52ffd0038", "hex");
  return Buffer.concat([header, ...Array(bytes / ZSTD_BLOCK_BYTES - 1).fill(block(0)), block(1)]);
}

/** One member that never ends: what deflate makes of a megabyte, flushed, over and over. */
export function gzipOfSpaces(bytes: number): Buffer {
  const member = gzipSync(SPACES, { finishFlush: 3 });
  return Buffer.concat([member, ...Array(bytes / MB - 1).fill(member.subarray(10))]);
}

/** The header of a Parquet data page with one value, in Thrift's compact protocol, and then `frame`. */
export function parquetPage(frame: Buffer, uncompressedBytes: number): Buffer {
  const varint = (value: number): number[] =>
    value < 128 ? [value] : [128 + (value % 128), ...varint(Math.floor(value / 128))];
  const int32 = (value: number) => [0x15, ...varint(2 * value)];
  const [dataPage, plain, rle] = [0, 0, 3];
  const header = [dataPage, uncompressedBytes, frame.length].flatMap(int32);
  return Buffer.concat([Buffer.from([...header, 0x2c, ...[1, plain, rle, rle].flatMap(int32), 0, 0]), frame]);
}

/** Fails, and ends the run, as soon as its peak memory passes the cap. A sanitizer's build needs several times that. */
export async function runWithin(capMB: number, args: readonly string[]): Promise<RunResult> {
  const allowedMB = capMB * (process.env.PRESET === "sanitize" ? 4 : 1);
  const { child, finished } = startChainkeep(args, { env: { METRICS_ENABLED: "false" } });
  while (child.exitCode === null && child.signalCode === null) {
    const status = await readFile(`/proc/${child.pid}/status`, "utf8").catch(() => "");
    const peakMB = Number(status.match(/VmHWM:\s*(\d+)/)?.[1] ?? 0) / 1024;
    if (peakMB > allowedMB) {
      child.kill("SIGKILL");
      assert.fail(`its memory passed ${allowedMB} MB`);
    }
    await sleep(5);
  }
  return finished;
}
