// What a network counts in, and which columns are amounts of it.

/** @import { Coin, Coins, Page, Row, Status } from "./types.js" */
import { get, isFatal } from "./api.js";

const GIGA = 10n ** 9n;
const MOST_PARAMETERS = 1000;

/** @type {(name: string) => Coin} */
const inWei = (name) => ({
  name,
  size: GIGA * GIGA,
  unit: "wei",
  fractions: [
    { name: "gwei", size: GIGA },
    { name: "wei", size: 1n },
  ],
});

/** @type {Coins} */
const ETHEREUM = {
  staked: { name: "ETH", size: GIGA, unit: "gwei", fractions: [{ name: "gwei", size: 1n }] },
  paid: inWei("ETH"),
};

/**
 * Its beacon chain counts in mGNO, of which 32 make one GNO.
 * @type {Coins}
 */
const GNOSIS = { staked: { name: "GNO", size: 32n * GIGA, unit: "gwei of mGNO", fractions: [] }, paid: inWei("xDAI") };

/** @type {(network: string) => Coins} */
function coinsOf(network) {
  if (network === "gnosis" || network === "chiado") return GNOSIS;
  if (network.startsWith("polygon")) return { ...ETHEREUM, paid: inWei("POL") };
  // Development chains count in ether. What any other unknown chain counts in, we cannot tell.
  return /^chain (?!3?1337$)/.test(network) ? { ...ETHEREUM, paid: inWei("coins") } : ETHEREUM;
}

/** @type {Map<string, Coins>} */
const byBeaconChain = new Map();

/** @type {(status: Status) => Promise<Coins>} */
export async function readCoins({ data: { consensus, execution } }) {
  if (!consensus) return coinsOf(execution?.network ?? "");
  const { network } = consensus;
  if (!byBeaconChain.has(network)) {
    try {
      /** @type {Page} */
      const { data } = await get("tables/consensus/specs", { limit: MOST_PARAMETERS });
      const preset = data.find((row) => row.parameter_name === "PRESET_BASE")?.parameter_value;
      if (preset) byBeaconChain.set(network, preset === "gnosis" ? GNOSIS : ETHEREUM);
    } catch (error) {
      if (isFatal(error)) throw error;
    }
  }
  return byBeaconChain.get(network) ?? coinsOf(network);
}

/**
 * The columns in gwei of the staked coin whose names do not say so.
 * @type {Record<string, string[]>}
 */
const STAKED = {
  block_rewards: ["total", "attestations", "sync_aggregate", "proposer_slashings", "attester_slashings"],
  attestation_rewards: ["head", "target", "source", "inclusion_delay", "inactivity"],
  sync_committee_rewards: ["reward"],
  execution_payload_bids: ["value", "execution_payment"],
};

/**
 * Nothing if the column is no amount of either coin.
 * @type {(table: string, column: string, row: Row) => keyof Coins | undefined}
 */
export function coinOf(table, column, row) {
  if (table === "token_transfers") return undefined;
  const subject = table === "changes" && column.endsWith("_value") ? String(row.field) : column;
  if (STAKED[table]?.includes(column) || /^amount$|balance$/.test(subject)) return "staked";
  return /^(value|mint|fee)$|gas_price$|fee_per_(blob_)?gas$/.test(column) ? "paid" : undefined;
}
