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

/** @type {(old: ChildNode, next: Node) => void} */
function patch(old, next) {
  if (old.isEqualNode(next)) return;
  if (!(old instanceof Element && next instanceof Element) || old.tagName !== next.tagName || old.id !== next.id) {
    old.replaceWith(next);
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
 * @type {(parent: Element, ...children: Child[]) => void}
 */
export function update(parent, ...children) {
  const olds = [...parent.childNodes];
  const nexts = present(children).map((child) => (typeof child === "string" ? new Text(child) : child));
  for (const [index, next] of nexts.entries()) {
    const old = olds[index];
    if (old) patch(old, next);
    else parent.append(next);
  }
  for (const old of olds.slice(nexts.length)) old.remove();
}
