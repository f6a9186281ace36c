// The cards of the dashboard, in their order.

/** @import { Child } from "./dom.js" */
/** @import { Reading } from "./types.js" */
/** @import { Watch } from "./watched.js" */
import { coverage } from "./coverage.js";
import { html } from "./dom.js";
import { findings } from "./findings.js";
import { overview } from "./overview.js";
import { card, note } from "./parts.js";
import { missedSlots, recentBlocks, reorgs } from "./recent.js";
import { watchCard } from "./watched.js";

/** @type {(id: string, ...cards: Child[]) => Element} */
const row = (id, ...cards) => html("div", { id, class: "row" }, ...cards);

/** @type {(reading: Reading, watch: Watch | undefined) => Child[]} */
export function dashboard({ status, snapshots, coins }, watch) {
  if (snapshots.length === 0) {
    return [card("empty", "Nothing is indexed yet", null, note("This page fills as chainkeep sync stores blocks."))];
  }
  const consensus = snapshots.find(({ layer }) => layer.name === "consensus");
  return [
    row("layers", ...snapshots.map(overview)),
    watch && watchCard(watch, coins.staked),
    coverage(snapshots),
    findings(snapshots, status.command_notes),
    row("recent", ...snapshots.map(recentBlocks)),
    row("mishaps", consensus && missedSlots(consensus), reorgs(snapshots)),
  ];
}
