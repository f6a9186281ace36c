// Lag and throughput over time, worked out from the log of commits, so that they are there when the page opens.

/** @import { Snapshot } from "./types.js" */
import { secondsOf } from "./format.js";
import { without } from "./ranges.js";

/**
 * @typedef {object} History
 * @property {number} step The seconds that each value stands for. The last step holds the present.
 * @property {number[]} stored The positions committed in each step.
 * @property {(number | null)[]} lag The age of the newest position at each step's end; null while there was none.
 */

const STEPS = 60;
const STEP_SECONDS = [2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 86_400];
const HOUR = 3600;

/**
 * Those of the blocks' tables, oldest first.
 * @param {Snapshot} snapshot
 */
function commitsOf({ changes, layer, chain }) {
  return changes
    .filter((change) => change.loader_name === chain?.name && change.stage === "transform")
    .filter((change) => change.kind !== "expired")
    .map((change) => ({
      kind: change.kind,
      start: Number(change[`start_${layer.unit}`]),
      end: Number(change[`end_${layer.unit}`]) + 1,
      time: secondsOf(change.changed_at),
    }))
    .reverse();
}

/**
 * The newest position before the commits that we know of: what is stored, less what they added.
 * @type {(snapshot: Snapshot) => number | undefined}
 */
function topBefore(snapshot) {
  const appended = commitsOf(snapshot).filter(({ kind }) => kind === "appended");
  const last = without(snapshot.chain?.derived ?? [], appended).at(-1);
  return last && last.end - 1;
}

/**
 * The oldest position whose time the lag needs.
 * @type {(snapshot: Snapshot) => number}
 */
export const firstTop = (snapshot) => topBefore(snapshot) ?? (commitsOf(snapshot)[0]?.end ?? 1) - 1;

/**
 * Dates a position by the rows on either side of it. That is exact for slots, and an estimate for older blocks.
 * @type {(snapshot: Snapshot) => (position: number) => number | undefined}
 */
function clockOf({ layer, timeline, anchor }) {
  const known = [...anchor, ...timeline]
    .map((row) => ({ position: Number(row[layer.positionColumn]), time: secondsOf(row[layer.timeColumn]) }))
    .sort((a, b) => a.position - b.position);
  return (position) => {
    const below = known.findLast((one) => one.position <= position);
    const above = known.find((one) => one.position > position);
    if (!below || !above) return below?.time;
    return below.time + ((above.time - below.time) * (position - below.position)) / (above.position - below.position);
  };
}

/** @type {(snapshot: Snapshot) => History} */
export function historyOf(snapshot) {
  const { now, changes } = snapshot;
  const commits = commitsOf(snapshot);
  const began = changes.length > 0 ? secondsOf(changes.at(-1)?.changed_at) : now;
  // A store at work shows its last hour, and one at rest goes back to when it was at work.
  const isAtWork = commits.some(({ time }) => now - time < HOUR);
  const wanted = (isAtWork ? Math.min(now - began, HOUR) : now - began) / STEPS;
  const step = STEP_SECONDS.find((seconds) => seconds >= wanted) ?? Math.ceil(wanted);

  const timeOf = clockOf(snapshot);
  /** @type {History} */
  const history = { step, stored: [], lag: [] };
  let top = topBefore(snapshot);
  let next = 0;
  for (let stepsLeft = STEPS - 1; stepsLeft >= 0; stepsLeft--) {
    const end = (Math.floor(now / step) + 1 - stepsLeft) * step;
    let stored = 0;
    for (let commit = commits[next]; commit && commit.time < end; commit = commits[++next]) {
      const isRollback = commit.kind === "rolled_back";
      top = isRollback ? commit.start - 1 : Math.max(top ?? 0, commit.end - 1);
      if (!isRollback && commit.time >= end - step) stored += commit.end - commit.start;
    }
    const time = top === undefined || end <= began ? undefined : timeOf(top);
    history.stored.push(stored);
    history.lag.push(time === undefined ? null : Math.max(0, Math.min(end, now) - time));
  }
  return history;
}
