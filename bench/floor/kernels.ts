// The speed of each kernel alone, from the microbenchmarks of kernels.cpp.

import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { scratchDirectory } from "../../tests/e2e/support/scratch.ts";

export const KERNELS = resolve(process.env.KERNELS ?? resolve(import.meta.dirname, "../../build/kernels"));

/** What each one counts. Hex is counted in the bytes that the digits stand for. */
export const KERNEL_UNITS = {
  json_parse: "bytes",
  zstd_compress: "bytes",
  hex_decode: "bytes",
  hex_encode: "bytes",
  keccak_bytes: "bytes",
  checksum: "bytes",
  sha256_node: "items",
  recover_sender: "items",
} as const;

export type Kernel = keyof typeof KERNEL_UNITS;

export const KERNEL_NAMES = Object.keys(KERNEL_UNITS) as Kernel[];

/** Bytes or items a second. `sample` is the reply to parse and to compress. */
export async function measureKernels(sample: string): Promise<Record<Kernel, number>> {
  const file = join(scratchDirectory(), "reply.json");
  writeFileSync(file, sample);
  const env = { ...process.env, KERNEL_SAMPLE: file };
  const flags = ["--benchmark_format=json", `--benchmark_filter=^(${KERNEL_NAMES.join("|")})`];
  const { stdout } = await promisify(execFile)(KERNELS, flags, { env });
  const benchmarks: Record<string, string | number>[] = JSON.parse(stdout).benchmarks;
  const rateOf = (kernel: Kernel): number => {
    const variants = benchmarks.filter(({ name }) => String(name).split("/")[0] === kernel);
    const best = Math.max(...variants.map((variant) => Number(variant[`${KERNEL_UNITS[kernel]}_per_second`] ?? 0)));
    if (!(best > 0)) throw new Error(`${KERNELS} did not measure ${kernel}`);
    return best;
  };
  return Object.fromEntries(KERNEL_NAMES.map((kernel) => [kernel, rateOf(kernel)])) as Record<Kernel, number>;
}
