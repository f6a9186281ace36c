// The rows that a range of a beacon node must give, from its own JSON as Lodestar decodes it.

import { ForkSeq } from "@lodestar/params";
import { ssz } from "@lodestar/types";
import { type Range, slotsIn } from "../../tests/e2e/support/commands.ts";
import {
  decodeBlock,
  type LooseBlock,
  type Network,
  networkOf,
  tablesOfBlocks,
} from "../../tests/e2e/support/oracle-loose-blocks.ts";
import { rowAt } from "../../tests/e2e/support/oracle-replies.ts";
import { hex, type Row } from "../../tests/e2e/support/rows.ts";
import type { BeaconApi } from "./beacon-api.ts";

export interface BeaconRows {
  blockTables: Record<string, Row[]>;
  /** Or why the node gave none: most keep the states of recent slots only. */
  rewards: Row[] | Error;
}

async function blockAt(api: BeaconApi, network: Network, slot: number): Promise<LooseBlock | undefined> {
  const json = await api.find<{ message: { slot: string } }>(`/eth/v2/beacon/blocks/${slot}`);
  // Some nodes answer a missed slot with the block before it.
  if (!json || Number(json.message.slot) !== slot) return undefined;
  const block = decodeBlock(network, json);
  if (network.config.getForkSeq(slot) < ForkSeq.gloas) return block;
  const envelope = await api.find(`/eth/v1/beacon/execution_payload_envelopes/${hex(block.root)}`);
  if (!envelope) return block;
  return {
    ...block,
    payload: { envelope: ssz.gloas.SignedExecutionPayloadEnvelope.fromJson(envelope), revealed: true },
  };
}

/** With the first block after the range, which from Gloas tells whether the last payload counts. */
async function blocksOf(api: BeaconApi, network: Network, [start, end]: Range): Promise<LooseBlock[]> {
  const head = await api.slotOf("head");
  const blocks: LooseBlock[] = [];
  for (const slot of slotsIn([start, head + 1])) {
    const block = await blockAt(api, network, slot);
    if (block) blocks.push(block);
    if (block && slot >= end) break;
  }
  return blocks;
}

async function rewardRows(api: BeaconApi, network: Network, blocks: readonly LooseBlock[]): Promise<Row[]> {
  const rows: Row[] = [];
  for (const { slot, root } of blocks) {
    if (slot === 0 || network.config.getForkSeq(slot) < ForkSeq.altair) continue;
    rows.push(rowAt(network, slot, await api.get(`/eth/v1/beacon/rewards/blocks/${hex(root)}`)));
  }
  return rows;
}

export async function beaconRows(api: BeaconApi, spec: Record<string, string>, range: Range): Promise<BeaconRows> {
  const network = networkOf(spec, await api.get("/eth/v1/beacon/genesis"));
  const blocks = await blocksOf(api, network, range);
  const inRange = blocks.filter(({ slot }) => slot < range[1]);
  return {
    blockTables: await tablesOfBlocks(network, blocks, range),
    rewards: await rewardRows(api, network, inRange).catch((error: Error) => error),
  };
}
