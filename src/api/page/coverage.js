// Each loader's coverage as a strip. What is not due is left blank, and does not count.

/** @import { Covered, LoaderStatus, Range, Snapshot } from "./types.js" */
import { html } from "./dom.js";
import { counted, described, words } from "./format.js";
import { card, definitions, note } from "./parts.js";
import { hullOf, merged, sizeOf } from "./ranges.js";

/** A worse state is drawn over a better one, and none is narrower than can be seen. */
const DUE = /** @type {const} */ (["done", "in_progress", "missing", "unavailable", "failed"]);
const NOT_DUE = /** @type {const} */ (["left_out", "expired"]);

/** Ranges that are closer than this share of a strip are drawn as one. */
const RESOLUTION = 1 / 1000;

/** @type {(state: string) => string} */
const classOf = (state) => state.replace("_", "-");

/** @type {(states: Record<Covered, Range[]>, shown: Range, snapshot: Snapshot) => Element} */
function strip(states, shown, { layer, finalized }) {
  const size = sizeOf([shown]);
  /** @type {(positions: number) => string} */
  const share = (positions) => `${((100 * positions) / size).toFixed(3)}%`;
  const pieces = DUE.flatMap((state) =>
    merged(states[state], size * RESOLUTION).map(({ start, end }) =>
      html("i", {
        class: classOf(state),
        style: `--from: ${share(start - shown.start)}; --size: ${share(end - start)}`,
        title: `${words(state)}: ${described(layer.unit, [{ start, end }])}`,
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
  const sizes = DUE.map((state) => `${counted(sizeOf(states[state]), layer.unit)} ${words(state)}`);
  return html("span", { class: "strip", role: "img", "aria-label": sizes.join(", ") }, ...pieces, mark);
}

/** @type {(loader: LoaderStatus, shown: Range, snapshot: Snapshot) => Element} */
function loaderRow(loader, shown, snapshot) {
  const { name, unit } = snapshot.layer;
  const { coverage, percent, narrowed } = loader;
  /** @type {[string, Range[]][]} */
  const sets = [...DUE, ...NOT_DUE].map((state) => [words(state), coverage[state]]);
  sets.push(["some validators", narrowed]);
  const share = html("span", {}, percent === null ? "none due" : `${percent}%`);
  return html(
    "details",
    { id: `${name}-${loader.name}`, class: "loader" },
    html("summary", {}, html("span", {}, loader.name), strip(coverage, shown, snapshot), share),
    definitions(
      "fields",
      sets.filter(([, set]) => set.length > 0).map(([state, set]) => [state, described(unit, set)]),
    ),
  );
}

/** @type {(snapshot: Snapshot) => Element} */
function layerStrips(snapshot) {
  const { layer, status } = snapshot;
  const id = `${layer.name}-coverage`;
  const title = html("h3", {}, layer.title);
  const shown = hullOf(status.loaders.flatMap(({ coverage }) => DUE.flatMap((state) => coverage[state])));
  if (!shown) return html("div", { id }, title, note("Nothing is indexed yet."));
  const ends = [shown.start, shown.end - 1].map((position) => html("span", {}, `${layer.unit} ${position}`));
  return html(
    "div",
    { id },
    html("div", { class: "scale" }, title, html("div", { class: "axis" }, ...ends)),
    ...status.loaders.map((loader) => loaderRow(loader, shown, snapshot)),
  );
}

/** @type {(snapshots: Snapshot[]) => Element} */
export function coverage(snapshots) {
  const keys = [...DUE, "not_due", "finalized"].map((state) =>
    html("span", {}, html("i", { class: classOf(state) }), words(state)),
  );
  return card("coverage", "Coverage", html("span", { class: "legend" }, ...keys), ...snapshots.map(layerStrips));
}
