// What `rollup_fees` must hold by a node's receipts, and the OP stack's own transactions for chains that tests make up.

import assert from "node:assert/strict";
import { concat, type Hex, keccak256, toHex, zeroAddress } from "viem";
import { serializeTransaction } from "viem/op-stack";
import { hexFromLabel } from "../../../../tools/devnet/bytes.ts";
import type { BlockWithReceipts } from "../../../../tools/devnet/json-rpc.ts";
import type { Row } from "../rows.ts";
import type { Entry } from "./entries.ts";
import { integerOf } from "./quantities.ts";

const decimal = (quantity: string) => String(BigInt(quantity));

/** The column for each field that a receipt may have, and its form there. */
const TOLD: Record<string, [column: string, form: (value: string) => unknown]> = {
  l1Fee: ["l1_fee", decimal],
  l1GasUsed: ["l1_gas_used", integerOf],
  l1GasPrice: ["l1_gas_price", decimal],
  l1FeeScalar: ["l1_fee_scalar", Number],
  l1BlobBaseFee: ["l1_blob_base_fee", decimal],
  l1BaseFeeScalar: ["l1_base_fee_scalar", integerOf],
  l1BlobBaseFeeScalar: ["l1_blob_base_fee_scalar", integerOf],
  operatorFeeScalar: ["operator_fee_scalar", integerOf],
  operatorFeeConstant: ["operator_fee_constant", integerOf],
  gasUsedForL1: ["gas_used_for_l1", integerOf],
};

/** There is a row for each receipt, with all that it tells, and the total on a chain with no operator fee. */
export function assertFeesOfReceipts(rows: Row[], blocks: BlockWithReceipts[]): void {
  const expected = blocks
    .flatMap(({ receipts }) => receipts as unknown as Record<string, string>[])
    .map((receipt) => {
      const { transactionHash, gasUsed, effectiveGasPrice, l1Fee = "0" } = receipt;
      const told = Object.entries(TOLD).filter(([field]) => receipt[field]);
      return {
        transaction_hash: transactionHash,
        total_fee: effectiveGasPrice ? String(BigInt(gasUsed) * BigInt(effectiveGasPrice) + BigInt(l1Fee)) : null,
        ...Object.fromEntries(told.map(([field, [column, form]]) => [column, form(receipt[field])])),
      };
    });
  const stored = rows.map((row, index) =>
    Object.fromEntries(Object.keys(expected[index] ?? row).map((column) => [column, row[column]])),
  );
  assert.deepEqual(stored, expected);
}

/** The deposit that starts a block and sets its fee parameters. */
export function l1Attributes(input: Hex, isSystemTx = false): Entry {
  const parties = {
    sourceHash: keccak256(input),
    from: hexFromLabel("depositor", 20),
    to: "0x4200000000000000000000000000000000000015",
  } as const;
  const encoded = serializeTransaction({ type: "deposit", ...parties, gas: 0x9000n, data: input, isSystemTx });
  const quantities = { mint: "0x0", value: "0x0", gas: "0x9000", nonce: "0x0", gasPrice: "0x0" };
  return {
    transaction: { type: "0x7e", hash: keccak256(encoded), ...parties, ...quantities, isSystemTx, input },
    encoded,
    outcome: { status: "0x1", logs: [] },
  };
}

/** As nodes tell type 0x7d: with no signature, nonce, recipient or price. */
export function unsigned(type: number, input: Hex): Entry {
  const encoded = concat([toHex(type), input]);
  return {
    transaction: { type: toHex(type), hash: keccak256(encoded), from: zeroAddress, gas: "0x0", value: "0x0", input },
    encoded,
    outcome: { status: "0x1", logs: [] },
  };
}
