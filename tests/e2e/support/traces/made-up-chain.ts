// Chains in memory with traces that agree with their blocks. Nothing executes them.

import { getContractAddress, type Hex, toHex } from "viem";
import { hexFromLabel } from "../../../../tools/devnet/bytes.ts";
import type { BlockWithReceipts } from "../../../../tools/devnet/json-rpc.ts";
import { type Entry, SENDER, signed, success, TOKEN } from "../execution/entries.ts";
import { CHAIN_IDS, makeChain } from "../execution/made-up-chain.ts";
import { type Frame, flattened, type Tree } from "./frames.ts";
import type { TracedChain } from "./node.ts";

export const STRANGER = hexFromLabel("stranger", 20);

/** Two calls that log, a creation, and a call that reverts. */
function entriesOf(number: number, branch: number): Promise<Entry[]> {
  const fields = (index: number) => {
    const nonce = 4 * number + index;
    const value = BigInt(1000 * branch + nonce + 10);
    return { type: "legacy", nonce, value, data: toHex(nonce, { size: 4 }), gas: 100_000n, gasPrice: 9n } as const;
  };
  const contractAddress = getContractAddress({ from: SENDER.address, nonce: BigInt(fields(2).nonce) });
  return Promise.all([
    signed({ ...fields(0), to: TOKEN }, success(4 * number)),
    signed({ ...fields(1), to: TOKEN }, success(4 * number + 2)),
    signed(fields(2), { status: "0x1", logs: [], contractAddress }),
    signed({ ...fields(3), to: TOKEN }, { status: "0x0", logs: [] }),
  ]);
}

function inner(type: string, from: Hex, to: Hex, more: Partial<Frame> = {}): Frame {
  return { type, from, to, value: "0x2", gas: "0x900", gasUsed: "0x10", input: "0x", ...more };
}

function treesOf({ block, receipts }: BlockWithReceipts): Tree[] {
  return block.transactions.map(({ hash, from, to, value, gas, input }, index) => {
    const { gasUsed, status, logs, contractAddress } = receipts[index];
    const account = (to ?? contractAddress) as Hex;
    const calls = to
      ? [
          inner("CALL", account, STRANGER, { calls: [inner("CALL", STRANGER, from)] }),
          inner("CALL", account, STRANGER, { error: "execution reverted" }),
        ]
      : [inner("CREATE", account, getContractAddress({ from: account, nonce: 1n }), { output: "0x00" })];
    const result: Frame = {
      ...{ type: to ? "CALL" : "CREATE", from, to: account, value, gas, gasUsed, input, calls },
      error: status === "0x0" ? "execution reverted" : undefined,
      logs: logs.map(({ address, topics, data }, position) => ({ address, topics, data, position: toHex(position) })),
    };
    return { txHash: hash, result };
  });
}

/** From block 0, in `callTracer`'s dialect. With `forkedAt`, the blocks from there on are others. */
export async function makeTracedChain(length: number, forkedAt: number = length): Promise<TracedChain> {
  const { id, blocks } = await makeChain(CHAIN_IDS.unknown, [0, length], async (number) => ({
    entries: number === 0 ? [] : await entriesOf(number, Number(number >= forkedAt)),
  }));
  return { id, blocks: blocks.map((fetched) => ({ ...fetched, traces: treesOf(fetched) })) };
}

export function inFlatDialect({ id, blocks }: TracedChain): TracedChain {
  return { id, blocks: blocks.map((one) => ({ ...one, traces: flattened(one.traces as Tree[], one.block.hash) })) };
}
