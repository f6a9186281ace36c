// Transfer logs of the three token standards, and logs that only look like them. `seed` varies parties and amounts.

import { concat, encodeAbiParameters, type Hex, maxUint256, pad, toEventSelector, zeroHash } from "viem";
import { hexFromLabel } from "./bytes.ts";
import { type LogDescription, word } from "./log-emitter.ts";

const TRANSFER = toEventSelector("Transfer(address,address,uint256)");
const TRANSFER_SINGLE = toEventSelector("TransferSingle(address,address,address,uint256,uint256)");
const TRANSFER_BATCH = toEventSelector("TransferBatch(address,address,address,uint256[],uint256[])");

const holder = (index: number): Hex => pad(hexFromLabel(`holder ${index % 7}`, 20));

const parties = (seed: number, count: number): Hex[] => Array.from({ length: count }, (_, i) => holder(seed + i));

function batch(seed: number, ids: bigint[], amounts: bigint[]): LogDescription {
  const data = encodeAbiParameters([{ type: "uint256[]" }, { type: "uint256[]" }], [ids, amounts]);
  return { topics: [TRANSFER_BATCH, ...parties(seed, 3)], data };
}

export function erc20Logs(seed: number): LogDescription[] {
  return [
    { topics: [TRANSFER, ...parties(seed, 2)], data: word(BigInt(seed) * 10n ** 18n + 1n) },
    { topics: [TRANSFER, zeroHash, holder(seed)], data: word(seed % 2 === 0 ? maxUint256 : 0n) },
  ];
}

export function erc721Logs(seed: number): LogDescription[] {
  return [{ topics: [TRANSFER, ...parties(seed, 2), word(2n ** 200n + BigInt(seed))], data: "0x" }];
}

export function erc1155Logs(seed: number): LogDescription[] {
  return [
    { topics: [TRANSFER_SINGLE, ...parties(seed, 3)], data: concat([word(seed), word(seed + 5)]) },
    batch(seed, [1n, BigInt(seed), maxUint256], [10n, 0n, 2n ** 70n]),
    batch(seed, [], []),
  ];
}

/** None of these is a transfer. */
export function lookAlikeLogs(seed: number): LogDescription[] {
  const amount = word(seed);
  const batchOfTwo = batch(seed, [1n, 2n], [3n, 4n]);
  return [
    { topics: [], data: amount },
    { topics: [TRANSFER], data: concat([...parties(seed, 2), amount]) },
    { topics: [TRANSFER, holder(seed)], data: amount },
    { topics: [TRANSFER, ...parties(seed, 2)], data: "0x" },
    { topics: [TRANSFER, ...parties(seed, 2)], data: concat([amount, "0x00"]) },
    { topics: [TRANSFER, ...parties(seed, 2), amount], data: amount },
    { topics: [TRANSFER, holder(seed), word(maxUint256)], data: amount },
    { topics: [TRANSFER_SINGLE, ...parties(seed, 2)], data: concat([amount, amount]) },
    { topics: [TRANSFER_SINGLE, ...parties(seed, 3)], data: amount },
    batch(seed, [1n, 2n], [3n]),
    { ...batchOfTwo, data: batchOfTwo.data.slice(0, -64) as Hex },
    { ...batchOfTwo, data: concat([word(64), word(64), word(maxUint256)]) },
  ];
}
