// A validator's daily income as a chart and as figures, and what its blocks paid.

/** @import { Child } from "./dom.js" */
/** @import { Column } from "./parts.js" */
/** @import { Paged } from "./paging.js" */
/** @import { Asking, Coin, Page, Row, Value } from "./types.js" */
import { inCoins, inColumn } from "./amounts.js";
import { get, isFatal, messageOf } from "./api.js";
import { html, svg } from "./dom.js";
import { counted, dateTime, secondsOf, words } from "./format.js";
import { pagedFold, readPage } from "./paging.js";
import { hexLink, idLink, note, table } from "./parts.js";

const MOST_ROWS = 31;
/** A page looks through 100,000 slots, so this many hold a month even of Gnosis's. */
const MOST_PAGES = 6;
const DAY_SECONDS = 86_400;
const HEIGHT = 100;
/** So that a common day shows beside one with a slashing. */
const LEAST_BAR = 1.5;
/** As a share of the chart. */
const WIDEST_BAR = 0.08;
/** Enough for one gwei. */
const DECIMALS = 9;

/** The columns that add up to the consensus layer's income, as in `report income`. */
const INCOME = {
  Votes: ["vote_rewards", "vote_penalties", "inactivity_penalties"],
  Sync: ["sync_rewards", "sync_penalties"],
  Proposals: ["proposal_rewards", "whistleblower_rewards"],
  Slashing: ["slashing_penalties"],
};

/** @type {(day: Row, columns: string[]) => bigint} */
const sumOf = (day, columns) => columns.reduce((sum, column) => sum + BigInt(String(day[column] ?? 0)), 0n);

/** @type {(day: Row) => bigint} */
const incomeOf = (day) => sumOf(day, Object.values(INCOME).flat());

/** @type {(day: Row | undefined) => string} */
const dateOf = (day) => String(day?.day).slice(0, 10);

/**
 * A month of one of a validator's lists, as one page.
 * @type {(index: number, list: string, from?: string) => Promise<Page>}
 */
async function month(index, list, from) {
  /** @type {(cursor: string | undefined, limit: number) => Promise<Page>} */
  const read = (cursor, limit) => get(`consensus/validators/${index}/${list}`, { order: "desc", limit, cursor });
  let all = await read(from, MOST_ROWS);
  for (let pages = 1; all.next_cursor && all.data.length < MOST_ROWS && pages < MOST_PAGES; pages++) {
    const { data, range, gaps, next_cursor } = await read(all.next_cursor, MOST_ROWS - all.data.length);
    const whole = all.range && { start: (range ?? all.range).start, end: all.range.end };
    all = { data: [...all.data, ...data], range: whole, gaps: [...gaps, ...all.gaps], next_cursor };
  }
  return all;
}

/**
 * Each day has its place by date, so one with no books is a blank.
 * @type {(days: Row[], coin: Coin) => Element}
 */
