// The rows that the `execution` schema must hold, worked out by viem from a node's replies, never by chainkeep.

import { type BlockWithReceipts, blockNumberAt, fetchBlock, rpcClient } from "../../../../tools/devnet/json-rpc.ts";
import { EXECUTION_TABLES, type ExecutionTable, type Row, timestamp } from "../rows.ts";
import { blockRow, logRows, withdrawalRows } from "./blocks.ts";
import { tokenTransferRows } from "./token-transfers.ts";
import { authorizationRows, transactionRows } from "./transactions.ts";

export type ExecutionTables = Record<ExecutionTable, Row[]>;

export interface VerdictOption {
  /**
   * By default every block is expected to be verified. With false, `verified` and `unverified_reason` are left out:
   * pass what was read through `withoutVerdicts`.
   */
  verdicts?: boolean;
}

export interface ExecutionOracleOptions extends VerdictOption {
  startBlock?: number;
  /** Exclusive. By default the block after the one that `upTo` names. */
  endBlock?: number;
  /** By default the finalized block. */
  upTo?: "finalized" | "head";
}

async function rowsOfBlock(fetched: BlockWithReceipts, verdict: Row): Promise<ExecutionTables> {
  const logs = logRows(fetched);
  return {
    blocks: [{ ...blockRow(fetched), ...verdict }],
    transactions: transactionRows(fetched),
    logs,
    withdrawals: withdrawalRows(fetched),
    authorizations: await authorizationRows(fetched),
    token_transfers: logs.flatMap(tokenTransferRows),
  };
}

/** From replies in hand, such as recorded ones, in order of block number. */
export async function executionTablesOf(
  blocks: readonly BlockWithReceipts[],
  { verdicts = true }: VerdictOption = {},
): Promise<ExecutionTables> {
  const verdict: Row = verdicts ? { verified: true, unverified_reason: null } : {};
  const tables = Object.fromEntries(EXECUTION_TABLES.map((table) => [table, [] as Row[]])) as ExecutionTables;
  for (const fetched of blocks) {
    const { block } = fetched;
    const when = { block_number: Number(block.number), block_timestamp: timestamp(Number(block.timestamp)) };
    const rows = await rowsOfBlock(fetched, verdict);
    for (const table of EXECUTION_TABLES) tables[table].push(...rows[table].map((row) => ({ ...when, ...row })));
  }
  return tables;
}

/** From the present canonical chain of a node, which must hold still meanwhile. */
export async function expectedExecutionTables(
  url: string,
  options: ExecutionOracleOptions = {},
): Promise<ExecutionTables> {
  const rpc = rpcClient(url);
  const endBlock = options.endBlock ?? (await blockNumberAt(rpc, options.upTo === "head" ? "latest" : "finalized")) + 1;
  const blocks: BlockWithReceipts[] = [];
  for (let number = options.startBlock ?? 0; number < endBlock; number++) blocks.push(await fetchBlock(rpc, number));
  return executionTablesOf(blocks, options);
}

export function withoutVerdicts<Tables extends { blocks: Row[] }>(tables: Tables): Tables {
  return { ...tables, blocks: tables.blocks.map(({ verified: _verified, unverified_reason: _reason, ...row }) => row) };
}
