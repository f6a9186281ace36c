// How the validators of `--validators` are doing.

import { inColumn } from "./amounts.js";
/** @import { Child } from "./dom.js" */
/** @import { Column } from "./parts.js" */
/** @import { Coin, Group, Watched } from "./types.js" */
import { get, hasCode, messageOf } from "./api.js";
import { html } from "./dom.js";
import { counted, grouped } from "./format.js";
import { badge, card, note, rows, searchUrl, table } from "./parts.js";

/** @typedef {{ unknown: string } | (Watched & { unknown: null })} Watch */

const SHOWN_AT_FIRST = 10;
/** The API lists no more than this many. */
const MOST_TROUBLED = 100;
const BALANCE_DECIMALS = 4;

/** @type {(error: unknown) => Watch} */
export const unknownWatch = (error) => ({ unknown: messageOf(error) });

/**
 * Nothing if no validator is watched.
 * @type {() => Promise<Watch | undefined>}
 */
export async function readWatch() {
  try {
    /** @type {{ data: Watched }} */
    const { data } = await get("consensus/watched");
    if (data.unknown) return { unknown: data.unknown };
    if (!data.watched) return undefined;
    return { ...data, unknown: null };
  } catch (error) {
    if (hasCode(error, "unauthorized")) throw error;
    return unknownWatch(error);
  }
}

/** @type {(watch: Watch) => Element} */
export function watchBadge(watch) {
  if (watch.unknown !== null) return badge("warn", "validators unknown");
  const offline = watch.labels.reduce((sum, group) => sum + group.offline, 0);
  if (offline > 0) return badge("bad", `${counted(offline, "validator")} offline`);
  const { length } = watch.troubled;
  if (length === 0) return badge("good", "no validator offline");
  return badge("bad", `${length < MOST_TROUBLED ? "" : "at least "}${counted(length, "validator")} in trouble`);
}

/** @type {(label: string) => Element} */
const labelText = (label) =>
  label ? html("bdi", { title: label }, label) : html("span", { class: "quiet" }, "no label");

/** @type {(count: number, tone: "bad" | "warn") => Child} */
const faults = (count, tone) => (count > 0 ? badge(tone, grouped(count)) : "0");

/** @type {(group: Group) => number} */
const activeIn = ({ statuses }) =>
  statuses.reduce((sum, { status, validators }) => sum + (status.startsWith("active") ? validators : 0), 0);

/** @type {(coin: Coin) => Column<Group>[]} */
const groupColumns = (coin) => [
  ["Label", (group) => labelText(group.label), "label"],
  ["Count", (group) => grouped(group.validators), "number"],
  ["Active", (group) => (group.balance === null ? "–" : grouped(activeIn(group))), "number optional"],
  ["Offline", (group) => faults(group.offline, "bad"), "number"],
  [
    `Balance, ${coin.name}`,
    ({ balance }) => (balance === null ? "–" : inColumn(BigInt(balance), coin, BALANCE_DECIMALS)),
    "number",
  ],
  ["Missed proposals", (group) => faults(group.missed_proposals, "warn"), "number optional"],
  [
    "Missed sync duties",
    (group) => (group.sync_duties > 0 ? `${grouped(group.missed_sync_duties)} of ${grouped(group.sync_duties)}` : "–"),
    "number optional",
  ],
  ["Slashings", (group) => faults(group.slashings, "bad"), "number optional"],
  ["Wrong fee recipients", (group) => faults(group.wrong_fee_recipients, "bad"), "number optional"],
];

/** @type {(validator: Watched["troubled"][number]) => Element} */
const troubledItem = (one) =>
  html(
    "p",
    { class: "troubled" },
    html("a", { href: searchUrl(`validator ${one.validator_index}`) }, `Validator ${one.validator_index}`),
    labelText(one.label),
    one.offline > 0 && badge("bad", `offline for ${counted(one.missed_attestations_in_a_row, "vote")}`),
    one.slashings > 0 && badge("bad", "slashed"),
    one.wrong_fee_recipients > 0 && badge("bad", counted(one.wrong_fee_recipients, "wrong fee recipient")),
    one.missed_proposals > 0 && badge("warn", counted(one.missed_proposals, "missed proposal")),
  );

/** @type {(watch: Watch, coin: Coin) => Element} */
export function watchCard(watch, coin) {
  if (watch.unknown !== null) {
    const reason = html("p", {}, badge("warn", "unknown"), ` It cannot be told how they are doing: ${watch.unknown}.`);
    return card("watched", "Validators", null, reason);
  }
  const troubled = watch.troubled.toSorted((a, b) => b.offline - a.offline).map(troubledItem);
  const rest = troubled.slice(SHOWN_AT_FIRST);
  const more =
    rest.length > 0 &&
    html(
      "details",
      {},
      html("summary", {}, counted(rest.length, "more validator")),
      ...rest,
      troubled.length >= MOST_TROUBLED && note(`Only the first ${MOST_TROUBLED} by index are listed.`),
    );
  return card(
    "watched",
    "Validators",
    `${grouped(watch.watched)} watched. Duties and blocks are of the last 24 hours.`,
    table(groupColumns(coin), watch.labels),
    troubled.length > 0 && html("h3", {}, "In trouble"),
    troubled.length > 0 && rows(...troubled.slice(0, SHOWN_AT_FIRST), more),
  );
}
