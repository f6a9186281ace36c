// The newest blocks of each layer, missed slots and reorgs.

/** @import { Column } from "./parts.js" */
/** @import { Row, Snapshot } from "./types.js" */
import { html } from "./dom.js";
import { counted, described, grouped, secondsOf, shortened } from "./format.js";
import { age, badge, card, hexLink, idLink, note, rows, table, unknownNote } from "./parts.js";
import { RECENT_ROWS } from "./snapshot.js";

const MOST_MISSED = 48;

/** @type {(row: Row) => boolean} */
const isMissed = (row) => row.status === "missed";

/** @type {(snapshot: Snapshot) => Column<Row>[]} */
const slotColumns = ({ now }) => [
  ["Slot", (row) => idLink("slot", row.slot)],
  ["Age", (row) => age(row.slot_timestamp, now), "number"],
  ["Root", (row) => (isMissed(row) ? "" : hexLink(row.block_root)), "optional"],
  ["Proposer", (row) => (isMissed(row) ? "" : idLink("validator", row.proposer_index)), "number"],
  ["Txs", (row) => String(row.transactions_count ?? ""), "number optional"],
  ["Graffiti", (row) => (isMissed(row) ? badge("warn", "missed") : graffiti(String(row.graffiti_text ?? ""))), "rest"],
];

/** @type {(text: string) => Element} */
const graffiti = (text) => html("bdi", { title: text }, text);

/** @type {(snapshot: Snapshot) => Column<Row>[]} */
const blockColumns = ({ now }) => [
  ["Block", (row) => idLink("block", row.block_number)],
  ["Age", (row) => age(row.block_timestamp, now), "number"],
  ["Hash", (row) => hexLink(row.block_hash), "optional"],
  ["Txs", (row) => String(row.transactions_count), "number"],
  ["Logs", (row) => String(row.logs_count), "number optional"],
  ["Gas used", (row) => grouped(Number(row.gas_used)), "number"],
  ["Verified", (row) => (row.verified ? "yes" : badge("warn", "no")), "number"],
];

/** @type {(snapshot: Snapshot) => Column<Row>[]} */
const eventBlockColumns = ({ now }) => [
  ["Block", (row) => String(row.block_number)],
  ["Age", (row) => age(row.block_timestamp, now), "number"],
  ["Hash", (row) => html("span", { class: "hex" }, shortened(String(row.block_hash))), "optional"],
  ["Events", (row) => String(row.log_count), "number"],
];

/** @type {(snapshot: Snapshot) => Element} */
export function recentBlocks(snapshot) {
  const { layer, timeline, blocks, unknown } = snapshot;
  const newest = timeline.slice(0, RECENT_ROWS).map((row) => {
    const block = blocks.find((one) => one[layer.positionColumn] === row[layer.positionColumn]);
    return { ...row, ...block };
  });
  const ofBlocks = snapshot.chain?.name === "events" ? eventBlockColumns : blockColumns;
  const columns = (layer.unit === "slot" ? slotColumns : ofBlocks)(snapshot);
  const reason = unknown.timeline ?? unknown.blocks;
  const content = reason ? unknownNote(reason) : newest.length > 0 ? table(columns, newest) : note("None yet.");
  return card(`recent-${layer.unit}s`, `Recent ${layer.unit}s`, layer.name, content);
}

/** @type {(snapshot: Snapshot) => Element} */
export function missedSlots({ timeline, unknown }) {
  if (unknown.timeline) return card("missed", "Missed slots", null, unknownNote(unknown.timeline));
  const missed = timeline.filter(isMissed);
  const links = missed.slice(0, MOST_MISSED).map(({ slot }) => idLink("slot", slot));
  return card(
    "missed",
    "Missed slots",
    timeline.length > 0 && `${missed.length} of the last ${counted(timeline.length, "stored slot")}`,
    missed.length > 0
      ? rows(html("p", { class: "chips" }, ...links, missed.length > MOST_MISSED && "…"))
      : note("None."),
  );
}

/** @type {(snapshots: Snapshot[]) => Element} */
export function reorgs(snapshots) {
  const all = snapshots
    // Blocks and events each log the same reorg.
    .flatMap(({ layer, chain, now, reorgs }) =>
      reorgs.filter((row) => row.loader_name === chain?.name).map((row) => ({ unit: layer.unit, now, row })),
    )
    .sort((a, b) => secondsOf(b.row.detected_at) - secondsOf(a.row.detected_at));
  /** @type {Column<typeof all[number]>[]} */
  const columns = [
    [
      "Replaced",
      ({ unit, row }) =>
        described(unit, [{ start: Number(row[`start_${unit}`]), end: Number(row[`end_${unit}`]) + 1 }]),
    ],
    ["Age", ({ row, now }) => age(row.detected_at, now), "number"],
    ["Depth", ({ row }) => String(row.depth), "number"],
    ["Old head", ({ row }) => hexLink(row.old_head_hash), "optional"],
    ["New head", ({ row }) => hexLink(row.new_head_hash), "optional"],
  ];
  const doubts = snapshots.flatMap(({ layer, unknown }) =>
    unknown.reorgs ? unknownNote(`of the ${layer.name} layer: ${unknown.reorgs}`) : [],
  );
  const known = all.length > 0 ? table(columns, all) : doubts.length === 0 && note("None seen.");
  return card("reorgs", "Reorgs", null, known, ...doubts);
}
