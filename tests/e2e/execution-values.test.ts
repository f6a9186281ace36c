// Values that no hash covers, from nodes that tell them wrongly and on chains with rules of their own.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { getContractAddress, type Hex, keccak256, serializeTransaction, toHex, zeroAddress, zeroHash } from "viem";
import { hexFromLabel } from "../../tools/devnet/bytes.ts";
import type { BlockWithReceipts } from "../../tools/devnet/json-rpc.ts";
import { runChainkeep, runSuccessfully } from "./support/chainkeep.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { syncChain } from "./support/execution/commands.ts";
import { deposit, type Entry, SENDER, signed, success, TOKEN, transfers } from "./support/execution/entries.ts";
import { CHAIN_IDS, type ExecutionChain, makeChain, retold } from "./support/execution/made-up-chain.ts";
import { column } from "./support/rows.ts";
import { readExecutionTables } from "./support/tables.ts";

const RECENT = 24_000_000;
const CANCUN = 1_710_338_135;
const STRANGER = hexFromLabel("stranger", 20);
const CAPS = { maxFeePerGas: 100n, maxPriorityFeePerGas: 2n };

const transactionsOf = async (told: ExecutionChain) =>
  (await readExecutionTables(await syncChain(told), ["transactions"])).transactions;

const assign = (items: object[], fields: object) => items.map((item) => Object.assign(item, fields));

describe("on mainnet, the rows are an honest node's where a node tells", async () => {
  const chainId = CHAIN_IDS.mainnet;
  const contractAddress = getContractAddress({ from: SENDER.address, nonce: 300n });
  const blobVersionedHashes = [1, 2].map((blob): Hex => `0x01${hexFromLabel(`blob ${blob}`, 31).slice(2)}`);
  const entries = await Promise.all([
    signed({ chainId, to: TOKEN, gasPrice: 9n }),
    signed({ chainId, ...CAPS, nonce: 300, data: "0x6000" }, { contractAddress }),
    signed(
      { chainId, to: TOKEN, ...CAPS, maxFeePerBlobGas: 99n, blobVersionedHashes },
      { blobGasUsed: "0x40000", blobGasPrice: toHex(23) },
    ),
  ]);
  // go-ethereum's tests give 23 wei for this excess under Cancun.
  const header = { blobGasUsed: "0x40000", excessBlobGas: toHex(10 * 1024 * 1024), timestamp: toHex(CANCUN) } as const;
  const honest = await makeChain(chainId, [RECENT, RECENT + 1], () => ({ fork: "Cancun", entries, header }));

  for (const [what, edit] of Object.entries<(fetched: BlockWithReceipts) => unknown>({
    "wrong senders, addresses, gas and prices": ({ block, receipts }) => {
      assign(block.transactions, { from: zeroAddress });
      const quantities = { gasUsed: "0x1", effectiveGasPrice: "0x1", blobGasUsed: "0x1", blobGasPrice: "0x1" };
      assign(receipts, { contractAddress: STRANGER, ...quantities });
    },
    "none of those": ({ block, receipts }) => {
      assign(block.transactions, { from: undefined });
      assign(receipts, { contractAddress: null, gasUsed: null, effectiveGasPrice: null });
      assign(receipts, { blobGasUsed: undefined, blobGasPrice: undefined });
    },
    "no chain id, or a wrong one": ({ block }) => {
      assign(block.transactions, { chainId: "0x5" });
      assign([block.transactions[1]], { chainId: null });
    },
    "the zero address as a creation's recipient, and a legacy v as a parity": ({ block }) => {
      const [legacy, creation] = block.transactions;
      assign([legacy], { v: toHex((Number(legacy.v) + 1) % 2) });
      assign([creation], { to: zeroAddress });
    },
    "the header fields of a later fork, and none of those that the merge made constant": ({ block }) =>
      assign([block], { requestsHash: zeroHash, mixHash: undefined, nonce: undefined, difficulty: undefined }),
  })) {
    test(what, async () => {
      await assertHoldsChain(await syncChain(retold(honest, edit)), honest);
    });
  }
});

test("Polygon's miner is the header's zeros where a node tells the sealer", async () => {
  const honest = await makeChain(CHAIN_IDS.polygon, [RECENT + 1, RECENT + 3], () => ({
    fork: "London",
    header: { miner: zeroAddress },
  }));
  await assertHoldsChain(await syncChain(retold(honest, ({ block }) => assign([block], { miner: STRANGER }))), honest);
});

