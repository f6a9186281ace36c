// The roots and the hash of a made-up block, by EthereumJS and viem.

import { createBlockHeaderFromRPC, type JSONRPCBlock } from "@ethereumjs/block";
import { Common, Hardfork, Mainnet } from "@ethereumjs/common";
import { type Hex, keccak256, toHex, toRlp } from "viem";
import { scalar } from "../../../../tools/devnet/header.ts";
import type { BlockJson } from "../../../../tools/devnet/json-rpc.ts";
import { receiptBytes } from "../encoders.ts";
import { hardforkOf } from "../recompute.ts";
import type { Entry, Outcome } from "./entries.ts";

const BLOOM_BYTES = 256;
const AMSTERDAM_HEADER_EIPS = [7928, 7843];
const MIX_HASH_POSITION = 13;

export interface AuraSeal {
  step: number;
  signature: Hex;
}

export function bloomOf(logs: Outcome["logs"]): Hex {
  let bloom = 0n;
  for (const item of logs.flatMap(({ address, topics }) => [address, ...topics])) {
    const hash = Buffer.from(keccak256(item, "bytes"));
    for (const offset of [0, 2, 4]) bloom |= 1n << BigInt(hash.readUInt16BE(offset) % (8 * BLOOM_BYTES));
  }
  return toHex(bloom, { size: BLOOM_BYTES });
}

export function encodeReceipt({ transaction, outcome, hashedExtras = [] }: Entry, cumulativeGas: number): Hex {
  const { root, status = "0x0", logs } = outcome;
  return receiptBytes({
    type: transaction.type,
    outcome: root ?? scalar(status),
    cumulativeGas,
    bloom: bloomOf(logs),
    logs,
    extras: hashedExtras,
  });
}

/** AuRa's step and signature go where the mix hash and the nonce would. */
export function headerHash(block: BlockJson, aura?: AuraSeal): Hex {
  const hardfork = block.baseFeePerGas ? hardforkOf(block) : Hardfork.Chainstart;
  const common = new Common({ chain: Mainnet, hardfork, eips: block.slotNumber ? AMSTERDAM_HEADER_EIPS : [] });
  const options = { common, skipConsensusFormatValidation: true };
  const header = createBlockHeaderFromRPC(block as unknown as JSONRPCBlock, options);
  if (!aura) return toHex(header.hash());
  const items = header.raw().map((item) => toHex(item));
  return keccak256(toRlp(items.toSpliced(MIX_HASH_POSITION, 2, scalar(aura.step), aura.signature)));
}
