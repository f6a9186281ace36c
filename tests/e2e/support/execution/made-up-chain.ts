// Short execution chains in memory, of any id, height and fork, whose hashes and roots all hold.

import { type Hex, keccak256, toHex, toRlp, type Withdrawal, zeroHash } from "viem";
import { hexFromLabel } from "../../../../tools/devnet/bytes.ts";
import { listRoot, withdrawalsRoot } from "../../../../tools/devnet/header.ts";
import type { BlockJson, BlockWithReceipts } from "../../../../tools/devnet/json-rpc.ts";
import { CHAIN_ID, GENESIS_TIME } from "../../../../tools/devnet/network.ts";
import { type Range, slotsIn } from "../commands.ts";
import { type AuraSeal, bloomOf, encodeReceipt, headerHash } from "./commitments.ts";
import { type Entry, transfers } from "./entries.ts";
import { ethereumPrice } from "./transactions.ts";

export const CHAIN_IDS = { unknown: CHAIN_ID, mainnet: 1, gnosis: 100, polygon: 137, base: 8453, arbitrum: 42_161 };

export const GAS_PER_TRANSACTION = 30_000;

export interface ExecutionChain {
  id: number;
  /** Consecutive. The last is the head, and is finalized. */
  blocks: BlockWithReceipts[];
}

/** What each fork adds to the header before it. Shanghai's withdrawals are added apart. */
const HEADER_ADDITIONS = {
  Frontier: {},
  London: { baseFeePerGas: "0x7" },
  Shanghai: {},
  Cancun: { blobGasUsed: "0x0", excessBlobGas: "0x20000", parentBeaconBlockRoot: hexFromLabel("beacon root", 32) },
  Prague: { requestsHash: hexFromLabel("requests", 32) },
  Amsterdam: { blockAccessListHash: hexFromLabel("access list", 32), slotNumber: "0xabcdef" },
};

export type Fork = keyof typeof HEADER_ADDITIONS;

export const FORKS = Object.keys(HEADER_ADDITIONS) as Fork[];

export interface BlockPlan {
  /** By default Prague. */
  fork?: Fork;
  /** By default three token transfers. */
  entries?: Entry[];
  /** Laid over the header before it is hashed. */
  header?: Partial<BlockJson>;
  aura?: AuraSeal;
}

async function forkFields(fork: Fork, number: number): Promise<object> {
  const forks = FORKS.slice(0, FORKS.indexOf(fork) + 1);
  const fields = Object.assign({}, ...forks.map((name) => HEADER_ADDITIONS[name]));
  if (!forks.includes("Shanghai")) return fields;
  const withdrawals: Withdrawal[] = [
    { index: toHex(number), validatorIndex: "0x2a", address: hexFromLabel("staker", 20), amount: "0x3b9aca00" },
  ];
  return { ...fields, withdrawals, withdrawalsRoot: await withdrawalsRoot(withdrawals) };
}

const gasUpTo = (index: number): number => (index + 1) * GAS_PER_TRANSACTION;

/** Lists one more transaction and receipt, and leaves the header as it is. */
export function withEntry({ block, receipts }: BlockWithReceipts, { transaction, outcome }: Entry): BlockWithReceipts {
  const index = receipts.length;
  const place = { blockHash: block.hash, blockNumber: block.number, transactionIndex: toHex(index) };
  const origin = { ...place, transactionHash: transaction.hash };
  const logsBefore = receipts.flatMap(({ logs }) => logs).length;
  const receipt = {
    ...origin,
    type: transaction.type,
    gasUsed: toHex(GAS_PER_TRANSACTION),
    effectiveGasPrice: toHex(ethereumPrice(transaction, block.baseFeePerGas) ?? 0),
    cumulativeGasUsed: toHex(gasUpTo(index)),
    ...outcome,
    logsBloom: bloomOf(outcome.logs),
    logs: outcome.logs.map((log, position) => ({ ...log, ...origin, logIndex: toHex(logsBefore + position) })),
  };
  return {
    block: { ...block, transactions: [...block.transactions, { ...transaction, ...place }] },
    receipts: [...receipts, receipt],
  } as BlockWithReceipts;
}

async function makeBlock(number: number, parentHash: Hex, plan: BlockPlan): Promise<BlockWithReceipts> {
  const { fork = "Prague", entries = await transfers(number), header, aura } = plan;
  const unsealed = {
    number: toHex(number),
    parentHash,
    sha3Uncles: keccak256(toRlp([])),
    miner: hexFromLabel("miner", 20),
    stateRoot: hexFromLabel(`state ${number}`, 32),
    transactionsRoot: await listRoot(entries.map(({ encoded }) => encoded)),
    receiptsRoot: await listRoot(
      entries.map((entry, index) => encodeReceipt(entry, Number(entry.outcome.cumulativeGasUsed ?? gasUpTo(index)))),
    ),
    logsBloom: bloomOf(entries.flatMap(({ outcome }) => outcome.logs)),
    difficulty: fork === "Frontier" ? "0x20000" : "0x0",
    gasLimit: "0x1c9c380",
    gasUsed: toHex(entries.length * GAS_PER_TRANSACTION),
    timestamp: toHex(GENESIS_TIME + number),
    extraData: "0x",
    mixHash: zeroHash,
    nonce: toHex(0, { size: 8 }),
    transactions: [],
    ...(await forkFields(fork, number)),
    ...header,
  } as BlockJson;
  return entries.reduce(withEntry, { block: { ...unsealed, hash: headerHash(unsealed, aura) }, receipts: [] });
}

export async function makeChain(
  id: number,
  range: Range,
  planOf: (number: number) => BlockPlan | Promise<BlockPlan> = () => ({}),
): Promise<ExecutionChain> {
  const blocks: BlockWithReceipts[] = [];
  for (const number of slotsIn(range)) {
    blocks.push(await makeBlock(number, blocks.at(-1)?.block.hash ?? zeroHash, await planOf(number)));
  }
  return { id, blocks };
}

export const numberOf = ({ block }: BlockWithReceipts): number => Number(block.number);

/** A copy as a faulty node would tell it: `edit` changes each block in place, and no hash is made to fit. */
export function retold(chain: ExecutionChain, edit: (fetched: BlockWithReceipts) => unknown): ExecutionChain {
  const copy: ExecutionChain = JSON.parse(JSON.stringify(chain));
  for (const fetched of copy.blocks) edit(fetched);
  return copy;
}

export function retoldAt(chain: ExecutionChain, number: number, edit: Parameters<typeof retold>[1]): ExecutionChain {
  return retold(chain, (fetched) => numberOf(fetched) === number && edit(fetched));
}
