// The blocks of the execution world's branches, with the logs of its contracts among others that nobody wants.

import { type Address, toHex } from "viem";
import { hexFromLabel } from "../../tools/devnet/bytes.ts";
import type { BlockWithReceipts } from "../../tools/devnet/json-rpc.ts";
import type { LogDescription } from "../../tools/devnet/log-emitter.ts";
import { GENESIS_TIME } from "../../tools/devnet/network.ts";
import { erc20Logs, erc721Logs } from "../../tools/devnet/token-logs.ts";
import { type Outcome, TOKEN, transfers } from "../e2e/support/execution/entries.ts";
import { CHAIN_IDS, makeChain } from "../e2e/support/execution/made-up-chain.ts";
import { withSize } from "../e2e/support/execution/rlp-blocks.ts";
import { creation, swap } from "./market.ts";
import { FIRST, FORK } from "./world.ts";

/** A chain that chainkeep knows, so that a failed check is an error. */
export const CHAIN_ID = CHAIN_IDS.gnosis;
const SLOT_SECONDS = 5;

export const MARKET = { token: TOKEN, factory: hexFromLabel("factory", 20) } as const;
export const FACTORY_DEPLOYED = FIRST + 6;

const STRANGER = hexFromLabel("stranger", 20);

/**
 * The variant of the block that announces each pool. Every pool logs on both branches from the start, so its swaps
 * are wanted only after that block. The last two are the orphans' alone, and the one before is the canonical chain's.
 */
const ANNOUNCEMENTS = [[FACTORY_DEPLOYED], [82], [89], [FORK], [101, 196], [95], [197], [200]];

function marketLogs(variant: number): Outcome["logs"] {
  const from = (address: Address, logs: LogDescription[]): Outcome["logs"] => logs.map((log) => ({ address, ...log }));
  const ofPools = ANNOUNCEMENTS.flatMap((variants, index) => {
    const pool = hexFromLabel(`pool ${index}`, 20);
    const isNew = variants.includes(variant);
    return [
      // As from its constructor, before the factory's own log.
      ...from(pool, isNew || (variant + index) % 4 < 2 ? [swap(STRANGER, variant + index)] : []),
      ...from(MARKET.factory, isNew ? [creation(TOKEN, pool)] : []),
    ];
  });
  const misfits = variant % 4 === 0 ? erc721Logs(variant) : [];
  return [...ofPools, ...from(TOKEN, misfits), ...from(STRANGER, [...erc20Logs(variant), creation(TOKEN, STRANGER)])];
}

/** Some blocks are empty, so that a table may have rows on one branch and none on the other. */
export async function blocksUpTo(head: number, branch: number, fork = FORK): Promise<BlockWithReceipts[]> {
  const { blocks } = await makeChain(CHAIN_ID, [0, head + 1], async (number) => {
    const variant = number > fork ? number + 100 * branch : number;
    // No range reaches so far back, and signing is slow.
    const entries = number < FIRST ? [] : (await transfers(variant)).slice(0, variant % 3);
    entries.at(-1)?.outcome.logs.push(...marketLogs(variant));
    // Some slots are missed, so two headers do not always fix the times between them.
    const timestamp = toHex(GENESIS_TIME + SLOT_SECONDS * (number + Math.floor(number / 9)));
    return { entries, header: { extraData: toHex(variant, { size: 2 }), timestamp } };
  });
  return blocks.map((fetched) => withSize(fetched));
}
