// What a transaction paid.

/** @import { Page, Row, Value } from "./types.js" */
import { get, isFatal } from "./api.js";

/** @type {(gas: Value | undefined, price: Value | undefined) => bigint | undefined} */
const cost = (gas, price) => (gas && price ? BigInt(String(gas)) * BigInt(String(price)) : undefined);

/**
 * In wei, or nothing if a part of it is unknown.
 * @type {(transaction: Row) => Promise<string | undefined>}
 */
export async function feeOf(transaction) {
  const start = Number(transaction.block_number);
  const own = { start, end: start + 1, transaction_hash: String(transaction.transaction_hash) };
  try {
    // On a rollup, gas times price is not the whole fee.
    const [ofRollup] = /** @type {Page} */ (await get("tables/execution/rollup_fees", own)).data;
    if (ofRollup) return ofRollup.total_fee?.toString();
  } catch (error) {
    if (isFatal(error)) throw error;
    return undefined;
  }
  const { gas_used, effective_gas_price, blob_gas_used, blob_gas_price } = transaction;
  const forGas = cost(gas_used, effective_gas_price);
  const forBlobs = Number(blob_gas_used) > 0 ? cost(blob_gas_used, blob_gas_price) : 0n;
  return forGas === undefined || forBlobs === undefined ? undefined : String(forGas + forBlobs);
}
