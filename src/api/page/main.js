// Keeps the dashboard fresh, and connects the search box and the token's form.

/** @import { Snapshot } from "./types.js" */
/** @import { Watch } from "./watched.js" */
import { hasCode, messageOf, storedToken, storeToken } from "./api.js";
import { coverage } from "./coverage.js";
import { html, update } from "./dom.js";
import { findings, findingsOf } from "./findings.js";
import { capitalized, counted, dateTime } from "./format.js";
import { overview } from "./overview.js";
import { badge, card, note, searchUrl } from "./parts.js";
import { missedSlots, recentBlocks, reorgs } from "./recent.js";
import { search } from "./search.js";
import { readSnapshots } from "./snapshot.js";
import { readWatch, unknownWatch, watchBadge, watchCard } from "./watched.js";

const REFRESH_MS = 4000;

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const queryInput = /** @type {HTMLInputElement} */ (byId("query"));
const tokenInput = /** @type {HTMLInputElement} */ (byId("token"));

/** @type {Snapshot[]} */
let snapshots = [];
/** @type {Watch | undefined} */
let watch;
let timer = 0;
// A reply is dropped if a later request has been made meanwhile.
let refreshes = 0;
let searches = 0;

/** @type {(...cards: (Element | undefined)[]) => Element} */
const row = (...cards) => html("div", { class: "row" }, ...cards);

function dashboard() {
  if (snapshots.length === 0) {
    return [card("empty", "Nothing is indexed yet", null, note("This page fills as chainkeep sync stores blocks."))];
  }
  const consensus = snapshots.find(({ layer }) => layer.name === "consensus");
  return [
    row(...snapshots.map(overview)),
    watch && watchCard(watch),
    coverage(snapshots),
    findings(snapshots),
    row(...snapshots.map(recentBlocks)),
    row(consensus && missedSlots(consensus), reorgs(snapshots)),
  ];
}

function verdict() {
  const faults = findingsOf(snapshots).filter(({ fault }) => fault).length;
  if (faults > 0) return badge("bad", counted(faults, "fault"));
  if (snapshots.some(({ trouble }) => trouble)) return badge("bad", "unreadable");
  return snapshots.length > 0 && badge("good", "no faults");
}

function askForToken() {
  const reason = storedToken() ? "The server refused that token. Try another:" : "This server needs its token:";
  update(byId("login-reason"), reason);
  update(byId("verdict"), badge("plain", "locked"));
  update(byId("dashboard"));
  byId("results").hidden = true;
  byId("login").hidden = false;
  tokenInput.focus();
}

/** @type {(trouble?: string) => void} */
function showTrouble(trouble) {
  update(byId("trouble"), trouble && `${capitalized(trouble)}. What is shown may be out of date; trying again.`);
  byId("trouble").hidden = !trouble;
  byId("dashboard").classList.toggle("stale", Boolean(trouble));
  if (trouble) update(byId("verdict"), badge("plain", "unknown"));
}

async function refresh() {
  clearTimeout(timer);
  const own = ++refreshes;
  try {
    const read = await readSnapshots(snapshots);
    const readNow = read.some(({ layer }) => layer.name === "consensus") ? await readWatch(watch) : undefined;
    if (own !== refreshes) return;
    snapshots = read;
    watch = readNow;
    showTrouble();
    byId("login").hidden = true;
    update(byId("dashboard"), ...dashboard());
    update(byId("verdict"), verdict(), watch && watchBadge(watch));
    update(byId("updated"), `Updated ${dateTime(snapshots[0]?.now ?? Date.now() / 1000)}`);
    document.title = snapshots[0] ? `${snapshots[0].status.network} · chainkeep` : "chainkeep";
  } catch (error) {
    if (own !== refreshes) return;
    // The server that comes back may have another store.
    snapshots = [];
    // Old figures may stay on show, but not an old word that the validators are fine.
    watch &&= unknownWatch(error);
    if (watch) document.getElementById("watched")?.replaceWith(watchCard(watch));
    const isLocked = hasCode(error, "unauthorized");
    showTrouble(isLocked ? undefined : messageOf(error));
    if (isLocked) return askForToken();
  }
  if (!document.hidden) timer = setTimeout(refresh, REFRESH_MS);
}

async function showSearch() {
  const own = ++searches;
  const parameters = new URLSearchParams(location.hash.slice(1));
  const query = parameters.get("q") ?? "";
  const results = byId("results");
  queryInput.value = query;
  results.hidden = query === "";
  if (query === "") return;
  results.replaceChildren(note("Searching…"));
  window.scrollTo(0, 0);
  try {
    const answers = await search(query, parameters);
    if (own === searches) results.replaceChildren(html("a", { class: "close", href: "#" }, "Close"), ...answers);
  } catch {
    // Any other refusal is shown as an answer.
    if (own === searches) askForToken();
  }
}

byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  const url = searchUrl(queryInput.value.trim());
  if (url === location.hash) showSearch();
  else location.hash = url;
});

byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  storeToken(tokenInput.value.trim());
  tokenInput.value = "";
  refresh();
  showSearch();
});

window.addEventListener("hashchange", showSearch);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
refresh();
showSearch();
