// What a search has found of one thing, or why it has not.

/** @import { Child } from "./dom.js" */
/** @import { Asking } from "./types.js" */
import { ApiError, hasCode, isFatal, messageOf } from "./api.js";
import { html } from "./dom.js";
import { capitalized, described } from "./format.js";
import { badge, note } from "./parts.js";

/**
 * @typedef {object} Answer
 * @property {string} kind No two answers of a search have the same.
 * @property {string} title
 * @property {Child} verdict
 * @property {Child[]} content
 * @property {boolean} isFound
 * @property {string} [branch] The hash of the block that it is of, or `missed`: what a reorg changes.
 */

/** @type {(subject: { kind: string, title: string, unit: string }, error: unknown, asking: Asking) => Answer} */
export function refusal({ kind, title, unit }, error, { snapshots }) {
  if (isFatal(error)) throw error;
  /** @type {(verdict: Element, text: string) => Answer} */
  const answer = (verdict, text) => ({ kind, title, verdict, content: [note(text)], isFound: false });
  const message = `${capitalized(messageOf(error))}.`;
  if (error instanceof ApiError && error.code === "not_found") {
    const searched = described(unit, error.indexed);
    return kind === "validator"
      ? answer(badge("plain", "not in the snapshot"), `There is none at ${searched}. It may have joined since.`)
      : answer(badge("plain", "not in the index"), `There is none in ${searched}. It may exist outside them.`);
  }
  if (!hasCode(error, "not_indexed")) return answer(badge("warn", "unknown"), message);
  const stored = snapshots.find(({ layer, chain }) => layer.unit === kind && chain?.name === "blocks")?.chain?.derived;
  const extent = stored?.length ? ` The store has ${described(unit, stored)}.` : "";
  return answer(badge("plain", "not indexed"), message + extent);
}

/** @type {(answer: Answer) => Element} */
export const article = ({ kind, title, verdict, content }) =>
  html("article", { id: `answer-${kind}` }, html("h3", {}, title), " ", verdict, html("div", {}, ...content));
