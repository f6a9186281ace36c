// The joined devnet's two layers must agree, and its execution chain must follow Ethereum's rules to the byte.

import "../../tools/devnet/preset.ts";

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { genRequestsRoot } from "@ethereumjs/block";
import { type electra, ssz } from "@lodestar/types";
import { sha256, toHex, zeroHash } from "viem";
import { startDevnet } from "../../tools/devnet/devnet.ts";
import { type BlockJson, blockNumberAt, fetchBlock, rpcClient } from "../../tools/devnet/json-rpc.ts";
import { expectedExecutionTables } from "./support/execution/oracle.ts";
import { expectedTables } from "./support/oracle.ts";
import { assertRecomputes, hardforkOf } from "./support/recompute.ts";
import { hex, type Row } from "./support/rows.ts";

const devnet = await startDevnet({ joined: true });
after(() => devnet.close());
const rpc = rpcClient(devnet.rpc);

const pick = (rows: Row[], columns: string[]): unknown[] => rows.map((row) => columns.map((column) => row[column]));

async function assertChainRecomputes(): Promise<BlockJson[]> {
  const blocks: BlockJson[] = [];
  const head = Number(await rpc("eth_blockNumber"));
  for (let number = 0; number <= head; number++) {
    const fetched = await fetchBlock(rpc, number);
    await assertRecomputes(fetched);
    assert.equal(fetched.block.parentHash, blocks.at(-1)?.hash ?? zeroHash);
    blocks.push(fetched.block);
  }
  return blocks;
}

async function assertLayersAgree(upTo: "finalized" | "head"): Promise<void> {
  const consensus = await expectedTables(devnet, { upTo });
  const execution = await expectedExecutionTables(devnet.rpc, { startBlock: 1, upTo });
  const header = ["block_number", "block_hash", "parent_hash", "state_root", "receipts_root", "blob_gas_used"];
  assert.deepEqual(
    pick(execution.blocks, [...header, "mix_hash", "block_timestamp"]),
    pick(consensus.execution_payloads, [...header, "prev_randao", "slot_timestamp"]),
  );
  const transaction = ["block_hash", "transaction_hash", "from_address", "gas_price", "blob_versioned_hashes"];
  assert.deepEqual(pick(execution.transactions, transaction), pick(consensus.transactions, transaction));
  const withdrawal = ["block_hash", "withdrawal_index", "validator_index", "address", "amount"];
  assert.deepEqual(pick(execution.withdrawals, withdrawal), pick(consensus.withdrawals, withdrawal));
  assert.deepEqual(
    consensus.blob_commitments.map((row) => row.versioned_hash),
    execution.transactions.flatMap((row) => row.blob_versioned_hashes),
  );
}

test("every hash and root recomputes, through every fork", async () => {
  const blocks = await assertChainRecomputes();
  assert.deepEqual([...new Set(blocks.map(hardforkOf))], ["paris", "shanghai", "cancun", "prague"]);
  const types = blocks.flatMap((block) => block.transactions.map(({ type }) => Number(type)));
  assert.deepEqual(new Set(types), new Set([0, 1, 2, 3, 4]));
  assert.ok(blocks.some((block) => block.withdrawals?.length));
});

test("the payloads are the execution blocks, up to the same finalized block", () => assertLayersAgree("finalized"));

test("a header commits to its beacon block's parent and requests", async () => {
  const { DepositRequests, WithdrawalRequests, ConsolidationRequests } = ssz.electra;
  const messages = devnet.blocks.map(({ signed }) => signed.message as electra.BeaconBlock);
  const sinceElectra = messages.filter(({ body }) => body.executionRequests);
  assert.ok(sinceElectra.some(({ body }) => body.executionRequests.deposits.length > 0));
  for (const { parentRoot, body } of sinceElectra) {
    const { deposits, withdrawals, consolidations } = body.executionRequests;
    const requests = [
      DepositRequests.serialize(deposits),
      WithdrawalRequests.serialize(withdrawals),
      ConsolidationRequests.serialize(consolidations),
    ].map((data, type) => ({ type, data, bytes: Uint8Array.of(type, ...data) }));
    const root = genRequestsRoot(requests as Parameters<typeof genRequestsRoot>[0], (bytes) => sha256(bytes, "bytes"));
    const { block } = await fetchBlock(rpc, body.executionPayload.blockNumber);
    assert.deepEqual([block.parentBeaconBlockRoot, block.requestsHash], [hex(parentRoot), hex(root)]);
  }
});

test("JSON-RPC finds blocks and receipts by tag, number and hash", async () => {
  const { block, receipts } = await fetchBlock(rpc, 1);
  assert.deepEqual(await rpc("eth_getBlockByHash", block.hash, true), block);
  assert.deepEqual(await rpc("eth_getBlockReceipts", "0x1"), receipts);
  assert.deepEqual(await rpc("eth_getTransactionReceipt", block.transactions[1]?.hash), receipts[1]);
  assert.equal((await rpc<BlockJson>("eth_getBlockByNumber", "earliest", false)).hash, block.parentHash);
  const safe = await blockNumberAt(rpc, "safe");
  assert.ok((await blockNumberAt(rpc, "finalized")) < safe && safe < (await blockNumberAt(rpc, "latest")));
});

test("JSON-RPC answers each call of a batch on its own", async () => {
  const calls = [
    { method: "eth_chainId" },
    { method: "eth_syncing" },
    { method: "eth_getBlockByNumber", params: ["0xffffff", false] },
    { method: "eth_getBlockByNumber", params: ["newest", false] },
    { method: "eth_mining" },
  ];
  const body = JSON.stringify(calls.map((call, id) => ({ jsonrpc: "2.0", id, ...call })));
  const reply = await fetch(devnet.rpc, { method: "POST", headers: { "content-type": "application/json" }, body });
  const answers = (await reply.json()) as { result?: unknown; error?: { code: number } }[];
  assert.deepEqual(
    answers.map(({ result, error }) => error?.code ?? result),
    [toHex(devnet.chain.genesis.state.config.DEPOSIT_CHAIN_ID), false, null, -32602, -32601],
  );
});

test("a reorg changes both layers, and leaves the orphans to be found by hash", async () => {
  for (const [depth, length] of [
    [2, 4],
    [10, 10],
    [5, 1],
  ] as const) {
    const oldHead = await fetchBlock(rpc, await blockNumberAt(rpc, "latest"));
    const firstReplaced = Number(oldHead.block.number) - depth + 1;
    const orphan = await fetchBlock(rpc, firstReplaced);
    await devnet.reorg({ depth, length });

    assert.equal(await blockNumberAt(rpc, "latest"), firstReplaced + length - 1);
    assert.notEqual((await fetchBlock(rpc, firstReplaced)).block.transactionsRoot, orphan.block.transactionsRoot);
    assert.deepEqual(await rpc("eth_getBlockByHash", oldHead.block.hash, true), oldHead.block);
    assert.deepEqual(await rpc("eth_getBlockReceipts", orphan.block.hash), orphan.receipts);
  }
  await devnet.addSlots(2);
  await assertChainRecomputes();
  await assertLayersAgree("head");
});
