// Shows the search that the URL names, and reads it again when the store has changed under it.

/** @import { Answer } from "./answers.js" */
/** @import { Place } from "./place.js" */
/** @import { Reading, Snapshot } from "./types.js" */
import { article } from "./answers.js";
import { messageOf } from "./api.js";
import { byId, html, update } from "./dom.js";
import { dateTime, secondsOf, shortened } from "./format.js";
import { note, searchUrl, unknownNote } from "./parts.js";
import { focusNow, focusOn, placeNow, returnTo } from "./place.js";
import { HELP, search } from "./search.js";

/**
 * @typedef {object} View
 * @property {string} url Its fragment.
 * @property {string} query
 * @property {Answer[]} [answers] Absent until it is first drawn.
 * @property {string} [stamp] Of the store, from before the answers were read.
 * @property {string} [notice]
 * @property {Place} [place] Where to put the reader once it is drawn.
 * @property {boolean} [isLoading]
 */

const results = byId("results");
/** @type {Map<string, Place>} */
const places = new Map();
/** @type {View | undefined} */
let view;

/**
 * It changes with a reorg, a repair, a gap filled, a prune and finality. A look-up may be costly, so a new block
 * counts only while something is not found.
 * @type {(snapshots: Snapshot[], answers: Answer[]) => string}
 */
function stampOf(snapshots, answers) {
  const isWaiting = answers.some(({ isFound }) => !isFound);
  return JSON.stringify(
    snapshots.map(({ changes, finalized, status }) => [
      changes.find(({ kind }) => isWaiting || kind !== "appended")?.change_id,
      finalized,
      status.loaders.map(({ derived }) => derived.flatMap(({ start, end }) => [start, end]).slice(0, -1)),
    ]),
  );
}

/** @type {(before: Answer[], after: Answer[], now: string) => string | undefined} */
function noticeOf(before, after, now) {
  const moved = before.find((old) => old.branch && old.branch !== after.find(({ kind }) => kind === old.kind)?.branch);
  if (!moved?.branch) return undefined;
  const was = moved.branch === "missed" ? "was missed" : `was of the block ${shortened(moved.branch)}`;
  return `The store changed while this was open. Until ${dateTime(secondsOf(now))}, ${moved.title} ${was}.`;
}

/** @type {(...content: Parameters<typeof update>[1][]) => void} */
const fill = (...content) =>
  update(results, html("a", { id: "close", class: "close", href: searchUrl("") }, "Close"), ...content);

/** @type {(view: View, answers: Answer[]) => void} */
function draw({ notice }, answers) {
  const [focus, hadFocus] = [focusNow(), results.contains(document.activeElement)];
  fill(
    notice && html("p", { id: "notice", class: "notice" }, notice),
    ...(answers.length > 0 ? answers.map(article) : [note(HELP)]),
  );
  if (hadFocus && !results.contains(document.activeElement)) focusOn(focus);
}

/** @type {(own: View, reading: Reading) => Promise<void>} */
async function load(own, { status, snapshots, coins }) {
  own.isLoading = true;
  try {
    const answers = await search(own.query, { parameters: new URLSearchParams(own.url.slice(1)), snapshots, coins });
    if (own !== view) return;
    own.notice = noticeOf(own.answers ?? [], answers, status.now) ?? own.notice;
    own.answers = answers;
    own.stamp = stampOf(snapshots, answers);
    results.classList.remove("outdated");
    draw(own, answers);
    if (own.place) returnTo(own.place);
    own.place = undefined;
  } catch (error) {
    // The next refresh tries again.
    if (own === view) showFailure(error);
  } finally {
    own.isLoading = false;
  }
}

/** @type {(error: unknown) => void} */
export function showFailure(error) {
  if (view?.answers) results.classList.add("outdated");
  else fill(unknownNote(messageOf(error)));
}

/**
 * Call it after each refresh.
 * @type {(reading: Reading) => void}
 */
export function keepResults(reading) {
  if (!view?.query || view.isLoading) return;
  if (!view.answers || view.stamp !== stampOf(reading.snapshots, view.answers)) load(view, reading);
}

/** Brings up to date the rows that stood still under the focus. */
export function resumeResults() {
  if (view?.answers) draw(view, view.answers);
}

/**
 * Goes to the URL's search. With no reading yet, `keepResults` will load it.
 * @type {(reading: Reading | undefined) => string}
 */
export function showResults(reading) {
  const left = view;
  if (left && (left.answers || !left.query)) places.set(left.url, placeNow());
  const query = new URLSearchParams(location.hash.slice(1)).get("q") ?? "";
  const url = query ? location.hash : "";
  // An entry of the history has a state once we have been there, which tells Back from a link.
  const isReturn = history.state !== null && url !== left?.url;
  history.replaceState(true, "");
  view = { url, query, place: isReturn || !query ? places.get(url) : undefined };

  results.hidden = !query;
  const isTurnOfPage = query === left?.query && url !== left.url;
  if (!query) {
    if (view.place) returnTo(view.place);
    return query;
  }
  if (!isTurnOfPage) {
    results.replaceChildren(note("Searching…"));
    results.classList.remove("outdated");
    window.scrollTo(0, 0);
    focusOn(undefined);
  }
  if (reading) load(view, reading);
  return query;
}
