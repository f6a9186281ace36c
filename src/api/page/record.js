// Shows any row of the API by its columns' names, so that a new column needs no change here.

/** @import { Child } from "./dom.js" */
/** @import { Column } from "./parts.js" */
/** @import { Coins, Page, Row, Value } from "./types.js" */
import { amount, amountInFull } from "./amounts.js";
import { coinOf } from "./coins.js";
import { html } from "./dom.js";
import { dateTime, grouped, secondsOf, shortened, words } from "./format.js";
import { definitions, folded, hexLink, idLink, note, table } from "./parts.js";

/** @typedef {{ table: string, coins: Coins, isBrief: boolean }} Setting */

/** @type {Record<string, string>} */
const ID_KINDS = {
  slot: "slot",
  slot_number: "slot",
  block_number: "block",
  proposer_index: "validator",
  validator_index: "validator",
};

const SEARCHABLE = /address$|^(miner|fee_recipient|pubkey|(block|parent|transaction)_hash|(block|parent)_root)$/;
const PLACE = /^(slot|block_number|transaction_hash|token_address|(validator|proposer)_index)$|_timestamp$/;
const LEFT_OFF_PHONES = ["transaction_index", "slot_timestamp"];
const QUANTITY = /^(gas|gas_limit)$|gas_used$/;
const FAR_FUTURE_EPOCH = "18446744073709551615";
const LONGEST_HEX = 200;
const LONGEST_BRIEF_NUMBER = 30;
export const MOST_ROWS = 500;
const DEEPEST_INDENT = 12;

/**
 * The columns that say what a row is about. Any other list shows all of its own.
 * @type {Record<string, string[]>}
 */
const BRIEF = {
  transactions: ["block_number", "transaction_index", "transaction_hash", "from_address", "to_address", "value"],
  token_transfers: [
    "block_number",
    "transaction_hash",
    "token_address",
    "from_address",
    "to_address",
    "amount",
    "token_id",
  ],
  native_transfers: ["block_number", "transaction_hash", "transfer_type", "from_address", "to_address", "value"],
  logs: ["block_number", "log_index", "transaction_hash", "address", "topic0", "topic1", "topic2", "topic3", "data"],
  blocks: ["slot", "slot_timestamp", "block_root", "transactions_count", "graffiti_text"],
  balances: ["slot", "slot_timestamp", "status", "balance", "effective_balance"],
};

/**
 * @param {Value | undefined} value
 * @returns {value is Row}
 */
export const isRow = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @type {(name: string, row: Row, setting: Setting) => Child} */
function shown(name, row, { table, coins, isBrief }) {
  const value = row[name];
  if (value === null || value === undefined) return "–";
  if (typeof value === "boolean") return value ? "yes" : "no";
  const text = Array.isArray(value) ? value.join(", ") : String(value);
  if (name === "graffiti_text") return html("bdi", {}, text);
  if (ID_KINDS[name]) return idLink(ID_KINDS[name], value);
  if (name.endsWith("_timestamp")) return dateTime(secondsOf(value));
  if (name.endsWith("_epoch") && text === FAR_FUTURE_EPOCH) return "not set";
  if (SEARCHABLE.test(name)) return isBrief ? hexLink(text) : hexLink(text, text);
  if (text.startsWith("0x")) {
    const cut = text.length > LONGEST_HEX ? `${text.slice(0, 66)}…` : text;
    return html("span", { class: "hex", title: text }, isBrief ? shortened(text) : cut);
  }
  if (!/^-?\d+$/.test(text)) return text;
  const coin = coinOf(table, name, row);
  if (coin) return (isBrief ? amount : amountInFull)(BigInt(text), coins[coin]);
  // The store does not know a token's decimals.
  const unit = name === "amount" && row.standard === "erc20" ? " base units" : "";
  if (isBrief && text.length > LONGEST_BRIEF_NUMBER) {
    return html("span", { title: text }, `${shortened(text)}${unit} (${text.length} digits)`);
  }
  return QUANTITY.test(name) || name === "amount" ? grouped(BigInt(text)) + unit : text;
}

