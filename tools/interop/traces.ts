// Holds a store of traces against geth's own tracer and balances.

import assert from "node:assert/strict";
import { type Hex, toHex } from "viem";
import { eventually } from "../../tests/e2e/support/follow-waiting.ts";
import { assertSameRows } from "../../tests/e2e/support/rows.ts";
import { scratchDirectory } from "../../tests/e2e/support/scratch.ts";
import { readExecutionTables } from "../../tests/e2e/support/tables.ts";
import { ledgerOfNode, storedLedger } from "../../tests/e2e/support/traces/ledger.ts";
import { addressesIn, assertEveryKindOfFrame, fetchTraced } from "../../tests/e2e/support/traces/live.ts";
import { TRACE_TABLES, traceTablesOf } from "../../tests/e2e/support/traces/oracle.ts";
import { CALLER, CALLER_FUNDS, callTraffic, DEEP_GAS } from "../devnet/call-traffic.ts";
import { blockNumberAt, type Rpc } from "../devnet/json-rpc.ts";
import { devGenesis, type Genesis, startGeth } from "./geth.ts";
import { sync, verify } from "./indexer.ts";
import type { Report } from "./report.ts";

/** Osaka caps a transaction's gas far below what a deep call needs, so this chain stays at Prague. */
function forDeepCalls({ config, alloc, ...rest }: Genesis): Genesis {
  const isLaterFork = (name: string): boolean => name.endsWith("Time") && !/^(shanghai|cancun|prague)/.test(name);
  return {
    ...rest,
    config: Object.fromEntries(Object.entries(config).filter(([name]) => !isLaterFork(name))),
    gasLimit: toHex(2n * DEEP_GAS),
    alloc: { ...alloc, [CALLER.address]: { balance: toHex(CALLER_FUNDS) } },
  };
}

async function sendTraffic(rpc: Rpc): Promise<void> {
  for (const [round, transactions] of (await callTraffic()).entries()) {
    const withdrawal = {
      index: toHex(round),
      validatorIndex: "0x7",
      address: CALLER.address,
      amount: toHex(round + 1),
    };
    await rpc("dev_addWithdrawal", withdrawal);
    // The last nonce goes first, so that all of them become ready at once and share a block.
    const hashes: Hex[] = [];
    for (const signed of transactions.toReversed()) hashes.push(await rpc("eth_sendRawTransaction", signed));
    const [last] = hashes;
    await eventually(async () => assert.ok(await rpc("eth_getTransactionReceipt", last)));
  }
}

export async function checkTraces(report: Report, program: string): Promise<void> {
  await using geth = await startGeth(program, forDeepCalls(await devGenesis(program)));
  await sendTraffic(geth.rpc);
  const end = (await blockNumberAt(geth.rpc, "latest")) + 1;
  report.say(`sync --loaders traces, on a chain of its own: geth is at block ${end - 1}`);

  const store = scratchDirectory();
  const flags = ["--loaders=traces", "--follow", "--metrics=false", "--start-block=1", `--end-block=${end}`];
  await sync(store, flags, { ETH_RPC_URL: geth.url });
  const blocks = await fetchTraced(geth.rpc, [1, end]);
  const expected = traceTablesOf(blocks);
  assertEveryKindOfFrame(expected);
  report.compare("execution", await readExecutionTables(store, TRACE_TABLES), expected);

  const ledger = await storedLedger(store);
  const addresses = addressesIn(blocks, ledger);
  assertSameRows(ledger, await ledgerOfNode(geth.rpc, addresses, 1, end), "the ledger");
  report.say(
    `  the ledger: ${ledger.length} changes equal to those of eth_getBalance, for ${addresses.size} addresses`,
  );
  await verify(report, store);
}
