// A token and a factory on geth, and the comparison of their tables with viem's decoding of geth's own logs.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { slotsIn } from "../../tests/e2e/support/commands.ts";
import { queryAll, tableSource } from "../../tests/e2e/support/duckdb.ts";
import type { Row } from "../../tests/e2e/support/rows.ts";
import { scratchDirectory } from "../../tests/e2e/support/scratch.ts";
import {
  contractsFileOf,
  eventsInCommonForm,
  MARKET_COLUMNS,
  type Market,
  marketRowsOf,
} from "../../tests/simulation/market.ts";
import { fetchBlock, type Rpc } from "../devnet/json-rpc.ts";
import { deployEmitter } from "./traffic.ts";

type Tables = Record<string, Row[]>;

export interface DeployedMarket extends Required<Market> {
  /** What `--contracts` takes. It names no start. */
  file: string;
  /** The block that made the older of the two. */
  deployedAt: number;
}

export async function deployMarket(rpc: Rpc): Promise<DeployedMarket> {
  const [token, factory] = [await deployEmitter(rpc), await deployEmitter(rpc)];
  const market = { token: token.address, factory: factory.address };
  const file = join(scratchDirectory(), "contracts.toml");
  writeFileSync(file, contractsFileOf(market));
  return { ...market, file, deployedAt: token.block };
}

export async function readMarketTables(store: string): Promise<Tables> {
  const tables = Object.entries(MARKET_COLUMNS);
  const results = await queryAll(
    tables.map(
      ([table, columns]) =>
        `SELECT ${columns.join()} FROM ${tableSource(store, table, "execution")} ORDER BY block_number, log_index`,
    ),
  );
  return Object.fromEntries(tables.map(([table], index) => [table, eventsInCommonForm(results[index] ?? [])]));
}

export async function expectedMarketTables(
  rpc: Rpc,
  market: Market,
  end: number,
  isVerified: (block: number) => boolean,
): Promise<Tables> {
  const tables = marketRowsOf(await Promise.all(slotsIn([0, end]).map((number) => fetchBlock(rpc, number))), market);
  for (const [table, rows] of Object.entries(tables)) {
    assert.ok(rows.length > 0, `the traffic made no ${table}`);
    for (const row of rows) row.verified = isVerified(Number(row.block_number));
  }
  return tables;
}
