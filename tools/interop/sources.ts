// Holds the rows from geth's JSON, from its RLP and from the era files that it writes against its own answers.

import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { runChainkeep } from "../../tests/e2e/support/chainkeep.ts";
import { expectedExecutionTables } from "../../tests/e2e/support/execution/oracle.ts";
import { scratchDirectory } from "../../tests/e2e/support/scratch.ts";
import { readExecutionTables } from "../../tests/e2e/support/tables.ts";
import { type BlockJson, blockNumberAt } from "../devnet/json-rpc.ts";
import { type EraFormat, type Geth, startGethWith } from "./geth.ts";
import { countRlpBlocks, requireSuccess, sync, verify } from "./indexer.ts";
import type { Report } from "./report.ts";

const TEST_CHAIN = resolve(import.meta.dirname, "../../../shared/chain-data/execution/execution-apis");

/** `lastBlocks` says which formats geth is to write, and up to which block. Its chain must hold still. */
export async function compareSources(
  report: Report,
  geth: Geth,
  lastBlocks: Partial<Record<EraFormat, number>>,
): Promise<void> {
  const env = { ETH_RPC_URL: geth.url };
  const endBlock = (await blockNumberAt(geth.rpc, "latest")) + 1;
  const expected = await expectedExecutionTables(geth.url, { endBlock });
  for (const wire of ["json", "rlp"]) {
    report.say(`sync --wire ${wire}, blocks 0 to ${endBlock - 1}`);
    const store = scratchDirectory();
    await sync(store, [`--wire=${wire}`, "--strict", "--start-block=0", `--end-block=${endBlock}`], env);
    assert.equal(await countRlpBlocks(store), wire === "rlp" ? endBlock : 0, "the blocks that came as RLP");
    report.compare("execution", await readExecutionTables(store), expected);
    await verify(report, store);
  }

  for (const [format, last] of Object.entries(lastBlocks)) {
    const inFiles = await expectedExecutionTables(geth.url, { endBlock: last + 1 });
    const [folder, store] = [await geth.exportHistory(format as EraFormat, last), scratchDirectory()];
    report.say(`import of ${readdirSync(folder).filter((name) => name.endsWith(format))}, blocks 0 to ${last}`);
    requireSuccess("chainkeep import", await runChainkeep(["import", "--from", folder, "--store", store], { env }));
    report.compare("execution", await readExecutionTables(store), inFiles);
    await verify(report, store);
  }
}

async function lastBeforeMerge({ rpc }: Geth): Promise<number> {
  let block = await rpc<BlockJson>("eth_getBlockByNumber", "latest", false);
  while (BigInt(block.difficulty) === 0n) block = await rpc("eth_getBlockByHash", block.parentHash, false);
  return Number(block.number);
}

/** `geth --dev` starts after the merge, and so has no uncles, no old receipts and nothing to put in an era1 file. */
export async function checkEveryFork(report: Report, program: string): Promise<void> {
  const heading = "the test chain of execution-apis";
  if (!existsSync(TEST_CHAIN)) return report.say(`${heading}: skipped, as there is no ../shared/chain-data`);
  report.say(heading);
  const [genesis, blocks] = [join(TEST_CHAIN, "genesis.json"), join(TEST_CHAIN, "chain.rlp")];
  await using geth = await startGethWith(program, { genesis, blocks });
  await compareSources(report, geth, {
    era1: await lastBeforeMerge(geth),
    ere: await blockNumberAt(geth.rpc, "latest"),
  });
}
