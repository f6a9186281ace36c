// A beacon node and an execution node for one store. They have the blocks on both sides of its padding, and none within.

import { quantity } from "../chain/encoding.ts";
import { CHAIN_ID } from "../chain/transactions.ts";
import { beaconRoutes, reply } from "../nodes/beacon-node.ts";
import { listen, type Reply } from "../nodes/http.ts";
import { listenForRpc } from "../nodes/json-rpc.ts";
import { GENESIS_TIME, type Layout } from "./layout.ts";
import { Stretch } from "./stretch.ts";

/** The nodes also have this many blocks on each side of a real range, as a run looks at its neighbours. */
export const MARGIN = 32;

const VALIDATOR = {
  index: "0",
  balance: "32000000000",
  status: "active_ongoing",
  validator: {
    pubkey: `0x${"a1".repeat(48)}`,
    withdrawal_credentials: `0x${"00".repeat(32)}`,
    effective_balance: "32000000000",
    slashed: false,
    activation_eligibility_epoch: "0",
    activation_epoch: "0",
    exit_epoch: String(2n ** 64n - 1n),
    withdrawable_epoch: String(2n ** 64n - 1n),
  },
};

const REWARD = { total: "1", attestations: "1", sync_aggregate: "0", proposer_slashings: "0", attester_slashings: "0" };

export type Chain = Awaited<ReturnType<typeof serveChain>>;

/** All stores share `newest`, as its blocks take a while to make. */
export async function serveChain(layout: Layout, newest: Stretch) {
  const oldest = new Stretch(layout.start - MARGIN).extend(layout.paddingStart + MARGIN);
  newest.extend(layout.end);
  const tips = { head: layout.end - 1, finalized: layout.end - 1 };

  /** Turns a tag, a number or a hash into a stretch's key. Blocks after the head have none. */
  function keyOf(id: string): number | string {
    if (id === "head" || id === "latest") return tips.head;
    if (id === "finalized" || id === "safe") return tips.finalized;
    if (id.length === 66) return id;
    return Number(id) <= tips.head ? Number(id) : "";
  }
  const beaconBlock = (id: string) => newest.consensus.get(keyOf(id)) ?? oldest.consensus.get(keyOf(id));
  const executionBlock = (id: string) => newest.execution.get(keyOf(id)) ?? oldest.execution.get(keyOf(id));

  const blockRoutes = beaconRoutes({ genesisTime: GENESIS_TIME, block: beaconBlock });
  const beacon = await listen((path): Reply => {
    if (/^\/eth\/v1\/beacon\/states\/\w+\/validators$/.test(path)) return reply([VALIDATOR]);
    const rewarded = beaconBlock(/^\/eth\/v1\/beacon\/rewards\/blocks\/(\w+)$/.exec(path)?.[1] ?? "none");
    return rewarded ? reply({ ...REWARD, proposer_index: rewarded.header.message.proposer_index }) : blockRoutes(path);
  });

  const block = (id: unknown, whole: unknown) => [executionBlock(String(id))?.[whole ? "whole" : "brief"] ?? "null"];
  const rpc = await listenForRpc({
    eth_chainId: () => [`"${quantity(CHAIN_ID)}"`],
    eth_blockNumber: () => [`"${quantity(tips.head)}"`],
    eth_getBlockByNumber: block,
    eth_getBlockByHash: block,
    eth_getBlockReceipts: (id) => [executionBlock(String(id))?.receipts ?? "null"],
  });

  return {
    oldest,
    newest,
    tips,
    beaconFlag: `--beacon=${beacon.url}`,
    rpcFlag: `--rpc=${rpc.url}`,
    /** Adds blocks to both layers, and leaves finality where it is. Gives the new head. */
    grow(blocks: number): number {
      newest.extend(tips.head + blocks + 1);
      tips.head += blocks;
      return tips.head;
    },
    /** Adds finalized blocks to the execution layer alone. The beacon node is of no use afterwards. */
    growExecution(blocks: number): void {
      newest.extendExecution(tips.head + blocks + 1);
      tips.head += blocks;
      tips.finalized = tips.head;
    },
    close: () => Promise.all([beacon.close(), rpc.close()]),
  };
}
