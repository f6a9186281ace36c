// Lists that page both ways. The URL holds each list's trail of cursors, so each has a place of its own.

/** @import { Child } from "./dom.js" */
/** @import { Page } from "./types.js" */
import { hasCode } from "./api.js";
import { html } from "./dom.js";
import { described, words } from "./format.js";
import { folded, note } from "./parts.js";

/**
 * @typedef {object} Paged
 * @property {string} name
 * @property {Page} page
 * @property {string[]} trail The cursors that led to the page. The newest page has none.
 * @property {URLSearchParams} parameters
 * @property {boolean} wasReorged Whether the page that the URL names is gone.
 */

export const PAGE_ROWS = 10;

/** @type {(name: string, parameters: URLSearchParams, read: (cursor?: string) => Promise<Page>) => Promise<Paged>} */
export async function readPage(name, parameters, read) {
  const trail = parameters.getAll(name);
  try {
    return { name, page: await read(trail.at(-1)), trail, parameters, wasReorged: false };
  } catch (error) {
    if (!hasCode(error, "reorged")) throw error;
    return { name, page: await read(), trail: [], parameters, wasReorged: true };
  }
}

/** @type {(paged: Paged) => Child} */
function pager({ name, page: { next_cursor }, trail, parameters }) {
  if (trail.length === 0 && !next_cursor) return null;
  /** @type {(text: string, cursors: string[] | false) => Element} */
  function link(text, cursors) {
    const id = `${name}-${text.toLowerCase()}`;
    // It stays in place, so that the focus has somewhere to be at the end of the list.
    if (!cursors) return html("a", { id, role: "link", "aria-disabled": "true", tabindex: -1 }, text);
    const target = new URLSearchParams(parameters);
    target.delete(name);
    for (const cursor of cursors) target.append(name, cursor);
    return html("a", { id, href: `#${target}` }, text);
  }
  return html(
    "nav",
    { id: `${name}-pages`, class: "pager", "aria-label": `Pages of ${words(name)}` },
    link("Newest", trail.length > 0 && []),
    link("Newer", trail.length > 0 && trail.slice(0, -1)),
    link("Older", next_cursor !== null && [...trail, next_cursor]),
  );
}

/**
 * An empty page means nothing without the range that it is of.
 * @type {(page: Page, unit: string) => Element}
 */
function extent({ data, range, gaps }, unit) {
  const within = range ? `${data.length > 0 ? "From" : "None in"} ${described(unit, [range])}.` : "";
  const except = gaps.length > 0 ? ` Not indexed: ${described(unit, gaps)}.` : "";
  return note(within + except);
}

/** @type {(paged: Paged, rows: Element, unit: string) => Element} */
export const pagedList = (paged, rows, unit) =>
  html(
    "div",
    {},
    paged.page.data.length > 0 && rows,
    extent(paged.page, unit),
    pager(paged),
    paged.wasReorged && html("p", { class: "notice" }, "A reorg changed this list, so it is back at its newest rows."),
  );

/**
 * One of a validator's lists.
 * @type {(paged: Paged, rows: Element) => Element}
 */
export function pagedFold(paged, rows) {
  const { name, page, trail } = paged;
  const which = trail.length > 0 ? " older" : page.next_cursor ? " newest" : "";
  const fold = folded(name, `${page.data.length}${which}`, pagedList(paged, rows, "slot"));
  if (trail.length > 0) fold.setAttribute("open", "");
  return fold;
}
