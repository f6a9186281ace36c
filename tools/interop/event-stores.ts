// Stores of the contracts on geth's chain, one for each source of logs.

import assert from "node:assert/strict";
import { type RunResult, runChainkeep } from "../../tests/e2e/support/chainkeep.ts";
import { slotsIn } from "../../tests/e2e/support/commands.ts";
import { scratchDirectory } from "../../tests/e2e/support/scratch.ts";
import { readExecutionTables } from "../../tests/e2e/support/tables.ts";
import { blockNumberAt } from "../devnet/json-rpc.ts";
import type { Geth } from "./geth.ts";
import { type DeployedMarket, expectedMarketTables, readMarketTables } from "./market.ts";
import type { Report } from "./report.ts";
import type { Store } from "./stores.ts";

interface Way {
  command: string;
  /** What the rows of finalized blocks must say, which shows that their logs have come this way. */
  verified: boolean;
  /** Only `sync` is given the node. */
  steps: string[][];
}

function waysOf({ file }: DeployedMarket): Way[] {
  const contracts = ["--contracts", file];
  return [
    { command: "sync --contracts", verified: false, steps: [["sync", ...contracts]] },
    { command: "sync --contracts --strict", verified: true, steps: [["sync", ...contracts, "--strict"]] },
    {
      command: "transform batch --contracts",
      verified: true,
      steps: [
        ["sync", "--loaders=blocks", "--start-block=0"],
        ["transform", "batch", ...contracts],
      ],
    },
  ];
}

class EventStore implements Store {
  readonly command: string;
  readonly folder = scratchDirectory();
  readonly #geth: Geth;
  readonly #market: DeployedMarket;
  readonly #way: Way;
  /** The fix after a run that has stopped goes on to the head, and takes these from receipts. */
  #unfinalizedAtFix: number[] = [];

  constructor(geth: Geth, market: DeployedMarket, way: Way) {
    this.command = way.command;
    this.#geth = geth;
    this.#market = market;
    this.#way = way;
  }

  async catchUp(): Promise<RunResult | undefined> {
    for (const step of this.#way.steps) {
      const env: Record<string, string> = step[0] === "sync" ? { ETH_RPC_URL: this.#geth.url } : {};
      const run = await runChainkeep([...step, "--store", this.folder], { env });
      if (run.code === 0) continue;
      const { rpc } = this.#geth;
      this.#unfinalizedAtFix = slotsIn([
        (await blockNumberAt(rpc, "finalized")) + 1,
        (await blockNumberAt(rpc, "latest")) + 1,
      ]);
      return run;
    }
    return undefined;
  }

  async compare(report: Report): Promise<void> {
    const { rpc } = this.#geth;
    const { checkpoints } = await readExecutionTables(this.folder, ["checkpoints"]);
    const checkpoint = checkpoints.find(({ loader_name }) => loader_name === "events");
    // A store may be ahead of a finalized block that has moved back, but only by blocks that geth has.
    const reached = Math.min(Number(checkpoint?.next_block ?? 0), (await blockNumberAt(rpc, "latest")) + 1);
    const end = Math.max(reached, (await blockNumberAt(rpc, "finalized")) + 1);
    const isVerified = (block: number): boolean => this.#way.verified || this.#unfinalizedAtFix.includes(block);
    const expected = await expectedMarketTables(rpc, this.#market, end, isVerified);
    report.compare("execution", await readMarketTables(this.folder), expected);

    if (this.#way.steps.length > 1) return;
    const { deployedAt } = this.#market;
    assert.equal(checkpoint?.start_block, deployedAt, "the events do not start where the first contract was deployed");
    report.say(`  the start, by eth_getCode: block ${deployedAt}`);
  }
}

export function eventStores(geth: Geth, market: DeployedMarket): Store[] {
  return waysOf(market).map((way) => new EventStore(geth, market, way));
}
