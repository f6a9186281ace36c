// Reads all that the dashboard shows. A layer's tables are read again only when its log of changes has grown.

/** @import { Activity, Layer, LayerStatus, Lists, Page, Row, Snapshot, Status } from "./types.js" */
import { get, hasCode, isFatal, messageOf } from "./api.js";
import { secondsOf } from "./format.js";
import { firstTop } from "./history.js";

/** @type {Layer[]} */
const LAYERS = [
  {
    name: "consensus",
    title: "Consensus",
    unit: "slot",
    timeline: "slots",
    positionColumn: "slot",
    timeColumn: "slot_timestamp",
  },
  {
    name: "execution",
    title: "Execution",
    unit: "block",
    timeline: "blocks",
    positionColumn: "block_number",
    timeColumn: "block_timestamp",
  },
];

export const RECENT_ROWS = 10;
const MOST_CHANGES = 2000;
const SLOTS_SEARCHED_FOR_MISSES = 256;
const MOST_REORGS = 5;

/** @type {Activity} */
const NO_ACTIVITY = { changes: [], timeline: [], blocks: [], reorgs: [], anchor: [], unknown: {} };

/** @type {(known: Snapshot) => Promise<Snapshot>} */
async function withActivity(known) {
  const { layer } = known;
  /** @type {Activity["unknown"]} */
  const unknown = {};
  /** @type {(list: keyof Lists, path: string, parameters: Parameters<typeof get>[1]) => Promise<Row[]>} */
  async function newestRows(list, path, parameters) {
    try {
      return /** @type {Page} */ (await get(path, { order: "desc", ...parameters })).data;
    } catch (error) {
      if (isFatal(error)) throw error;
      // Coverage and findings matter most when a table cannot be read.
      if (!hasCode(error, "not_indexed")) unknown[list] = messageOf(error);
      return [];
    }
  }

  const after = known.changes[0] && Number(known.changes[0].change_id);
  const added = await newestRows("changes", "changes", { layer: layer.name, after, limit: MOST_CHANGES });
  const isInDoubt = Object.keys({ ...known.unknown, ...unknown }).length > 0 || known.status.unreadable;
  if (added.length === 0 && !isInDoubt) return known;

  const changes = [...added, ...known.changes].slice(0, MOST_CHANGES);
  /** @type {(list: keyof Lists, table: string, limit: number, end?: number) => Promise<Row[]>} */
  const rowsOf = (list, table, limit, end) => newestRows(list, `tables/${layer.name}/${table}`, { limit, end });
  const hasOnlyEvents = known.chain?.name === "events";
  const [blocks, slots, reorgs, anchor] = await Promise.all([
    rowsOf("blocks", hasOnlyEvents ? "event_blocks" : "blocks", RECENT_ROWS),
    layer.timeline === "slots" ? rowsOf("timeline", "slots", SLOTS_SEARCHED_FOR_MISSES) : undefined,
    rowsOf("reorgs", "reorgs", MOST_REORGS),
    rowsOf("anchor", hasOnlyEvents ? "event_blocks" : layer.timeline, 1, firstTop({ ...known, changes }) + 1),
  ]);
  return { ...known, changes, timeline: slots ?? blocks, blocks, reorgs, anchor, unknown };
}

/** @type {(status: LayerStatus) => Snapshot["chain"]} */
function chainOf({ loaders }) {
  const chains = loaders.filter(({ name }) => name === "blocks" || name === "events");
  return chains.find(({ derived }) => derived.length > 0) ?? chains[0];
}

/**
 * One for each layer that the store has.
 * @type {(status: Status, earlier: Snapshot[]) => Promise<Snapshot[]>}
 */
export function readSnapshots({ data, now }, earlier) {
  const reads = LAYERS.flatMap((layer) => {
    const status = data[layer.name];
    if (!status) return [];
    const chain = chainOf(status);
    return withActivity({
      ...(earlier.find((one) => one.layer === layer && one.chain?.name === chain?.name) ?? NO_ACTIVITY),
      layer,
      status,
      chain,
      finalized: chain?.checkpoint?.finalized ?? null,
      now: secondsOf(now),
    });
  });
  return Promise.all(reads);
}
