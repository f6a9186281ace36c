// The longest that a new block waits to be stored, through finality steps and a merge of files.

import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { SLOTS_PER_EPOCH } from "../../chain/beacon-block.ts";
import { type Figure, repeat } from "../figure.ts";
import { Follower } from "../follower.ts";
import { restSpareCopies } from "../spare-copies.ts";
import type { Subject } from "../subject.ts";

const FINALITY_STEPS = 3;
const BLOCKS_PER_STEP = 4;
/** Fewer blocks follow the merge than come before it, so that there is no second one within the spare copies' rest. */
const BLOCKS_AFTER = 10;
/** For each finality step in a database, which has no files to gather. */
const BLOCKS_WITHOUT_FILES = 2;
export const MERGE_AT = FINALITY_STEPS * BLOCKS_PER_STEP;
const LEAST_BLOCK_MS = 200;

/** Each block comes once the one before is stored, so a pause can hardly fall between two. */
async function longestWaitMs(subject: Subject): Promise<number> {
  const { chain, store, kind } = subject;
  const hasFiles = kind === "parquet";
  restSpareCopies(subject);
  const head = chain.grow(FINALITY_STEPS * SLOTS_PER_EPOCH);
  await using follower = new Follower(subject, [`--merge-at=${MERGE_AT}`]);
  await follower.untilStored(head);
  await follower.untilReady();
  await follower.untilQuiet();

  const waits: number[] = [];
  const addBlock = async () => {
    const next = chain.grow(1);
    const [announced, pace] = [performance.now(), sleep(LEAST_BLOCK_MS)];
    await follower.untilStored(next);
    waits.push(performance.now() - announced);
    await pace;
  };
  for (let step = 0; step < FINALITY_STEPS; step++) {
    chain.tips.finalized += SLOTS_PER_EPOCH;
    await repeat(hasFiles ? BLOCKS_PER_STEP : BLOCKS_WITHOUT_FILES, addBlock);
  }
  if (hasFiles) {
    const newestFiles = globSync(`${store}/*/raw_blocks/*-${String(chain.tips.head).padStart(12, "0")}.parquet`);
    // The next epoch finalizes the small files.
    chain.tips.finalized = chain.grow(SLOTS_PER_EPOCH);
    await repeat(BLOCKS_AFTER, addBlock);
    await follower.untilQuiet();
    assert.deepEqual(newestFiles.filter(existsSync), [], "no merge took place");
  }
  await follower.stop();
  return Math.max(...waits);
}

export async function headWait(subject: Subject): Promise<Figure[]> {
  const name = "Longest wait of a head block, wall time";
  // The first merge makes the spare copies.
  const first =
    subject.kind === "parquet" ? [{ name: `${name}, the first time`, ms: await longestWaitMs(subject) }] : [];
  return [{ name, ms: await longestWaitMs(subject), target: { ms: 1000 } }, ...first];
}
