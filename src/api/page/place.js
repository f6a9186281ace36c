// Where the reader is in a view, so that Back can put them there again.

import { byId } from "./dom.js";

/**
 * @typedef {object} Place
 * @property {string[]} open The folds of the result.
 * @property {number} scroll
 * @property {string | undefined} focus A selector, as the element itself may have been built anew.
 */

/** @type {() => HTMLDetailsElement[]} */
const folds = () => [...byId("results").querySelectorAll("details")];

/** @type {(fold: HTMLElement) => string} */
const nameOf = (fold) => `${fold.closest("article")?.id} ${fold.dataset.fold}`;

/** @type {() => Place["focus"]} */
export function focusNow() {
  const element = document.activeElement;
  if (element?.id) return `#${CSS.escape(element.id)}`;
  const [section, href] = [element?.closest("[id]"), element?.getAttribute("href")];
  return section && href ? `#${CSS.escape(section.id)} a[href="${CSS.escape(href)}"]` : undefined;
}

/** @type {(selector: Place["focus"]) => void} */
export function focusOn(selector) {
  const element = (selector && document.querySelector(selector)) || byId("results");
  if (element instanceof HTMLElement) element.focus({ preventScroll: true });
}

/** @type {() => Place} */
export const placeNow = () => ({
  open: folds()
    .filter(({ open }) => open)
    .map(nameOf),
  scroll: window.scrollY,
  focus: focusNow(),
});

/** @type {(place: Place) => void} */
export function returnTo({ open, scroll, focus }) {
  for (const fold of folds()) fold.open = open.includes(nameOf(fold));
  focusOn(focus);
  window.scrollTo(0, scroll);
}
