// The server's verdict. The page only chooses its colour.

/** @import { Child } from "./dom.js" */
/** @import { Tone } from "./parts.js" */
/** @import { Status, Verdict } from "./types.js" */
import { html } from "./dom.js";
import { capitalized, counted, dateTime, duration, secondsOf } from "./format.js";
import { badge } from "./parts.js";

/** @type {Record<string, Tone>} */
const TONES = { in_sync: "good", catching_up: "busy", node_syncing: "warn", no_writer: "plain" };

/**
 * A graver state does not hide a stall or faults.
 * @type {(verdict: Verdict) => Child[]}
 */
export const verdictBadges = ({ state, title, stalled, faults }) => [
  badge(TONES[state] ?? "bad", title),
  stalled && state !== "stalled" && badge("bad", "stalled"),
  faults > 0 && state !== "faults" && badge("bad", counted(faults, "fault")),
];

/** @type {(status: Status) => Child[]} */
export const explanation = ({ verdict: { title, detail, since, progress }, now }) => [
  progress && html("progress", { max: 100, value: progress.percent, "aria-label": title }),
  since && html("strong", {}, `Since ${dateTime(secondsOf(since))} (${duration(secondsOf(now) - secondsOf(since))})`),
  detail && html("span", {}, html("bdi", {}, capitalized(detail))),
];
