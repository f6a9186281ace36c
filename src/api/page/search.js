// Asks the API for all that a query could name.

/** @import { Answer } from "./answers.js" */
/** @import { Child } from "./dom.js" */
/** @import { Asking, Page, Row, Single } from "./types.js" */
import { lookUpAddress } from "./address.js";
import { refusal } from "./answers.js";
import { get, hasCode, isFatal, messageOf } from "./api.js";
import { books } from "./books.js";
import { html } from "./dom.js";
import { feeOf } from "./fee.js";
import { capitalized, shortened } from "./format.js";
import { PAGE_ROWS, pagedFold, readPage } from "./paging.js";
import { badge, note } from "./parts.js";
import { callTree, isRow, MOST_ROWS, record, rowTable } from "./record.js";

const NUMBER = /^\d+$|^0x[\da-f]{1,16}$/;
const ADDRESS = /^0x[\da-f]{40}$/;
const HASH = /^0x[\da-f]{64}$/;
const KEY = /^0x[\da-f]{96}$/;

export const HELP =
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
    leading: "slot_timestamp epoch fork block_number proposer_index graffiti_text block_root parent_root",
  },
  {
    name: "block",
    path: "execution/blocks",
    unit: "block",
    ids: [NUMBER, HASH, /^latest$/],
    own: "block_number",
    leading: "block_timestamp slot block_hash parent_hash miner gas_used base_fee_per_gas verified unverified_reason",
  },
  {
    name: "transaction",
    path: "execution/transactions",
    unit: "block",
    ids: [HASH],
    own: "transaction_hash",
    leading:
      "transaction_hash block_number block_timestamp from_address to_address contract_address value fee gas_used",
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

/** @type {(hash: string, asking: Asking) => Promise<Child>} */
async function callsOf(hash, { coins }) {
  try {
    return callTree(await get(`execution/transactions/${hash}/traces`, { limit: MOST_ROWS }), coins);
  } catch (error) {
    if (isFatal(error)) throw error;
    // Most stores have no traces.
    return !hasCode(error, "not_indexed") && note(`The call tree cannot be read: ${messageOf(error)}.`);
  }
}

/**
 * A validator's summary has the newest page of each of its lists.
 * @type {(summary: Row, asking: Asking) => Promise<Child[]>}
 */
async function listsOf({ validator_index, state: _, days, payments, ...lists }, asking) {
  const owner = { validator_index, proposer_index: validator_index };
  const folds = Object.keys(lists)
    .filter((name) => isRow(lists[name]))
    .map(async (name) => {
      const newest = /** @type {Page} */ (/** @type {unknown} */ (lists[name]));
      const path = `consensus/validators/${validator_index}/${name}`;
      const paged = await readPage(name, asking.parameters, async (cursor) =>
        cursor ? get(path, { order: "desc", limit: PAGE_ROWS, cursor }) : newest,
      );
      return pagedFold(paged, rowTable(name, paged.page.data, asking.coins, owner));
    });
  return (await Promise.all([books(Number(validator_index), days, payments, asking), ...folds])).flat();
}

/** @type {(kind: typeof KINDS[number], id: string, asking: Asking) => Promise<Answer>} */
async function lookUp({ name, path, unit, own, inner = "", leading }, id, asking) {
  try {
    /** @type {Single} */
    const { data, finalized } = await get(`${path}/${id}`);
    const { [inner]: held, ...outer } = data;
    /** @type {Row} */
    const row = { ...outer, .../** @type {Row | null | undefined} */ (held) };
    const [payload] = Array.isArray(row.execution_payloads) ? row.execution_payloads : [];
    if (isRow(payload)) row.block_number = payload.block_number;
    if (name === "transaction") row.fee = (await feeOf(row)) ?? "unknown";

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
      ...record(row, leading.split(" "), name === "validator" ? await listsOf(data, asking) : [], asking.coins),
      name === "transaction" && (await callsOf(id, asking)),
    ];
    const title = `${capitalized(name)} ${shortened(String(row[own]))}`;
    // Whatever is the latest changes with no reorg.
    const branch = id === "latest" ? undefined : isMissed ? "missed" : (row.block_root ?? row.block_hash)?.toString();
    return { kind: name, title, verdict, content, isFound: true, branch };
  } catch (error) {
    return refusal({ kind: name, title: `${capitalized(name)} ${shortened(id)}`, unit }, error, asking);
  }
}

/**
 * There is no answer to a query of no known form.
 * @type {(query: string, asking: Asking) => Promise<Answer[]>}
 */
export async function search(query, asking) {
  const parts = query.toLowerCase().replaceAll(",", "").trim().split(/\s+/);
  const id = (parts.pop() ?? "").replace(/^([\da-f]{40,})$/, "0x$1");
  const wanted = parts.join(" ");
  const kinds = KINDS.filter(({ name, ids }) => [name, ""].includes(wanted) && ids.some((form) => form.test(id)));
  const isAddress = ADDRESS.test(id) && ["address", ""].includes(wanted);
  const asked = isAddress ? lookUpAddress(id, asking) : kinds.map((kind) => lookUp(kind, id, asking));
  const answers = (await Promise.all(asked)).filter((answer) => answer !== null);
  const found = answers.filter(({ isFound }) => isFound);
  // A hash names one thing, so once that is found, what it is not says nothing.
  return HASH.test(id) && found.length > 0 ? found : answers;
}
