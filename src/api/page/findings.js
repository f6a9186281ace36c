// What is wrong with the store, why, and the command that mends it.

/** @import { Finding, Layer, Snapshot } from "./types.js" */
import { html } from "./dom.js";
import { capitalized, counted, described, words } from "./format.js";
import { badge, card, note, rows } from "./parts.js";

const SHOWN_AT_FIRST = 5;
const MOST_SHOWN = 200;

/** @typedef {Finding & { of: Layer }} Placed */

/** @type {(finding: Finding) => number} */
const urgency = ({ kind, fault }) => Number(fault) + Number(kind === "failed");

/** @type {(snapshots: Snapshot[]) => Placed[]} */
const findingsOf = (snapshots) =>
  snapshots
    .flatMap(({ layer, status }) => status.loaders.flatMap((one) => one.findings.map((it) => ({ ...it, of: layer }))))
    .sort((a, b) => urgency(b) - urgency(a));

/**
 * A line may break before a flag, and not inside one.
 * @type {(command: string) => Element}
 */
const commandLine = (command) =>
  html("code", {}, ...command.split(/( )(?=--)/).map((part) => (part === " " ? part : html("span", {}, part))));

/** @type {(finding: Placed) => Element} */
function item(finding) {
  const { of, loader, kind, fault, cause, command } = finding;
  return html(
    "div",
    { class: "finding" },
    badge(kind === "failed" ? "bad" : fault ? "warn" : "plain", words(kind)),
    html(
      "div",
      {},
      html("strong", {}, loader ? `${of.name}.${loader}` : of.name),
      finding.end > finding.start && note(described(of.unit, [finding])),
    ),
    html("div", { class: "cause" }, html("p", {}, capitalized(cause)), command && commandLine(command)),
  );
}

/**
 * `commandNotes` say what the commands still need.
 * @type {(snapshots: Snapshot[], commandNotes: string[]) => Element}
 */
export function findings(snapshots, commandNotes) {
  const all = findingsOf(snapshots);
  const rest = all.slice(SHOWN_AT_FIRST, MOST_SHOWN);
  const more =
    rest.length > 0 &&
    html(
      "details",
      {},
      html("summary", {}, counted(all.length - SHOWN_AT_FIRST, "more finding")),
      ...rest.map(item),
      all.length > MOST_SHOWN && note("chainkeep status lists the rest."),
    );
  const unreadable = snapshots.filter(({ status }) => status.unreadable);
  return card(
    "findings",
    "Findings",
    null,
    ...unreadable.map(({ layer }) =>
      html("p", { class: "problem" }, `The ${layer.name} layer's blocks cannot be read.`),
    ),
    all.length > 0 && rows(...all.slice(0, SHOWN_AT_FIRST).map(item), more),
    all.length + unreadable.length === 0 && note("None: no failures, and no gaps."),
    ...commandNotes.map(note),
  );
}