test("--skip-senders keeps the node's senders, until --senders recovers them from the raw table", async () => {
  const honest = await makeChain(CHAIN_IDS.mainnet, [RECENT, RECENT + 2]);
  const told = retold(honest, ({ block }) => assign(block.transactions, { from: STRANGER }));
  const store = await syncChain(told, { "skip-senders": true });
  await assertHoldsChain(store, told);
  await runSuccessfully(["verify", "--store", store]);
  assert.match(
    (await runChainkeep(["status", "--store", store])).stdout,
    /without senders: blocks 24000000 to 24000001/,
  );
  await runSuccessfully(["transform", "batch", "--senders", "--store", store]);
  await assertHoldsChain(store, honest);
});

test("a placeholder signature on an unknown chain leaves the node's sender", async () => {
  const fields = { to: TOKEN, value: 1n, gas: 9n, gasPrice: 0n, nonce: 1 };
  const encoded = serializeTransaction({ ...fields, type: "legacy" }, { r: "0x01", s: "0x01", v: 27n });
  const quantities = { value: "0x1", gas: "0x9", gasPrice: "0x0", nonce: "0x1", r: "0x1", s: "0x1", v: "0x1b" };
  const transaction = { type: "0x0", hash: keccak256(encoded), from: STRANGER, to: TOKEN, input: "0x" } as const;
  const entry: Entry = { transaction: { ...transaction, ...quantities }, encoded, outcome: success(0) };
  const chain = await makeChain(CHAIN_IDS.unknown, [0, 1], () => ({ entries: [entry] }));
  await assertHoldsChain(await syncChain(chain), chain);
});

test("a deposit's nonce is the one that the receipts root covers, wherever the node tells it", async () => {
  const told = { depositNonce: "0x9", depositReceiptVersion: "0x1" } as const;
  const honest = await makeChain(CHAIN_IDS.base, [0, 2], (number) => ({
    entries: [deposit(number, told, ["0x9", "0x1"])],
  }));
  const [inReceipt, inTransaction] = retold(honest, () => {}).blocks;
  assign(inReceipt.block.transactions, { nonce: undefined, chainId: "0x2105", gasPrice: null });
  assign(inTransaction.block.transactions, { nonce: "0x9" });
  assign(inTransaction.receipts, { depositNonce: undefined, depositReceiptVersion: undefined });
  await assertHoldsChain(await syncChain({ ...honest, blocks: [inReceipt, inTransaction] }), honest);
});

describe("a gas price", async () => {
  const nitroHeader = (arbosVersion: number, flags: number) =>
    ({
      difficulty: "0x1",
      mixHash: toHex((BigInt(arbosVersion) << 64n) | (BigInt(flags) << 48n), { size: 32 }),
    }) as const;
  const offers = (chainId: number, effectiveGasPrice: Hex) =>
    Promise.all([
      signed({ chainId, to: TOKEN, gasPrice: 20n }, { effectiveGasPrice }),
      signed({ chainId, to: TOKEN, ...CAPS }, { effectiveGasPrice }),
    ]);

  test("on Arbitrum is the base fee, and the receipt's only where the header says that tips are collected", async () => {
    const entries = await offers(CHAIN_IDS.arbitrum, "0x8");
    const headers = [nitroHeader(32, 0), nitroHeader(9, 0), nitroHeader(60, 1)];
    const chain = await makeChain(CHAIN_IDS.arbitrum, [0, 3], (number) => ({
      fork: "Frontier",
      entries,
      header: { baseFeePerGas: "0x7", ...headers[number] },
    }));
    const transactions = await transactionsOf(chain);
    for (const name of ["gas_price", "effective_gas_price"])
      assert.deepEqual(column(transactions, name), ["7", "7", "8", "8", "8", "8"]);
  });

  test("on an unknown chain is the receipt's", async () => {
    const entries = await offers(CHAIN_IDS.unknown, "0x3");
    const chain = await makeChain(CHAIN_IDS.unknown, [0, 1], () => ({ entries }));
    assert.deepEqual(column(await transactionsOf(chain), "gas_price"), ["3", "3"]);
  });
});

test("gas used on an unknown chain comes from the cumulative gas only where that adds up to the header's", async () => {
  const entries = await transfers(0);
  const each = [20_000, 30_000, 40_000];
  const withGas = (cumulative: number[], own: number[]) =>
    entries.map(({ outcome, ...entry }, index) => ({
      ...entry,
      outcome: { ...outcome, cumulativeGasUsed: toHex(cumulative[index]), gasUsed: toHex(own[index]) },
    }));
  const plans = [withGas(each, each), withGas([20_000, 50_000, 90_000], [1, 1, 1])];
  const chain = await makeChain(CHAIN_IDS.unknown, [0, 2], (number) => ({ entries: plans[number] }));
  assert.deepEqual(column(await transactionsOf(chain), "gas_used"), [...each, ...each]);
});
