// The ways in which chainkeep fills `execution.traces`.

import { CHAINKEEP } from "../../tests/e2e/support/chainkeep.ts";
import { scratchDirectory } from "../../tests/e2e/support/scratch.ts";
import { sourceOf } from "../../tests/e2e/support/tables.ts";
import type { Range } from "../nodes/node.ts";
import type { Contender, Run } from "../race.ts";
import { bytesStored, countRows, inCopyOf, inFolder } from "../stores.ts";
import { timeProcess } from "../usage.ts";
import { nameOf, rangeFlags, timeSync } from "./chainkeep.ts";

async function timeTraceSync(range: Range, flags: readonly string[], store: string): Promise<Run> {
  const command = ["sync", "--loaders=traces", "--log-level=warning", `--store=${store}`];
  const usage = await timeProcess([CHAINKEEP, ...command, ...rangeFlags(range), ...flags]);
  const rows = await countRows(store, ["traces"], (table) => sourceOf(store, table, "execution"));
  return { ...usage, rows, bytes: await bytesStored(store) };
}

/** From an empty store, so it stores the blocks too. */
export function syncBlocksAndTraces(range: Range, flags: readonly string[] = []): Contender {
  return {
    name: nameOf("chainkeep, blocks and traces", flags),
    range,
    run: () => inFolder((store) => timeTraceSync(range, flags, store)),
  };
}

/** Stores the blocks once. Gives contenders that add the traces to a copy, and whose bytes are those that they add. */
export async function storeBlocksForTraces(range: Range): Promise<(flags: readonly string[]) => Contender> {
  const withBlocks = scratchDirectory();
  await timeSync(range, ["--skip-senders"], withBlocks);
  return (flags) => ({
    name: nameOf("chainkeep, traces alone", flags),
    range,
    run: () =>
      inCopyOf(withBlocks, async (store) => {
        const run = await timeTraceSync(range, flags, store);
        return { ...run, bytes: run.bytes - (await bytesStored(withBlocks)) };
      }),
  });
}
