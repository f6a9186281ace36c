// Builds and updates elements. Strings only ever become text nodes, so chain text cannot become markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number>} Attributes */

/** @type {(children: Child[]) => (Node | string)[]} */
const present = (children) => children.flatMap((child) => child || []);

/** @type {(element: Element, name: string, value: string) => void} */
function setAttribute(element, name, value) {
  // The page's policy allows styles through the CSS object model only.
  if (name === "style" && element instanceof HTMLElement) element.style.cssText = value;
  else element.setAttribute(name, value);
}

/** @type {(element: Element, attributes: Attributes, children: Child[]) => Element} */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) setAttribute(element, name, String(value));
  element.append(...present(children));
  return element;
}

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => Element} */
export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => Element} */
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(node: Node) => string} */
const idOf = (node) => (node instanceof Element ? node.id : "");

/** @type {(old: ChildNode, next: Node) => void} */
function patch(old, next) {
  if (old.isEqualNode(next)) return;
  if (!(old instanceof Element && next instanceof Element) || old.tagName !== next.tagName) {
    old.replaceWith(next);
    return;
  }
  // Else Enter would open another row than the one that the reader chose.
  if (next.matches(".rows") && old.matches(".rows:has(:focus-visible)")) {
    old.classList.add("paused");
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !next.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) setAttribute(old, name, value);
  update(old, ...next.childNodes);
}

/**
 * Changes only what differs, which keeps the reader's scroll positions, selection, focus and open details.
 * An element with an id stays as others come and go around it.
 * @type {(parent: Element, ...children: Child[]) => void}
 */
export function update(parent, ...children) {
  const nexts = present(children).map((child) => (typeof child === "string" ? new Text(child) : child));
  const ids = new Set(nexts.map(idOf));
  for (const gone of [...parent.children].filter(({ id }) => id && !ids.has(id))) gone.remove();
  const olds = [...parent.childNodes];
  for (const next of nexts) {
    const [old = null] = olds;
    if (old && idOf(old) === idOf(next)) {
      olds.shift();
      patch(old, next);
    } else parent.insertBefore(next, old);
  }
  for (const old of olds) old.remove();
}
