// Keeps the page fresh, and connects the search box and the token's form.

/** @import { Reading, Status } from "./types.js" */
/** @import { Watch } from "./watched.js" */
import { get, hasCode, messageOf, storedToken, storeToken } from "./api.js";
import { readCoins } from "./coins.js";
import { dashboard } from "./dashboard.js";
import { byId, update } from "./dom.js";
import { capitalized, dateTime, secondsOf } from "./format.js";
import { badge, searchUrl } from "./parts.js";
import { keepResults, resumeResults, showFailure, showResults } from "./results.js";
import { readSnapshots } from "./snapshot.js";
import { explanation, verdictBadges } from "./verdict.js";
import { readWatch, unknownWatch, watchBadge } from "./watched.js";

const REFRESH_MS = 4000;
/** A server that hangs gives no error for a long time, so what is shown goes stale by its age alone. */
const STALE_MS = 2 * REFRESH_MS;

const queryInput = /** @type {HTMLInputElement} */ (byId("query"));
const tokenInput = /** @type {HTMLInputElement} */ (byId("token"));

/** @type {Reading | undefined} */
let reading;
/** @type {Watch | undefined} */
let watch;
/**
 * Why what is shown may be out of date.
 * @type {string | undefined}
 */
let trouble;
let timer = 0;
let staleTimer = 0;
// A reply is dropped if a later request has been made meanwhile.
let refreshes = 0;

function draw() {
  const asOf = reading && dateTime(secondsOf(reading.status.now));
  const warning = trouble && `${capitalized(trouble)}. ${asOf ? `What is shown is from ${asOf}. ` : ""}Trying again.`;
  update(byId("trouble"), warning);
  byId("trouble").hidden = !trouble;
  for (const id of ["dashboard", "results"]) byId(id).classList.toggle("stale", Boolean(trouble));

  // Old figures may stay on show, but not an old word that all is well.
  const status = trouble ? undefined : reading?.status;
  const watchNow = watch && trouble ? unknownWatch(trouble) : watch;
  const badges = status ? [...verdictBadges(status.verdict), watch && watchBadge(watch)] : [badge("plain", "unknown")];
  update(byId("verdict"), ...badges);
  update(byId("explanation"), ...(status ? explanation(status) : []));
  update(byId("dashboard"), ...(reading ? dashboard(reading, watchNow) : []));
  update(byId("updated"), asOf && `Updated ${asOf}`);
  const name = [status?.verdict.title, reading?.snapshots[0]?.status.network, "chainkeep"];
  document.title = name.filter(Boolean).join(" · ");
}

function askForToken() {
  [reading, watch, trouble] = [undefined, undefined, undefined];
  draw();
  const reason = storedToken() ? "The server refused that token. Try another:" : "This server needs its token:";
  update(byId("login-reason"), reason);
  update(byId("verdict"), badge("plain", "locked"));
  byId("results").hidden = true;
  byId("login").hidden = false;
  tokenInput.focus();
}

function expectAnswer() {
  clearTimeout(staleTimer);
  staleTimer = setTimeout(() => {
    trouble = "the server has not answered";
    draw();
  }, STALE_MS);
}

/** @type {(earlier: Reading | undefined) => Promise<[Reading, Watch | undefined]>} */
async function read(earlier) {
  /** @type {Status} */
  const status = await get("status");
  const [snapshots, coins, watched] = await Promise.all([
    readSnapshots(status, earlier?.snapshots ?? []),
    readCoins(status),
    status.data.consensus ? readWatch() : undefined,
  ]);
  return [{ status, snapshots, coins }, watched];
}

async function refresh() {
  clearTimeout(timer);
  const own = ++refreshes;
  try {
    // The server that comes back may have another store.
    const fresh = await read(trouble ? undefined : reading);
    if (own !== refreshes) return;
    [reading, watch] = fresh;
    trouble = undefined;
    expectAnswer();
    byId("login").hidden = true;
    keepResults(reading);
  } catch (error) {
    if (own !== refreshes) return;
    clearTimeout(staleTimer);
    if (hasCode(error, "unauthorized")) return askForToken();
    trouble = messageOf(error);
    if (!reading) showFailure(error);
  }
  if (!document.hidden) timer = setTimeout(refresh, REFRESH_MS);
  draw();
}

function showSearch() {
  queryInput.value = showResults(reading);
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
  expectAnswer();
  refresh();
  showSearch();
});

document.addEventListener("focusout", ({ target }) => {
  if (!(target instanceof Element && target.closest(".paused"))) return;
  // By then the focus has arrived, and perhaps in the same rows.
  setTimeout(() => {
    draw();
    resumeResults();
  });
});

history.scrollRestoration = "manual";
window.addEventListener("hashchange", showSearch);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
expectAnswer();
refresh();
showSearch();
