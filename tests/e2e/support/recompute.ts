// Recomputes what an execution block commits to, with EthereumJS.

import assert from "node:assert/strict";
import { createBlockFromRPC, type JSONRPCBlock } from "@ethereumjs/block";
import { type Common, type CustomCrypto, createCustomCommon, Hardfork, Mainnet } from "@ethereumjs/common";
import type { Hex, RpcTransactionReceipt } from "viem";
import { listRoot, scalar } from "../../../tools/devnet/header.ts";
import type { BlockJson, BlockWithReceipts } from "../../../tools/devnet/json-rpc.ts";
import { CHAIN_ID } from "../../../tools/devnet/network.ts";
import { receiptBytes } from "./encoders.ts";
import { hex } from "./rows.ts";

export function hardforkOf(block: BlockJson): Hardfork {
  if (block.requestsHash) return Hardfork.Prague;
  if (block.parentBeaconBlockRoot) return Hardfork.Cancun;
  return block.withdrawalsRoot ? Hardfork.Shanghai : Hardfork.Paris;
}

/** EthereumJS wants a KZG library before it reads a blob transaction, but never calls it for one without blobs. */
function rulesOf(block: BlockJson): Common {
  const customCrypto = { kzg: {} } as CustomCrypto;
  return createCustomCommon({ chainId: CHAIN_ID }, Mainnet, { hardfork: hardforkOf(block), customCrypto });
}

function encodeReceipt({ type, status, cumulativeGasUsed, logsBloom, logs }: RpcTransactionReceipt): Hex {
  return receiptBytes({
    type: type as Hex,
    outcome: scalar(status),
    cumulativeGas: cumulativeGasUsed,
    bloom: logsBloom,
    logs,
  });
}

export async function assertRecomputes({ block, receipts }: BlockWithReceipts): Promise<void> {
  const rebuilt = createBlockFromRPC(block as unknown as JSONRPCBlock, [], { common: rulesOf(block) });
  const where = `of block ${Number(block.number)}`;
  assert.equal(hex(rebuilt.hash()), block.hash, `the hash ${where}`);
  assert.equal(rebuilt.serialize().length, Number(block.size), `the size ${where}`);
  assert.equal(hex(await rebuilt.genTxTrie()), block.transactionsRoot, `the transactions root ${where}`);
  assert.equal(await listRoot(receipts.map(encodeReceipt)), block.receiptsRoot, `the receipts root ${where}`);
  assert.ok(!block.withdrawalsRoot || (await rebuilt.withdrawalsTrieIsValid()), `the withdrawals root ${where}`);
  assert.deepEqual(
    rebuilt.transactions.map((transaction) => hex(transaction.hash())),
    receipts.map(({ transactionHash }) => transactionHash),
  );
}