function incomeChart(days, coin) {
  /** @type {(gwei: bigint) => string} */
  const amount = (gwei) => `${inCoins(gwei, coin, DECIMALS)} ${coin.name}`;
  /** @type {(day: Row | undefined) => number} */
  const placeOf = (day) => Math.round((secondsOf(day?.day) - secondsOf(days.at(-1)?.day)) / DAY_SECONDS);
  const incomes = days.map(incomeOf);
  const most = incomes.reduce((a, b) => (a > b ? a : b), 0n);
  const least = incomes.reduce((a, b) => (a < b ? a : b), 0n);
  const scale = HEIGHT / (Number(most - least) || 1);
  const zero = most === least ? HEIGHT : Number(most) * scale;
  const width = placeOf(days[0]) + 1;
  const bar = Math.min(0.7, width * WIDEST_BAR);

  const bars = days.toReversed().map((day) => {
    const income = incomeOf(day);
    const height = income === 0n ? 0 : Math.max(LEAST_BAR, Math.abs(Number(income)) * scale);
    const [kind, y] = income < 0n ? ["loss", zero] : ["bars", zero - height];
    return svg(
      "g",
      {},
      svg("title", {}, `${dateOf(day)}: ${amount(income)}`),
      svg("rect", { class: "day", x: placeOf(day), width: 1, height: HEIGHT }),
      svg("rect", { class: kind, x: placeOf(day) + (1 - bar) / 2, y, width: bar, height }),
    );
  });
  const title = "Consensus income a day";
  const total = `${amount(incomes.reduce((a, b) => a + b))} in ${counted(days.length, "day")}`;
  const [first, last] = [dateOf(days.at(-1)), dateOf(days[0])];
  const frame = { viewBox: `0 0 ${width} ${HEIGHT}`, preserveAspectRatio: "none" };
  return html(
    "figure",
    { class: "chart income" },
    html("figcaption", {}, html("span", {}, title), html("span", {}, total)),
    html("div", { class: "axis" }, amount(most)),
    svg(
      "svg",
      { ...frame, role: "img", "aria-label": `${title}, ${first} to ${last}: ${total}` },
      ...bars,
      svg("path", { class: "zero", d: `M0,${zero}H${width}` }),
    ),
    least < 0n && html("div", { class: "axis" }, amount(least)),
    html("div", { class: "axis" }, html("span", {}, first), width > 1 && html("span", {}, last)),
    width > days.length && note(`The books lack ${counted(width - days.length, "day")} of these.`),
  );
}

/** @type {(paged: Paged, coin: Coin) => Child[]} */
function dayParts(paged, coin) {
  const days = paged.page.data;
  /** @type {(title: string, columns: string[]) => Column<Row>} */
  const amounts = (title, columns) => [title, (day) => inColumn(sumOf(day, columns), coin, DECIMALS), "number"];
  /** @type {Column<Row>[]} */
  const columns = [
    ["Day", dateOf],
    amounts(`Income, ${coin.name}`, Object.values(INCOME).flat()),
    ...Object.entries(INCOME).map(([title, parts]) => amounts(title, parts)),
    amounts("Withdrawals", ["withdrawals"]),
    amounts("Unexplained", ["unexplained"]),
    amounts("Closing balance", ["closing_balance"]),
    ["Missed votes", (day) => `${day.attestations_missed} of ${day.attestations_due}`, "number"],
  ];
  return [days.length > 0 && incomeChart(days, coin), pagedFold(paged, table(columns, days))];
}

/** @type {(paged: Paged, coin: Coin) => Element} */
function paymentList(paged, coin) {
  /** @type {Column<Row>[]} */
  const columns = [
    ["Slot", (row) => idLink("slot", row.slot)],
    [
      `Payment, ${coin.name}`,
      ({ payment }) => (payment === null ? "unknown" : inColumn(BigInt(String(payment)), coin, DECIMALS)),
      "number",
    ],
    ["Method", (row) => words(String(row.method))],
    ["Paid to", (row) => (row.payment_recipient ? hexLink(row.payment_recipient) : "–")],
    ["Time", (row) => dateTime(secondsOf(row.slot_timestamp))],
  ];
  return pagedFold(paged, table(columns, paged.page.data));
}

/**
 * `days` and `payments` are those of the validator's summary, where a list that is not indexed is null.
 * @type {(index: number, days: Value | undefined, payments: Value | undefined, asking: Asking) => Promise<Child[]>}
 */
export async function books(index, days, payments, { parameters, coins }) {
  /** @type {(list: string) => Promise<Paged>} */
  const read = (list) => readPage(list, parameters, (cursor) => month(index, list, cursor));
  try {
    const [ofDays, ofPayments] = await Promise.all([days ? read("days") : null, payments ? read("payments") : null]);
    return [...(ofDays ? dayParts(ofDays, coins.staked) : []), ofPayments && paymentList(ofPayments, coins.paid)];
  } catch (error) {
    if (isFatal(error)) throw error;
    return [note(`Its books cannot be read: ${messageOf(error)}.`)];
  }
}
