// The pieces that the page's sections share.

/** @import { Child } from "./dom.js" */
/** @import { Value } from "./types.js" */
import { html } from "./dom.js";
import { capitalized, dateTime, duration, secondsOf, shortened, words } from "./format.js";

/** @typedef {"good" | "busy" | "warn" | "bad" | "plain"} Tone */

/** @type {(id: string, title: string, aside: Child, ...content: Child[]) => Element} */
export const card = (id, title, aside, ...content) =>
  html(
    "section",
    { id, class: "card" },
    html("div", { class: "heading" }, html("h2", {}, title), html("span", { class: "quiet" }, aside)),
    ...content,
  );

/** @type {(text: string) => Element} */
export const note = (text) => html("p", { class: "quiet" }, text);

/** @type {(reason: string) => Element} */
export const unknownNote = (reason) => html("p", {}, badge("warn", "unknown"), ` ${capitalized(reason)}.`);

/**
 * A list that stands still while the keyboard's focus is in it.
 * @type {(...content: Child[]) => Element}
 */
export const rows = (...content) => html("div", { class: "rows" }, ...content);

/** @type {(name: string, size: string, content: Element) => Element} */
export const folded = (name, size, content) =>
  html(
    "details",
    { "data-fold": name },
    html("summary", {}, `${capitalized(words(name))} `, html("span", { class: "quiet" }, size)),
    content,
  );

/** @type {(tone: Tone, text: string) => Element} */
export const badge = (tone, text) => html("span", { class: `badge ${tone}` }, text);

/**
 * A search is the URL's fragment, so that it can be linked to, reloaded and gone back from.
 * @type {(query: string) => string}
 */
export const searchUrl = (query) => `#${new URLSearchParams({ q: query })}`;

/** @type {(kind: string, id: Value | undefined) => Element} */
export const idLink = (kind, id) => html("a", { href: searchUrl(`${kind} ${id}`) }, String(id));

/** @type {(hex: Value | undefined, text?: string) => Element} */
export const hexLink = (hex, text = shortened(String(hex))) =>
  html("a", { class: "hex", href: searchUrl(String(hex)), title: String(hex) }, text);

/** @type {(time: Value | undefined, now: number) => Element} */
export const age = (time, now) =>
  html("time", { datetime: String(time), title: dateTime(secondsOf(time)) }, duration(now - secondsOf(time)));

/**
 * @template Item
 * @typedef {[title: string, cell: (item: Item) => Child, classes?: string]} Column
 */

/** @type {<Item>(columns: Column<Item>[], items: Item[]) => Element} */
export function table(columns, items) {
  const titles = columns.map(([title, , classes = ""]) => html("th", { scope: "col", class: classes }, title));
  const body = items.map((item) =>
    html("tr", {}, ...columns.map(([, cell, classes = ""]) => html("td", { class: classes }, cell(item)))),
  );
  const head = html("thead", {}, html("tr", {}, ...titles));
  return rows(html("div", { class: "scroller" }, html("table", {}, head, html("tbody", {}, ...body))));
}

/** @type {(classes: string, entries: [name: Child, value: Child][]) => Element} */
export const definitions = (classes, entries) =>
  html(
    "dl",
    { class: classes },
    ...entries.map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))),
  );
