// The least CPU that a block can cost: each kernel's share of the work, at the speed that it has alone.

import { existsSync } from "node:fs";
import { timeSync } from "../contenders/chainkeep.ts";
import type { Range } from "../nodes/node.ts";
import type { Result } from "../race.ts";
import { inFolder, selectNumber } from "../stores.ts";
import { KERNEL_NAMES, KERNELS, type Kernel, measureKernels } from "./kernels.ts";
import { countWork } from "./work.ts";

/** The average block is that of so many at the start of the range. */
const SAMPLE_LENGTH = 100;

export interface Subject {
  result: Result;
  raw: boolean;
  senders: boolean;
}

export interface Floor {
  result: Result;
  /** For an average block. `amount` is in the kernel's unit, and `rate` in those a second. */
  shares: { kernel: Kernel; amount: number; rate: number }[];
}

/** What Parquet's pages hold before they are compressed, with the replies if they are kept. */
function bytesCompressed(range: Range, { raw, senders }: Subject): Promise<number> {
  return inFolder(async (store) => {
    await timeSync(range, [...(raw ? [] : ["--no-raw"]), ...(senders ? [] : ["--skip-senders"])], store);
    const pages = `parquet_metadata('${store}/${range.layer}/*/*.parquet') WHERE compression <> 'UNCOMPRESSED'`;
    return selectNumber(store, "coalesce(sum(total_uncompressed_size), 0)", pages);
  });
}

export async function floorsOf(range: Range, subjects: readonly Subject[]): Promise<Floor[]> {
  if (!existsSync(KERNELS)) {
    console.error(`bench: there is no ${KERNELS}, so the floor is left out`);
    return [];
  }
  const sample = { ...range, length: Math.min(range.length, SAMPLE_LENGTH) };
  const blocks = await countWork(sample);
  const replies = blocks.map(({ reply }) => reply).sort((a, b) => a.length - b.length);
  const rates = await measureKernels(replies[Math.floor(replies.length / 2)] ?? "");
  const floors: Floor[] = [];
  for (const subject of subjects) {
    const works = blocks.flatMap((it) => [it.always, subject.raw ? it.raw : {}, subject.senders ? it.senders : {}]);
    works.push({ zstd_compress: await bytesCompressed(sample, subject) });
    const shares = KERNEL_NAMES.map((kernel) => ({
      kernel,
      amount: works.reduce((total, work) => total + (work[kernel] ?? 0), 0) / blocks.length,
      rate: rates[kernel],
    }));
    floors.push({ result: subject.result, shares: shares.filter(({ amount }) => amount > 0) });
  }
  return floors;
}
