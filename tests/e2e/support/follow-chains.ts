// The beacon devnet and real anvil behind one interface: a chain that a test moves on, and its oracle.

import assert from "node:assert/strict";
import { toHex } from "viem";
import { startAnvil } from "../../../tools/devnet/anvil.ts";
import { type Devnet, startDevnet } from "../../../tools/devnet/devnet.ts";
import { type BlockJson, blockNumberAt, rpcClient } from "../../../tools/devnet/json-rpc.ts";
import type { Range } from "./commands.ts";
import { expectedExecutionTables } from "./execution/oracle.ts";
import { CONSENSUS, EXECUTION, type Layer, type Link } from "./follow-layers.ts";
import { expectedTables } from "./oracle.ts";
import { hex, type Row } from "./rows.ts";

export type Tables = Record<string, Row[]>;

export interface Chain {
  layer: Layer;
  url: string;
  /** The head, or the block that is `depth` blocks below it. */
  head(depth?: number): Promise<Link>;
  finalized(): Promise<number>;
  expected(range: Range): Promise<Tables>;
}

export interface Reorg {
  depth: number;
  length: number;
}

export interface LiveChain extends Chain {
  /** Adds this many blocks, whatever slots are missed among them. */
  grow(blocks: number): Promise<void>;
  reorg(reorg: Reorg): Promise<unknown>;
  close(): Promise<void>;
}

export interface ChainOptions {
  /** The slot or number of the head. Two chains that start alike have the same blocks. */
  head: number;
  /** Finality stops where it is, which leaves room for deep reorgs. */
  stalled?: boolean;
}

export function beaconChainOf(devnet: Devnet): LiveChain {
  return {
    layer: CONSENSUS,
    url: devnet.url,
    async head(depth = 0) {
      const { slot, root } = devnet.blocks.at(-1 - depth) ?? assert.fail("the chain is too short");
      return { position: slot, hash: hex(root) };
    },
    finalized: async () => devnet.finalizedSlot,
    expected: ([startSlot, endSlot]) => expectedTables(devnet, { startSlot, endSlot }),
    async grow(blocks) {
      const wanted = devnet.blocks.length + blocks;
      while (devnet.blocks.length < wanted) await devnet.addSlot();
    },
    reorg: devnet.reorg,
    close: devnet.close,
  };
}

export function executionChainAt(url: string): Chain {
  const rpc = rpcClient(url);
  return {
    layer: EXECUTION,
    url,
    async head(depth = 0) {
      const position = (await blockNumberAt(rpc, "latest")) - depth;
      return { position, hash: (await rpc<BlockJson>("eth_getBlockByNumber", toHex(position), false)).hash };
    },
    finalized: () => blockNumberAt(rpc, "finalized"),
    expected: ([startBlock, endBlock]) => expectedExecutionTables(url, { startBlock, endBlock }),
  };
}

export async function startBeaconChain({ head, stalled = false }: ChainOptions) {
  const devnet = await startDevnet({ headSlot: head });
  devnet.holdFinality(stalled);
  return { ...beaconChainOf(devnet), devnet };
}

export async function startAnvilChain({ head, stalled = false }: ChainOptions): Promise<LiveChain> {
  const anvil = await startAnvil({ finalityDepth: stalled ? 1024 : 16 });
  // With no blobs, every block can be verified.
  const grow = (blocks: number) => anvil.mine(blocks, { blobs: false });
  await grow(head);
  return {
    ...executionChainAt(anvil.url),
    grow,
    reorg: ({ depth, length }) => anvil.rollBack(depth).then(() => grow(length)),
    close: anvil.close,
  };
}

export const CHAIN_STARTERS = Object.entries({ "beacon devnet": startBeaconChain, anvil: startAnvilChain });