/** @type {(name: string, rows: Row[], coins: Coins, owner?: Row) => Element} */
export function rowTable(name, rows, coins, owner = {}) {
  /** @type {(column: string) => boolean} */
  const repeatsOwner = (column) => PLACE.test(column) && rows.every((row) => row[column] === owner[column]);
  const all = Object.keys(rows[0] ?? {}).filter((column) => !column.endsWith("_float") && !repeatsOwner(column));
  /** @type {(column: string) => boolean} */
  const hasValues = (column) => all.includes(column) && rows.some((row) => row[column] !== null);
  const names = BRIEF[name]?.filter(hasValues) ?? all;
  const setting = { table: name, coins, isBrief: true };
  /** @type {Column<Row>[]} */
  const columns = names.map((column) => [
    words(column),
    (row) => shown(column, row, setting),
    LEFT_OFF_PHONES.includes(column) ? "optional" : "",
  ]);
  const rest = rows.length > MOST_ROWS && note(`The first ${MOST_ROWS} are shown.`);
  return html("div", {}, table(columns, rows.slice(0, MOST_ROWS)), rest);
}

/**
 * A transaction's frames, each indented by its depth.
 * @type {(page: Page, coins: Coins) => Element}
 */
export function callTree({ data, next_cursor }, coins) {
  /** @type {(frame: Row) => Element} */
  const call = (frame) => {
    const depth = Array.isArray(frame.trace_address) ? frame.trace_address.length : 0;
    const indent = depth > DEEPEST_INDENT ? `${"· ".repeat(DEEPEST_INDENT)}(${depth}) ` : "· ".repeat(depth);
    return html("span", {}, html("span", { class: "quiet" }, indent), String(frame.call_type ?? frame.trace_type));
  };
  /** @type {(frame: Row) => Element} */
  const outcome = ({ error, revert_reason, reverted }) =>
    html("bdi", {}, [error ?? (reverted ? "undone" : "done"), revert_reason].filter(Boolean).join(": "));
  /** @type {(name: string) => Column<Row>} */
  const column = (name) => [words(name), (frame) => shown(name, frame, { table: "traces", coins, isBrief: true })];
  const columns = ["from_address", "to_address", "value", "gas_used"].map(column);
  const content = html(
    "div",
    {},
    table([["call", call], ...columns, ["outcome", outcome]], data),
    next_cursor !== null && note(`The first ${data.length} are shown.`),
  );
  return folded("call tree", `${grouped(data.length)}${next_cursor ? " and more" : ""}`, content);
}

/** @type {(name: string, owner: Row, coins: Coins) => Child} */
function list(name, owner, coins) {
  const value = owner[name];
  const rows = Array.isArray(value) ? value.filter(isRow) : [];
  return rows.length > 0 && folded(name, grouped(rows.length), rowTable(name, rows, coins, owner));
}

/**
 * The `leading` columns and `featured` come first, and the other columns and each list are folded away below them.
 * @type {(row: Row, leading: string[], featured: Child[], coins: Coins) => Child[]}
 */
export function record(row, leading, featured, coins) {
  const plain = Object.entries(row)
    .filter(([name, value]) => value !== null && !name.endsWith("_float") && !isRow(value))
    .filter(([, value]) => !Array.isArray(value) || (value.length > 0 && !value.some(isRow)))
    .map(([name]) => name);
  /** @type {(names: string[]) => Element} */
  const fields = (names) =>
    definitions(
      "fields",
      names.map((name) => [words(name), shown(name, row, { table: "", coins, isBrief: false })]),
    );
  const others = plain.filter((name) => !leading.includes(name));
  return [
    fields(leading.filter((name) => plain.includes(name))),
    ...featured,
    ...Object.keys(row).map((name) => list(name, row, coins)),
    others.length > 0 && folded("other fields", String(others.length), fields(others)),
  ];
}
