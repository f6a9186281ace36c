// A Parquet store that has every input of the books, and no books yet.

import { join } from "node:path";
import { runSuccessfully } from "../../tests/e2e/support/chainkeep.ts";
import { runClient } from "../../tests/e2e/support/engine.ts";
import { scratchDirectory } from "../../tests/e2e/support/scratch.ts";
import { serveBeaconChain } from "../nodes/beacon-node.ts";
import { slots } from "../scale/command.ts";

export interface Size {
  days: number;
  /** How many of each day's have rows for votes. */
  epochs: number;
  /** How many validators have books; by default, all. */
  watched?: number;
}

/** What the books must add up to. */
export interface Expected {
  rows: number;
  votes_due: number;
  consensus_gwei: number;
  execution_gwei: number;
}

export interface FilledStore {
  store: string;
  expected: Expected;
}

/** A real sync gives the store its network and its tables. */
async function beginStore(): Promise<string> {
  const store = scratchDirectory();
  const node = await serveBeaconChain(2);
  try {
    const range = slots(node.start, node.start + 1);
    await runSuccessfully(["sync", `--beacon=${node.url}`, `--store=${store}`, "--loaders=blocks", ...range]);
  } finally {
    await node.close();
  }
  return store;
}

export async function fillStore(size: Size): Promise<FilledStore> {
  const store = await beginStore();
  const flags = Object.entries(size).map(([name, value]) => `--${name}=${value}`);
  const script = join(import.meta.dirname, "write_inputs.py");
  const expected = JSON.parse(await runClient("python3", ["-B", script, join(store, "consensus"), ...flags]));
  // Or the first fsync of a measurement would wait for all of this.
  await runClient("sync", ["--file-system", store]);
  return { store, expected };
}
