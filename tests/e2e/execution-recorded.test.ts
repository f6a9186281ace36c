// Real blocks of many networks, where their recordings lie beside the checkout.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import type { Hex } from "viem";
import { assertHoldsChain, assertVerdicts } from "./support/execution/checks.ts";
import { syncChain, syncRpc, withinBlocks } from "./support/execution/commands.ts";
import { type ExecutionChain, retold } from "./support/execution/made-up-chain.ts";
import { serveExecution } from "./support/execution/node.ts";
import { executionTablesOf, withoutVerdicts } from "./support/execution/oracle.ts";
import {
  chainOf,
  type DecodedLog,
  decodedLogs,
  gethChains,
  HAS_CLIENT_RECORDINGS,
  HAS_RECORDINGS,
  type RecordedPair,
  receiptsFile,
  recordedPairs,
} from "./support/execution/recordings.ts";
import { assertFeesOfReceipts } from "./support/execution/rollup-fees.ts";
import { assertSameTables, EXECUTION_TABLES, type Row } from "./support/rows.ts";
import { readExecutionTables } from "./support/tables.ts";

const ALWAYS_VERIFIED = ["mainnet", "goerli", "gnosis", "polygon"];
const UNKNOWN_CHAINS = ["bsc", "degen", "hyperevm", "optimism-kovan"];
const ROLLUPS = /^(arbitrum|base|degen|mode|optimism)/;
const STANDARD_OF_ABI = { erc20: "erc20", weth: "erc20", erc721: "erc721", erc1155: "erc1155" };

/** What a transfer moved, as pairs of a token's id and an amount. */
function movesOf(standard: string, [first, second]: (string | string[])[]): unknown[][] {
  if (standard === "erc20") return [[null, first]];
  if (standard === "erc721") return [[first, "1"]];
  return [first].flat().map((id, index) => [id, [second].flat()[index]]);
}

function transfersIn({ log, event, args }: DecodedLog, standard: string): unknown[][] {
  if (!event.startsWith("Transfer")) return [];
  const values = Object.values(args);
  const parties = values.splice(0, standard === "erc1155" ? 3 : 2).map((party) => String(party).toLowerCase());
  const [operator = null, from, to] = [parties.at(-3), ...parties.slice(-2)];
  return movesOf(standard, values).map((move) => [standard, log.address, operator, from, to, ...move]);
}

function transfersStoredFor({ log }: DecodedLog, rows: Row[]): unknown[][] {
  const columns = ["standard", "token_address", "operator", "from_address", "to_address", "token_id", "amount"];
  return rows.filter((row) => row.log_index === Number(log.logIndex)).map((row) => columns.map((name) => row[name]));
}

describe("recorded execution blocks", { skip: !HAS_RECORDINGS && "there is no ../shared/chain-data" }, () => {
  const pairs = recordedPairs();

  async function index(pair: RecordedPair) {
    const node = await serveExecution(chainOf(pair));
    const store = await syncRpc(node, withinBlocks([pair.number, pair.number + 1]));
    return readExecutionTables(store, [...EXECUTION_TABLES, "rollup_fees"]);
  }

  /** Receipts from before London tell no price. Where the chain is known, it is the one that was signed. */
  function withPrices(pair: RecordedPair): ExecutionChain {
    return retold(chainOf(pair), ({ block, receipts }) => {
      if (UNKNOWN_CHAINS.includes(pair.network)) return;
      for (const [index, receipt] of receipts.entries())
        receipt.effectiveGasPrice ??= block.transactions[index].gasPrice as Hex;
    });
  }

  for (const pair of pairs) {
    test(`${pair.network} block ${pair.number} gives the listed counts and the oracle's rows`, async () => {
      const [tables, expected] = await Promise.all([
        index(pair),
        executionTablesOf(withPrices(pair).blocks, { verdicts: false }),
      ]);
      assert.deepEqual(
        [tables.blocks[0]?.block_hash, tables.transactions.length, tables.logs.length],
        [pair.hash, pair.transactionCount, pair.logCount],
      );
      assertSameTables(withoutVerdicts(tables), expected);
      assertFeesOfReceipts(tables.rollup_fees, ROLLUPS.test(pair.network) ? withPrices(pair).blocks : []);
      if (ALWAYS_VERIFIED.includes(pair.network)) assertVerdicts(tables, {});
    });
  }

  test("token transfers agree with logs that were decoded by their contracts' ABIs", async () => {
    const samples = Object.entries(STANDARD_OF_ABI).flatMap(([abi, standard]) =>
      decodedLogs(abi).map((decoded) => ({ decoded, expected: transfersIn(decoded, standard) })),
    );
    let transfersCompared = 0;
    for (const pair of pairs) {
      const inBlock = samples.filter(({ decoded }) => decoded.file === receiptsFile(pair));
      if (inBlock.length === 0) continue;
      const { token_transfers } = await index(pair);
      for (const { decoded, expected } of inBlock) {
        assert.deepEqual(transfersStoredFor(decoded, token_transfers), expected);
        transfersCompared += expected.length;
      }
    }
    assert.notEqual(transfersCompared, 0);
  });
});

describe("geth's blocks", { skip: !HAS_CLIENT_RECORDINGS && "there is no ../shared/client-recordings" }, () => {
  for (const [name, chain] of gethChains()) {
    test(`${name} is verified, and gives the values of its receipts`, async () => {
      await assertHoldsChain(await syncChain(chain), chain);
    });
  }
});
