// What the two layers call the same things, so that one test of following serves both.

import { BLOCK_TABLES, EXECUTION_TABLES, type Row } from "./rows.ts";
import type { Schema } from "./stores.ts";
import { readExecutionTables, readTables } from "./tables.ts";

export interface Layer {
  schema: Schema;
  /** As in `--start-slot` and `next_block`. */
  unit: "slot" | "block";
  nodeFlag: "beacon" | "rpc";
  positionColumn: string;
  hashColumn: string;
  derivedTables: readonly string[];
  read<Table extends string>(store: string, tables: readonly Table[]): Promise<Record<Table, Row[]>>;
}

export const CONSENSUS: Layer = {
  schema: "consensus",
  unit: "slot",
  nodeFlag: "beacon",
  positionColumn: "slot",
  hashColumn: "block_root",
  derivedTables: BLOCK_TABLES,
  read: readTables,
};

export const EXECUTION: Layer = {
  schema: "execution",
  unit: "block",
  nodeFlag: "rpc",
  positionColumn: "block_number",
  hashColumn: "block_hash",
  derivedTables: EXECUTION_TABLES,
  read: readExecutionTables,
};

/** A block, by its slot or number. */
export interface Link {
  position: number;
  hash: string;
}

export function linksOf({ positionColumn, hashColumn }: Layer, blocks: readonly Row[] = []): Link[] {
  return blocks.map((row) => ({ position: Number(row[positionColumn]), hash: String(row[hashColumn]) }));
}
