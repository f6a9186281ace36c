// What a network counts in, and amounts as text.

/** @import { Coin, Coins, Page } from "./types.js" */
import { get } from "./api.js";
import { grouped } from "./format.js";

const GIGA = 10n ** 9n;
const MOST_PARAMETERS = 1000;

/** @type {Coins} */
const ETHEREUM = { staked: { name: "ETH", size: GIGA }, paid: { name: "ETH", size: GIGA * GIGA } };

/**
 * Its beacon chain counts in mGNO, of which 32 make one GNO.
 * @type {Coins}
 */
const GNOSIS = { staked: { name: "GNO", size: 32n * GIGA }, paid: { name: "xDAI", size: GIGA * GIGA } };

/** @type {() => Promise<Coins>} */
export async function readCoins() {
  /** @type {Page} */
  const { data } = await get("tables/consensus/specs", { limit: MOST_PARAMETERS });
  const preset = data.find((row) => row.parameter_name === "PRESET_BASE")?.parameter_value;
  return preset === "gnosis" ? GNOSIS : ETHEREUM;
}

/**
 * Rounded to that many decimals, and without the coin's name.
 * @type {(units: bigint, coin: Coin, decimals: number) => string}
 */
export function inCoins(units, { size }, decimals) {
  const scale = 10n ** BigInt(decimals);
  const scaled = ((units < 0n ? -units : units) * scale + size / 2n) / size;
  return `${units < 0n ? "-" : ""}${grouped(scaled / scale)}.${String(scaled % scale).padStart(decimals, "0")}`;
}
