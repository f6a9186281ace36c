// The rows that indexing the devnet must give, worked out from Lodestar's objects and by viem, never by chainkeep.

import "../../../tools/devnet/preset.ts";

import { computeEpochAtSlot } from "@lodestar/state-transition";
import type { Slot } from "@lodestar/types";
import type { Chain } from "../../../tools/devnet/chain.ts";
import type { Devnet } from "../../../tools/devnet/devnet.ts";
import { consensusRows } from "./oracle-consensus.ts";
import { executionContents } from "./oracle-contents.ts";
import { executionRows } from "./oracle-execution.ts";
import { GLOAS_SCHEMA, GLOAS_TABLES, type GloasTable, withGloasRows } from "./oracle-gloas.ts";
import { collectTables, type SlotRange, type SlotRows } from "./oracle-slots.ts";
import { BLOCK_TABLES, type BlockTable, hex, type Row } from "./rows.ts";

/** The tables of Gloas are there only for a chain that has that fork. */
export type Tables = Record<BlockTable, Row[]> & Partial<Record<GloasTable, Row[]>>;

/** These mirror the flags of `chainkeep sync`. */
export interface OracleOptions extends SlotRange {
  skipSenders?: boolean;
  /** Whether to expect the columns and tables that came with Gloas. By default `GLOAS_SCHEMA`. */
  gloasSchema?: boolean;
}

async function rowsOfSlot(
  chain: Chain,
  slot: Slot,
  options: Required<Omit<OracleOptions, keyof SlotRange>>,
): Promise<SlotRows> {
  const epoch = computeEpochAtSlot(slot);
  const block = chain.bySlot(slot);
  if (!block) return { slots: [{ epoch, status: "missed", block_root: null, proposer_index: null }] };
  const { proposerIndex } = block.signed.message;
  const contents = executionContents(chain, block);
  const rows = {
    slots: [{ epoch, status: "proposed", block_root: hex(block.root), proposer_index: proposerIndex }],
    ...consensusRows(block, contents),
    ...(await executionRows(contents, options.skipSenders)),
  };
  return options.gloasSchema ? withGloasRows(rows, block, contents) : rows;
}

export function expectedTables({ chain }: Devnet, options: OracleOptions = {}): Promise<Tables> {
  const { skipSenders = false, gloasSchema = GLOAS_SCHEMA } = options;
  const hasGloas = gloasSchema && Number.isFinite(chain.config.GLOAS_FORK_EPOCH);
  const tables = [...BLOCK_TABLES, ...(hasGloas ? GLOAS_TABLES : [])];
  return collectTables(chain, tables, options, (slot) => rowsOfSlot(chain, slot, { skipSenders, gloasSchema }));
}
