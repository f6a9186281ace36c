// The rows that indexing the devnet must give, worked out from Lodestar's objects and by viem, never by chainkeep.

import "../../../tools/devnet/preset.ts";

import { computeEpochAtSlot } from "@lodestar/state-transition";
import type { Slot } from "@lodestar/types";
import type { Chain } from "../../../tools/devnet/chain.ts";
import type { Devnet } from "../../../tools/devnet/devnet.ts";
import { consensusRows } from "./oracle-consensus.ts";
import { executionContents } from "./oracle-contents.ts";
import { executionRows } from "./oracle-execution.ts";
import { withGloasRows } from "./oracle-gloas.ts";
import { collectTables, type SlotRange, type SlotRows } from "./oracle-slots.ts";
import { BLOCK_TABLES, type BlockTable, hex, type Row } from "./rows.ts";

export type Tables = Record<BlockTable, Row[]>;

async function rowsOfSlot(chain: Chain, slot: Slot): Promise<SlotRows> {
  const epoch = computeEpochAtSlot(slot);
  const block = chain.bySlot(slot);
  if (!block) return { slots: [{ epoch, status: "missed", block_root: null, proposer_index: null }] };
  const { proposerIndex } = block.signed.message;
  const contents = executionContents(chain, block);
  const rows = {
    slots: [{ epoch, status: "proposed", block_root: hex(block.root), proposer_index: proposerIndex }],
    ...consensusRows(block, contents),
    ...(await executionRows(contents)),
  };
  return withGloasRows(rows, block, contents);
}

export function expectedTables({ chain }: Devnet, options: SlotRange = {}): Promise<Tables> {
  return collectTables(chain, BLOCK_TABLES, options, (slot) => rowsOfSlot(chain, slot));
}
