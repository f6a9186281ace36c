// Gives a payload its real block hash, which is all that ties an envelope's contents to the bid.

import type { deneb, gloas } from "@lodestar/types";
import { keccak256, toHex, toRlp } from "viem";
import { consensusFields } from "../consensus-fields.ts";
import type { PayloadAttributes } from "../execution.ts";
import { headerItems, listRoot, withdrawalsRoot } from "../header.ts";

export async function sealPayload(
  payload: deneb.ExecutionPayload,
  attributes: PayloadAttributes,
): Promise<gloas.ExecutionPayload> {
  // EIP-7928: one account, which was touched and not changed.
  const blockAccessList = toRlp([[toHex(payload.feeRecipient), [], [], [], [], []]], "bytes");
  const { withdrawals = [], ...dictated } = consensusFields(attributes, toHex(payload.parentHash));
  const header = headerItems({
    ...dictated,
    sha3Uncles: keccak256(toRlp([])),
    miner: toHex(payload.feeRecipient),
    stateRoot: toHex(payload.stateRoot),
    transactionsRoot: await listRoot(payload.transactions.map((transaction) => toHex(transaction))),
    receiptsRoot: toHex(payload.receiptsRoot),
    logsBloom: toHex(payload.logsBloom),
    difficulty: toHex(0),
    number: toHex(payload.blockNumber),
    gasLimit: toHex(payload.gasLimit),
    gasUsed: toHex(payload.gasUsed),
    extraData: toHex(payload.extraData),
    nonce: toHex(0, { size: 8 }),
    baseFeePerGas: toHex(payload.baseFeePerGas),
    withdrawalsRoot: await withdrawalsRoot(withdrawals),
    blobGasUsed: toHex(payload.blobGasUsed),
    excessBlobGas: toHex(payload.excessBlobGas),
    blockAccessListHash: keccak256(blockAccessList),
    slotNumber: toHex(attributes.slot),
  });
  return { ...payload, blockAccessList, slotNumber: attributes.slot, blockHash: keccak256(toRlp(header), "bytes") };
}
