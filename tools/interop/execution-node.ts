// Compares the newest finalized blocks of an execution node with what chainkeep stores of them.

import { expectedExecutionTables } from "../../tests/e2e/support/execution/oracle.ts";
import { scratchDirectory } from "../../tests/e2e/support/scratch.ts";
import { readExecutionTables } from "../../tests/e2e/support/tables.ts";
import { blockNumberAt, rpcClient } from "../devnet/json-rpc.ts";
import { countRlpBlocks, sync, verify } from "./indexer.ts";
import type { Report } from "./report.ts";

const BLOCKS = 16;

export async function checkExecutionNode(report: Report, { href }: URL): Promise<void> {
  const rpc = rpcClient(href);
  // Some providers do not tell.
  report.say(`execution node: ${await rpc("web3_clientVersion").catch(() => "version unknown")}`);
  const endBlock = (await blockNumberAt(rpc, "finalized")) + 1;
  const startBlock = Math.max(0, endBlock - BLOCKS);
  report.say(`blocks ${startBlock} to ${endBlock - 1}`);

  const expected = await expectedExecutionTables(href, { startBlock, endBlock });
  for (const wire of ["json", "rlp"]) {
    const store = scratchDirectory();
    const flags = [`--start-block=${startBlock}`, `--end-block=${endBlock}`, `--wire=${wire}`];
    await sync(store, flags, { ETH_RPC_URL: href });
    const asRlp = await countRlpBlocks(store);
    report.say(`--wire ${wire}: ${asRlp} of ${endBlock - startBlock} blocks came as RLP`);
    if (wire === "rlp" && asRlp === 0) continue;
    report.compare("execution", await readExecutionTables(store), expected);
    await verify(report, store);
  }
}
