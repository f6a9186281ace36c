// Shows any row of the API by its columns' names, so that a new column needs no change here.

/** @import { Child } from "./dom.js" */
/** @import { Column } from "./parts.js" */
/** @import { Page, Row, Value } from "./types.js" */
import { html } from "./dom.js";
import { capitalized, dateTime, described, grouped, secondsOf, shortened, words } from "./format.js";
import { definitions, hexLink, idLink, note, table } from "./parts.js";

/** @type {Record<string, string>} */
const ID_KINDS = { slot: "slot", block_number: "block", proposer_index: "validator", validator_index: "validator" };

const SEARCHABLE = /address$|^(miner|fee_recipient|pubkey|(block|parent|transaction)_hash|(block|parent)_root)$/;
const PLACE = /^(slot|block_number|transaction_hash)$|_timestamp$/;
const IN_WEI = /^value$|gas_price$|fee_per_(blob_)?gas$/;
const IN_GWEI = /balance$/;
const QUANTITY = /^(amount|gas|gas_limit)$|gas_used$/;
const FAR_FUTURE_EPOCH = "18446744073709551615";
const LONGEST_HEX = 200;
export const MOST_ROWS = 500;
const DEEPEST_INDENT = 12;

/**
 * The columns that say what a row is about. Any other list shows all of its own.
 * @type {Record<string, string[]>}
 */
const BRIEF = {
  transactions: ["block_number", "transaction_index", "transaction_hash", "from_address", "to_address", "value"],
  token_transfers: ["block_number", "transaction_hash", "token_address", "from_address", "to_address", "amount"],
  native_transfers: ["block_number", "transaction_hash", "transfer_type", "from_address", "to_address", "value"],
  logs: ["block_number", "log_index", "transaction_hash", "address", "topic0", "topic1", "topic2", "topic3", "data"],
  blocks: ["slot", "slot_timestamp", "block_root", "transactions_count", "graffiti_text"],
  balances: ["slot", "slot_timestamp", "status", "balance", "effective_balance"],
};

/**
 * @param {Value | undefined} value
 * @returns {value is Row}
 */
const isRow = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @type {(name: string, value: Value | undefined, isBrief: boolean) => Child} */
function shown(name, value, isBrief) {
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
  if (!/^\d+$/.test(text)) return text;
  if (IN_WEI.test(name)) return `${grouped(BigInt(text))} wei`;
  if (IN_GWEI.test(name)) return `${grouped(BigInt(text))} gwei`;
  return QUANTITY.test(name) ? grouped(BigInt(text)) : text;
}

/** @type {(name: string, rows: Row[], owner?: Row) => Element} */
function rowTable(name, rows, owner = {}) {
  /** @type {(column: string) => boolean} */
  const repeatsOwner = (column) => PLACE.test(column) && rows.every((row) => row[column] === owner[column]);
  const all = Object.keys(rows[0] ?? {}).filter((column) => !column.endsWith("_float") && !repeatsOwner(column));
  const names = BRIEF[name]?.filter((column) => all.includes(column)) ?? all;
  /** @type {Column<Row>[]} */
  const columns = names.map((column) => [words(column), (row) => shown(column, row[column], true)]);
  const rest = rows.length > MOST_ROWS && note(`The first ${MOST_ROWS} are shown.`);
  return html("div", {}, table(columns, rows.slice(0, MOST_ROWS)), rest);
}

/**
 * An empty page means nothing without the range that it is of.
 * @type {(name: string, page: Page, unit: string) => Element}
 */
export const pageTable = (name, page, unit) =>
  html("div", {}, page.data.length > 0 && rowTable(name, page.data), extent(page, unit));

/** @type {(page: Page, unit: string) => Element} */
export function extent({ data, range, gaps }, unit) {
  const within = range ? `${data.length > 0 ? "From" : "None in"} ${described(unit, [range])}.` : "";
  const except = gaps.length > 0 ? ` Not indexed: ${described(unit, gaps)}.` : "";
  return note(within + except);
}

/** @type {(name: string, size: string, content: Element) => Element} */
export const folded = (name, size, content) =>
  html(
    "details",
    {},
    html("summary", {}, `${capitalized(words(name))} `, html("span", { class: "quiet" }, size)),
    content,
  );

/**
 * A transaction's frames, each indented by its depth.
 * @type {(page: Page) => Element}
 */
export function callTree({ data, next_cursor }) {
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
  const column = (name) => [words(name), (frame) => shown(name, frame[name], true)];
  const columns = ["from_address", "to_address", "value", "gas_used"].map(column);
  const content = html(
    "div",
    {},
    table([["call", call], ...columns, ["outcome", outcome]], data),
    next_cursor !== null && note(`The first ${data.length} are shown.`),
  );
  return folded("call tree", `${grouped(data.length)}${next_cursor ? " and more" : ""}`, content);
}

/** @type {(name: string, owner: Row) => Child} */
function list(name, owner) {
  const value = owner[name];
  if (Array.isArray(value)) {
    const rows = value.filter(isRow);
    return rows.length > 0 && folded(name, grouped(rows.length), rowTable(name, rows, owner));
  }
  if (!isRow(value)) return null;
  const page = /** @type {Page} */ (/** @type {unknown} */ (value));
  return folded(name, `${page.data.length}${page.next_cursor ? " newest" : ""}`, pageTable(name, page, "slot"));
}

/**
 * The `leading` columns and `featured` come first, and the other columns and each list are folded away below them.
 * @type {(row: Row, leading: string[], featured: Child[]) => Child[]}
 */
export function record(row, leading, featured) {
  const plain = Object.entries(row)
    .filter(([name, value]) => value !== null && !name.endsWith("_float") && !isRow(value))
    .filter(([, value]) => !Array.isArray(value) || (value.length > 0 && !value.some(isRow)))
    .map(([name]) => name);
  /** @type {(names: string[]) => Element} */
  const fields = (names) =>
    definitions(
      "fields",
      names.map((name) => [words(name), shown(name, row[name], false)]),
    );
  const others = plain.filter((name) => !leading.includes(name));
  return [
    fields(leading.filter((name) => plain.includes(name))),
    ...featured,
    ...Object.keys(row).map((name) => list(name, row)),
    others.length > 0 && folded("other fields", String(others.length), fields(others)),
  ];
}
