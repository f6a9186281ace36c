// Asks the API for all that a query could name, and shows each answer.

/** @import { Child } from "./dom.js" */
/** @import { Page, Row, Single } from "./types.js" */
import { ApiError, get, hasCode, messageOf } from "./api.js";
import { books } from "./books.js";
import { html } from "./dom.js";
import { capitalized, described, shortened, words } from "./format.js";
import { badge, note, searchUrl } from "./parts.js";
import { callTree, MOST_ROWS, pageTable, record } from "./record.js";

/** @typedef {{ title: string, verdict: Child, content: Child[], isFound: boolean }} Answer */

const NUMBER = /^\d+$|^0x[\da-f]{1,16}$/;
const ADDRESS = /^0x[\da-f]{40}$/;
const HASH = /^0x[\da-f]{64}$/;
const KEY = /^0x[\da-f]{96}$/;
const ADDRESS_ROWS = 10;

const HELP =
  "Give a number, a hash or root (64 hex digits), an address (40) or a validator's key (96). " +
  "To ask for one kind only, write slot 12, block latest or validator 7.";

/** Each can be named by what `ids` match. `own` is the column of its id, and `inner` a row that it holds. */
const KINDS = [
  {
    name: "slot",
    path: "consensus/slots",
    unit: "slot",
    ids: [NUMBER, HASH, /^latest$/],
    own: "slot",
    inner: "block",
    leading: "slot_timestamp epoch fork proposer_index graffiti_text block_root parent_root",
  },
  {
    name: "block",
    path: "execution/blocks",
    unit: "block",
    ids: [NUMBER, HASH, /^latest$/],
    own: "block_number",
    leading: "block_timestamp block_hash parent_hash miner gas_used base_fee_per_gas verified unverified_reason",
  },
  {
    name: "transaction",
    path: "execution/transactions",
    unit: "block",
    ids: [HASH],
    own: "transaction_hash",
    leading: "transaction_hash block_number block_timestamp from_address to_address contract_address value gas_used",
  },
  {
    name: "validator",
    path: "consensus/validators",
    unit: "slot",
    ids: [NUMBER, KEY],
    own: "validator_index",
    inner: "state",
    leading: "status balance effective_balance pubkey withdrawal_credentials activation_epoch exit_epoch slot",
  },
];

/** @type {(title: string, unit: string, error: unknown) => Answer} */
function refusal(title, unit, error) {
  if (hasCode(error, "unauthorized")) throw error;
  /** @type {(verdict: Element, text: string) => Answer} */
  const answer = (verdict, text) => ({ title, verdict, content: [note(text)], isFound: false });
  if (error instanceof ApiError && error.code === "not_found") {
    return answer(badge("plain", "no such thing"), `There is none in ${described(unit, error.indexed)}.`);
  }
  const verdict = hasCode(error, "not_indexed") ? badge("plain", "not indexed") : badge("bad", "error");
  return answer(verdict, `${capitalized(messageOf(error))}.`);
}

/** @type {(hash: string) => Promise<Child>} */
async function callsOf(hash) {
  try {
    return callTree(await get(`execution/transactions/${hash}/traces`, { limit: MOST_ROWS }));
  } catch (error) {
    // Most stores have no traces.
    return !hasCode(error, "not_indexed") && note(`The call tree cannot be read: ${messageOf(error)}.`);
  }
}

/** @type {(kind: typeof KINDS[number], id: string) => Promise<Answer>} */
async function lookUp({ name, path, unit, own, inner = "", leading }, id) {
  try {
    /** @type {Single} */
    const { data, finalized } = await get(`${path}/${id}`);
    const { [inner]: held, days, payments, ...outer } = data;
    const row = { ...outer, .../** @type {Row | null | undefined} */ (held) };
    const isMissed = row.status === "missed";
    const verdict = html(
      "span",
      {},
      isMissed && badge("warn", "missed slot"),
      name === "transaction" && String(row.status) === "0" && badge("warn", "reverted"),
      " ",
      name !== "validator" && (finalized ? badge("good", "finalized") : badge("plain", "not finalized")),
    );
    const content = [
      isMissed && note("The chain has no block in this slot: those before and after it link to each other."),
      name === "validator" && !held && note("No stored snapshot has its state."),
      ...record(row, leading.split(" "), days || payments ? await books(Number(row[own]), days, payments) : []),
      name === "transaction" && (await callsOf(id)),
    ];
    return { title: `${capitalized(name)} ${shortened(String(row[own]))}`, verdict, content, isFound: true };
  } catch (error) {
    return refusal(`${capitalized(name)} ${shortened(id)}`, unit, error);
  }
}

/** @type {(address: string, cursors: URLSearchParams) => Promise<Answer | null>[]} */
function lookUpAddress(address, cursors) {
  const lists = [
    { name: "transactions", path: `execution/addresses/${address}/transactions` },
    { name: "token_transfers", path: `execution/addresses/${address}/transfers` },
    { name: "native_transfers", path: `execution/addresses/${address}/native-transfers` },
    { name: "logs", path: "execution/logs", filter: { address } },
  ];
  return lists.map(async ({ name, path, filter }) => {
    const title = `${capitalized(words(name))} of ${shortened(address)}`;
    try {
      /** @type {Page} */
      const page = await get(path, { ...filter, order: "desc", limit: ADDRESS_ROWS, cursor: cursors.get(name) });
      const older = page.next_cursor && html("a", { href: searchUrl(address, { [name]: page.next_cursor }) }, "Older");
      return { title, verdict: null, content: [pageTable(name, page, "block"), older], isFound: true };
    } catch (error) {
      return name === "native_transfers" && hasCode(error, "not_indexed") ? null : refusal(title, "block", error);
    }
  });
}

/** @type {(answer: Answer) => Element} */
const article = ({ title, verdict, content }) =>
  html("article", {}, html("h3", {}, title), " ", verdict, html("div", {}, ...content));

/**
 * @param {string} query
 * @param {URLSearchParams} cursors Where each of an address's lists goes on.
 * @returns {Promise<Element[]>}
 */
export async function search(query, cursors) {
  const parts = query.toLowerCase().replaceAll(",", "").trim().split(/\s+/);
  const id = (parts.pop() ?? "").replace(/^([\da-f]{40,})$/, "0x$1");
  const wanted = parts.join(" ");
  const kinds = KINDS.filter(({ name, ids }) => [name, ""].includes(wanted) && ids.some((form) => form.test(id)));
  const isAddress = ADDRESS.test(id) && ["address", ""].includes(wanted);
  const asked = isAddress ? lookUpAddress(id, cursors) : kinds.map((kind) => lookUp(kind, id));
  const answers = (await Promise.all(asked)).filter((answer) => answer !== null);
  if (answers.length === 0) return [note(HELP)];
  const found = answers.filter(({ isFound }) => isFound);
  // A hash names one thing, so once that is found, what it is not says nothing.
  return (HASH.test(id) && found.length > 0 ? found : answers).map(article);
}
