// The lists of an address.

/** @import { Answer } from "./answers.js" */
/** @import { Asking } from "./types.js" */
import { refusal } from "./answers.js";
import { get, hasCode } from "./api.js";
import { shortened } from "./format.js";
import { PAGE_ROWS, pagedList, readPage } from "./paging.js";
import { rowTable } from "./record.js";

/** @type {(address: string, asking: Asking) => Promise<Answer | null>[]} */
export function lookUpAddress(address, asking) {
  const own = `execution/addresses/${address}`;
  const lists = [
    { kind: "transactions", of: "Transactions of", path: `${own}/transactions` },
    {
      kind: "token",
      table: "token_transfers",
      of: "Transfers of the token",
      path: "tables/execution/token_transfers",
      filter: { token_address: address },
    },
    { kind: "token_transfers", of: "Token transfers from or to", path: `${own}/transfers` },
    { kind: "native_transfers", of: "Native transfers from or to", path: `${own}/native-transfers` },
    { kind: "logs", of: "Logs of", path: "execution/logs", filter: { address } },
  ];
  return lists.map(async ({ kind, table = kind, of, path, filter }) => {
    const title = `${of} ${shortened(address)}`;
    try {
      const paged = await readPage(kind, asking.parameters, (cursor) =>
        get(path, { ...filter, order: "desc", limit: PAGE_ROWS, cursor }),
      );
      const { data, next_cursor } = paged.page;
      // Most addresses are no token.
      if (kind === "token" && data.length === 0 && !next_cursor && paged.trail.length === 0) return null;
      const content = [pagedList(paged, rowTable(table, data, asking.coins, kind === "token" ? filter : {}), "block")];
      return { kind, title, verdict: null, content, isFound: true };
    } catch (error) {
      const isOptional = kind === "native_transfers" || kind === "token";
      return isOptional && hasCode(error, "not_indexed")
        ? null
        : refusal({ kind, title, unit: "block" }, error, asking);
    }
  });
}
