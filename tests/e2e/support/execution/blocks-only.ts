// Real blocks that were recorded without their receipts, with made-up ones and a header that fits them.

import { globSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { getContractAddress, type RpcTransactionReceipt, toHex } from "viem";
import { hexFromLabel } from "../../../../tools/devnet/bytes.ts";
import { listRoot } from "../../../../tools/devnet/header.ts";
import type { BlockJson, BlockWithReceipts } from "../../../../tools/devnet/json-rpc.ts";
import { bloomOf } from "./commitments.ts";
import { RECORDINGS } from "./recordings.ts";
import { resealed, rlpOf } from "./rlp-blocks.ts";
import { ethereumPrice } from "./transactions.ts";

const MAINNET_BYZANTIUM = 4_370_000;
const GAS = 21_000;
const GAS_PER_BLOB = 131_072;
const NO_LOGS = bloomOf([]);

const folderOf = (network: string): string => join(RECORDINGS, "blocks-only", network);

export function namesOfLoneBlocks(network: string): string[] {
  return globSync("*.block.json.gz", { cwd: folderOf(network) }).map((file) => basename(file, ".block.json.gz"));
}

function receiptsFor(block: BlockJson, hasStatus: boolean): RpcTransactionReceipt[] {
  return block.transactions.map((transaction, index) => {
    const { hash, type = "0x0", from, to, nonce, blobVersionedHashes } = transaction;
    return {
      ...{ transactionHash: hash, transactionIndex: toHex(index), blockNumber: block.number, type, from, to },
      ...(hasStatus ? { status: "0x1" } : { root: hexFromLabel(`state after ${hash}`, 32) }),
      ...{ gasUsed: toHex(GAS), cumulativeGasUsed: toHex((index + 1) * GAS), logs: [], logsBloom: NO_LOGS },
      effectiveGasPrice: toHex(ethereumPrice(transaction, block.baseFeePerGas) ?? 0),
      contractAddress: to ? null : getContractAddress({ from, nonce: BigInt(nonce) }),
      blobGasUsed: blobVersionedHashes?.length ? toHex(blobVersionedHashes.length * GAS_PER_BLOB) : undefined,
    } as unknown as RpcTransactionReceipt;
  });
}

/** Its transactions, withdrawals and seal are the real ones. It has no uncles. */
export async function loneBlock(network: string, name: string): Promise<BlockWithReceipts> {
  const file = join(folderOf(network), `${name}.block.json.gz`);
  const block: BlockJson = JSON.parse(String(gunzipSync(readFileSync(file))));
  const receipts = receiptsFor(block, network !== "mainnet" || Number(block.number) >= MAINNET_BYZANTIUM);
  return resealed(
    { block, receipts },
    {
      receiptsRoot: await listRoot(rlpOf({ block, receipts }).receipts),
      logsBloom: NO_LOGS,
      gasUsed: toHex(receipts.length * GAS),
    },
  );
}
