// Two stores of geth's chain: one that a follower keeps, and one that a plain `sync` fills each time.

import assert from "node:assert/strict";
import { dirname } from "node:path";
import { CHAINKEEP, type RunResult, runChainkeep } from "../../tests/e2e/support/chainkeep.ts";
import { expectedExecutionTables } from "../../tests/e2e/support/execution/oracle.ts";
import { eventually } from "../../tests/e2e/support/follow-waiting.ts";
import { startWorkload, type Workload } from "../../tests/e2e/support/operating/workload.ts";
import { runProgram } from "../../tests/e2e/support/program.ts";
import { scratchDirectory } from "../../tests/e2e/support/scratch.ts";
import { readExecutionTables } from "../../tests/e2e/support/tables.ts";
import { type BlockJson, blockNumberAt } from "../devnet/json-rpc.ts";
import type { Geth } from "./geth.ts";
import { requireSuccess } from "./indexer.ts";
import type { Report } from "./report.ts";

export interface Store {
  readonly command: string;
  readonly folder: string;
  /** Gives the run that ended short of that block, if one did. */
  catchUp(): Promise<RunResult | undefined>;
  compare(report: Report): Promise<void>;
}

/** `upTo` is the block of geth's that the store must have reached. */
async function compareBlocks(report: Report, geth: Geth, folder: string, upTo: "finalized" | "latest"): Promise<void> {
  // A scan fails if it meets a file that a follower's merge has just replaced.
  const stored = await eventually(() => readExecutionTables(folder));
  // A store may be ahead of a finalized block that has moved back, but only by blocks that geth has.
  const reached = Math.min(Number(stored.blocks.at(-1)?.block_number ?? 0), await blockNumberAt(geth.rpc, "latest"));
  const endBlock = Math.max(reached, await blockNumberAt(geth.rpc, upTo)) + 1;
  report.compare("execution", stored, await expectedExecutionTables(geth.url, { endBlock }));
}

const flagsFor = (folder: string): string[] => ["sync", "--store", folder, "--start-block=0"];

export function syncedStore(geth: Geth): Store {
  const folder = scratchDirectory();
  return {
    command: "sync",
    folder,
    compare: (report) => compareBlocks(report, geth, folder, "finalized"),
    async catchUp() {
      const run = await runChainkeep(flagsFor(folder), { env: { ETH_RPC_URL: geth.url } });
      return run.code === 0 ? undefined : run;
    },
  };
}

export class FollowedStore implements Store, AsyncDisposable {
  readonly command = "sync --follow";
  readonly folder = scratchDirectory();
  readonly #geth: Geth;
  #follower: Workload | undefined;
  #ended: RunResult | undefined;

  constructor(geth: Geth) {
    this.#geth = geth;
    this.#start();
  }

  #start(): Workload {
    const flags = [...flagsFor(this.folder), "--follow", "--metrics=false"];
    this.#follower = startWorkload(flags, { env: { ETH_RPC_URL: this.#geth.url } });
    this.#ended = undefined;
    this.#follower.finished.then((run) => {
      this.#ended = run;
    });
    return this.#follower;
  }

  /** Starts the follower again if the last call told of its end. */
  async catchUp(): Promise<RunResult | undefined> {
    const follower = this.#follower ?? this.#start();
    const head = await this.#geth.rpc<BlockJson>("eth_getBlockByNumber", "latest", false);
    await eventually(async () => {
      if (this.#ended) return;
      const { blocks } = await readExecutionTables(this.folder, ["blocks"]);
      assert.ok(blocks.at(-1)?.block_hash === head.hash, `the follower is not at geth's head:\n${follower.log()}`);
    });
    if (this.#ended) this.#follower = undefined;
    return this.#ended;
  }

  compare(report: Report): Promise<void> {
    return compareBlocks(report, this.#geth, this.folder, "latest");
  }

  async stop(): Promise<void> {
    await this.#follower?.stop();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#follower?.[Symbol.asyncDispose]();
  }
}

/** Runs, through a shell and as it stands, the command with which a run has refused to replace finalized blocks. */
export async function runPrintedFix(report: Report, geth: Geth, store: Store, run: RunResult): Promise<void> {
  const lastLine = run.stderr.trimEnd().split("\n").at(-1) ?? "";
  const command = lastLine.match(/chainkeep maintain fix --force.*$/)?.[0];
  if (run.code !== 1 || !command) throw new Error(`\`${store.command}\` stopped and named no fix:\n${run.stderr}`);
  report.say(`  it stopped: ${lastLine}`);
  const env = { ETH_RPC_URL: geth.url, PATH: `${dirname(CHAINKEEP)}:${process.env.PATH}` };
  requireSuccess(command, await runProgram("sh", ["-c", command], env));
  report.say("  that command succeeded");
}
