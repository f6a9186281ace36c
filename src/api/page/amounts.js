// Amounts with their unit, and the exact figure beside them or in their tooltip.

/** @import { Coin } from "./types.js" */
import { html } from "./dom.js";
import { grouped } from "./format.js";

const MOST_DECIMALS = 9;
/** An amount is shown in the largest unit of which it is at least this fraction. */
const LEAST_FRACTION = 10_000n;

/** @type {(units: bigint) => bigint} */
const magnitude = (units) => (units < 0n ? -units : units);

/**
 * Rounded to that many decimals, and without the coin's name.
 * @type {(units: bigint, coin: Pick<Coin, "size">, decimals: number) => string}
 */
export function inCoins(units, { size }, decimals) {
  const scale = 10n ** BigInt(decimals);
  const scaled = (magnitude(units) * scale + size / 2n) / size;
  return `${units < 0n ? "-" : ""}${grouped(scaled / scale)}.${String(scaled % scale).padStart(decimals, "0")}`;
}

/** @type {(units: bigint, coin: Coin) => string} */
const exactly = (units, { unit }) => `${grouped(units)} ${unit}`;

/** @type {(units: bigint, coin: Coin) => string} */
function roughly(units, coin) {
  const fitting = [coin, ...coin.fractions].find(({ size }) => magnitude(units) * LEAST_FRACTION >= size) ?? coin;
  const figure = inCoins(units, fitting, MOST_DECIMALS).replace(/\.?0*$/, "");
  return Number(figure) === 0 && units !== 0n ? exactly(units, coin) : `${figure} ${fitting.name}`;
}

/** @type {(units: bigint, coin: Coin) => Element} */
export const amount = (units, coin) => html("span", { title: exactly(units, coin) }, roughly(units, coin));

/** @type {(units: bigint, coin: Coin) => Element} */
export function amountInFull(units, coin) {
  const [rough, exact] = [roughly(units, coin), exactly(units, coin)];
  if (units === 0n || rough === exact) return html("span", {}, rough);
  return html("span", {}, `${rough} `, html("span", { class: "quiet exact" }, `(${exact})`));
}

/**
 * For a column whose title names the coin.
 * @type {(units: bigint, coin: Coin, decimals: number) => Element}
 */
export const inColumn = (units, coin, decimals) =>
  html("span", { title: exactly(units, coin) }, inCoins(units, coin, decimals));
