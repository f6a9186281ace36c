// Each loader's coverage as a strip. The states mean what they do in cli/coverage_strip.cpp.

/** @import { LoaderStatus, Range, Snapshot } from "./types.js" */
import { html } from "./dom.js";
import { counted, described } from "./format.js";
import { card, definitions, note } from "./parts.js";
import { hullOf, merged, sizeOf, without } from "./ranges.js";

/** A worse state is drawn over a better one, and none is narrower than can be seen. */
const STATES = /** @type {const} */ (["done", "in progress", "missing", "failed"]);

/** Ranges that are closer than this share of a strip are drawn as one. */
const RESOLUTION = 1 / 1000;

/** @typedef {Record<typeof STATES[number], Range[]>} States */

/** @type {(state: string) => string} */
const classOf = (state) => state.replace(" ", "-");

/** @type {(loader: LoaderStatus, shown: Range) => States} */
function statesOf({ findings, derived, loaded, claimed }, shown) {
  const failed = merged(findings.filter(({ kind }) => kind === "failed"));
  const missing = without([shown], [...failed, ...derived, ...loaded, ...claimed]);
  return {
    done: without(derived, failed),
    "in progress": without([shown], [...failed, ...derived, ...missing]),
    missing,
    failed,
  };
}

/** @type {(loader: LoaderStatus) => Range[]} */
function extentOf({ checkpoint, loaded, derived, claimed, findings }) {
  const begun = checkpoint ? [{ start: checkpoint.start, end: checkpoint.next_raw }] : [];
  return [...begun, ...loaded, ...derived, ...claimed, ...findings];
}

/** @type {(states: States, shown: Range, snapshot: Snapshot) => Element} */
function strip(states, shown, { layer, finalized }) {
  const size = sizeOf([shown]);
  /** @type {(positions: number) => string} */
  const share = (positions) => `${((100 * positions) / size).toFixed(3)}%`;
  const pieces = STATES.flatMap((state) =>
    merged(states[state], size * RESOLUTION).map(({ start, end }) =>
      html("i", {
        class: classOf(state),
        style: `--from: ${share(start - shown.start)}; --size: ${share(end - start)}`,
        title: `${state}: ${described(layer.unit, [{ start, end }])}`,
      }),
    ),
  );
  const mark =
    finalized !== null &&
    finalized >= shown.start &&
    html("i", {
      class: "finalized",
      style: `--from: ${share(Math.min(finalized + 1, shown.end) - shown.start)}`,
      title: `finalized: ${layer.unit} ${finalized}`,
    });
  const sizes = STATES.map((state) => `${counted(sizeOf(states[state]), layer.unit)} ${state}`);
  return html("span", { class: "strip", role: "img", "aria-label": sizes.join(", ") }, ...pieces, mark);
}

/** @type {(loader: LoaderStatus, shown: Range, snapshot: Snapshot) => Element} */
function loaderRow(loader, shown, snapshot) {
  const { name, unit } = snapshot.layer;
  const states = statesOf(loader, shown);
  // Rounded down, so that 100% means all.
  const percent = Math.floor((1000 * sizeOf(states.done)) / sizeOf([shown])) / 10;
  const lists = Object.entries({ ...states, "some validators": loader.narrowed }).filter(([, set]) => set.length > 0);
  return html(
    "details",
    { id: `${name}-${loader.name}`, class: "loader" },
    html("summary", {}, html("span", {}, loader.name), strip(states, shown, snapshot), html("span", {}, `${percent}%`)),
    definitions(
      "fields",
      lists.map(([state, set]) => [state, described(unit, set)]),
    ),
  );
}

/** @type {(snapshot: Snapshot) => Element} */
function layerStrips(snapshot) {
  const { layer, status } = snapshot;
  const title = html("h3", {}, layer.title);
  const shown = hullOf(status.loaders.flatMap(extentOf));
  if (!shown) return html("div", {}, title, note("Nothing is indexed yet."));
  const ends = [shown.start, shown.end - 1].map((position) => html("span", {}, `${layer.unit} ${position}`));
  return html(
    "div",
    {},
    html("div", { class: "scale" }, title, html("div", { class: "axis" }, ...ends)),
    ...status.loaders.map((loader) => loaderRow(loader, shown, snapshot)),
  );
}

/** @type {(snapshots: Snapshot[]) => Element} */
export function coverage(snapshots) {
  const keys = [...STATES, "finalized"].map((state) => html("span", {}, html("i", { class: classOf(state) }), state));
  return card("coverage", "Coverage", html("span", { class: "legend" }, ...keys), ...snapshots.map(layerStrips));
}
