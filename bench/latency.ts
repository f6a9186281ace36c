// How long a new block takes from the node to a readable Parquet file, with blocks alone: `node bench/latency.ts`.

import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { startChainkeep } from "../tests/e2e/support/chainkeep.ts";
import { CHAIN_STARTERS, type LiveChain } from "../tests/e2e/support/follow-chains.ts";
import { untilFileEndsAt, untilStored } from "../tests/e2e/support/follow-store.ts";
import { scratchDirectory } from "../tests/e2e/support/scratch.ts";

const BLOCKS = 30;
const DEFAULT_POLL_MS = 500;

/** The time is taken when the file appears, as DuckDB needs longer to start than the follower does to commit. */
async function timeNextBlock(chain: LiveChain, store: string): Promise<number> {
  // Blocks must not fall into step with the polls.
  await sleep(randomInt(DEFAULT_POLL_MS));
  await chain.grow(1);
  const produced = performance.now();
  const head = await chain.head();
  await untilFileEndsAt(chain, store, head.position);
  const latency = performance.now() - produced;
  await untilStored(chain, store, head);
  return latency;
}

async function measure(chain: LiveChain): Promise<number[]> {
  const store = scratchDirectory();
  const { child, finished } = startChainkeep([
    "sync",
    "--follow",
    "--loaders",
    "blocks",
    `--${chain.layer.nodeFlag}`,
    chain.url,
    "--store",
    store,
  ]);
  try {
    await untilStored(chain, store, await chain.head());
    const latencies: number[] = [];
    while (latencies.length < BLOCKS) latencies.push(await timeNextBlock(chain, store));
    return latencies.sort((a, b) => a - b);
  } finally {
    child.kill("SIGTERM");
    await finished;
  }
}

for (const [name, startChain] of CHAIN_STARTERS) {
  const chain = await startChain({ head: 50 });
  const latencies = await measure(chain).finally(() => chain.close());
  const [median, worst] = [latencies[BLOCKS / 2], latencies.at(-1)].map((latency) => latency?.toFixed(0));
  console.log(`${name}: median ${median} ms, worst ${worst} ms, over ${BLOCKS} blocks`);
}
