// A layer's headline figures, and its charts of lag and throughput.

/** @import { Snapshot } from "./types.js" */
import { html, svg } from "./dom.js";
import { capitalized, counted, duration, grouped, secondsOf } from "./format.js";
import { historyOf } from "./history.js";
import { card, definitions, idLink, unknownNote } from "./parts.js";

const HEIGHT = 100;
/** So that a step with one block shows beside a backfill's thousands. */
const LEAST_BAR = 4;
const UNKNOWN = "unknown";
const NONE = "–";

/** @type {(values: (number | null)[], most: number) => Element[]} */
function line(values, most) {
  const first = values.findIndex((value) => value !== null);
  if (first < 0) return [];
  const points = values.flatMap((value, x) => (value === null ? [] : `${x + 1},${HEIGHT * (1 - value / (most || 1))}`));
  const path = `M${first},${points[0]?.split(",")[1]}L${points.join(" ")}`;
  return [svg("path", { class: "area", d: `${path}V${HEIGHT}H${first}Z` }), svg("path", { class: "line", d: path })];
}

/** @type {(values: (number | null)[], most: number) => Element[]} */
function bars(values, most) {
  const shapes = values.map((value, x) =>
    value ? `M${x + 0.15},${HEIGHT}v${-Math.max(LEAST_BAR, (HEIGHT * value) / most)}h0.7V${HEIGHT}Z` : "",
  );
  return [svg("path", { class: "bars", d: shapes.join("") })];
}

/**
 * @param {string} title
 * @param {(number | null)[]} values
 * @param {number} step
 * @param {typeof line} draw
 * @param {(value: number) => string} format
 */
function chart(title, values, step, draw, format) {
  const most = Math.max(...values.map((value) => value ?? 0));
  const peak = values.some((value) => value !== null) ? `peak ${format(most)}` : "no data";
  const period = duration(step * values.length);
  const frame = { viewBox: `0 0 ${values.length} ${HEIGHT}`, preserveAspectRatio: "none" };
  return html(
    "figure",
    { class: "chart" },
    html("figcaption", {}, html("span", {}, title), html("span", {}, peak)),
    svg("svg", { ...frame, role: "img", "aria-label": `${title}, last ${period}: ${peak}` }, ...draw(values, most)),
    html("div", { class: "axis" }, html("span", {}, `${period} ago`), html("span", {}, "now")),
  );
}

/**
 * The server keeps a status for a while, so the table's newest row may be ahead of it.
 * @type {(snapshot: Snapshot) => Snapshot["status"]["newest"]}
 */
function newestOf({ layer, status, blocks: [block] }) {
  if (!block) return status.newest;
  return { position: Number(block[layer.positionColumn]), timestamp: String(block[layer.timeColumn]) };
}

/** @type {(snapshot: Snapshot) => Element} */
export function overview(snapshot) {
  const { layer, status, finalized, now, unknown } = snapshot;
  const { behind, unreadable } = status;
  const absent = unreadable || unknown.blocks ? UNKNOWN : NONE;
  const uncharted = unknown.changes ?? unknown.timeline ?? unknown.blocks ?? unknown.anchor;
  const newest = newestOf(snapshot);
  // The search finds no block in a store that has only events.
  /** @type {(position: number) => Element | string} */
  const shown = (position) => (snapshot.chain?.name === "events" ? String(position) : idLink(layer.unit, position));
  const { step, lag, stored } = historyOf(snapshot);
  return card(
    layer.name,
    layer.title,
    status.network,
    definitions("figures", [
      [`Newest ${layer.unit}`, newest ? shown(newest.position) : absent],
      ["Finalized", String(finalized ?? NONE)],
      ["Behind node", behind === null ? UNKNOWN : counted(behind, layer.unit)],
      ["Lag", newest ? duration(now - secondsOf(newest.timestamp)) : absent],
    ]),
    html(
      "div",
      { class: "charts" },
      uncharted ? unknownNote(uncharted) : chart("Lag", lag, step, line, duration),
      !unknown.changes && chart(`${capitalized(layer.unit)}s per ${duration(step)}`, stored, step, bars, grouped),
    ),
    unreadable && html("p", { class: "problem" }, `Its blocks cannot be read: ${unreadable}`),
  );
}
