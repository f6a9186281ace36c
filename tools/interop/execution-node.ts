// Compares the newest finalized blocks of an execution node with what chainkeep stores of them.

import { expectedExecutionTables } from "../../tests/e2e/support/execution/oracle.ts";
import { scratchDirectory } from "../../tests/e2e/support/scratch.ts";
import { readExecutionTables } from "../../tests/e2e/support/tables.ts";
import { blockNumberAt, rpcClient } from "../devnet/json-rpc.ts";
import { sync, verify } from "./indexer.ts";
import type { Report } from "./report.ts";

const BLOCKS = 16;

export async function checkExecutionNode(report: Report, { href }: URL): Promise<void> {
  const rpc = rpcClient(href);
  // Some providers do not tell.
  report.say(`execution node: ${await rpc("web3_clientVersion").catch(() => "version unknown")}`);
  const endBlock = (await blockNumberAt(rpc, "finalized")) + 1;
  const startBlock = Math.max(0, endBlock - BLOCKS);
  report.say(`blocks ${startBlock} to ${endBlock - 1}`);

  const store = scratchDirectory();
  await sync(store, [`--start-block=${startBlock}`, `--end-block=${endBlock}`], { ETH_RPC_URL: href });
  const expected = await expectedExecutionTables(href, { startBlock, endBlock });
  report.compare("execution", await readExecutionTables(store), expected);
  await verify(report, store);
}
