// A few seeds of the fault simulation. `./dev soak` plays thousands.

import assert from "node:assert/strict";
import { test } from "node:test";
import { LOG_SOURCES } from "../simulation/events-plan.ts";
import { ENDPOINT_KINDS } from "../simulation/roles.ts";
import { simulate } from "../simulation/simulation.ts";
import { slotsIn } from "./support/commands.ts";

/** A reorg that is hidden by one orphaned header, and by a head that is older than the finalized block. */
const HARD_SEEDS = [133, 617, 808, 2379];

/** A node that answers past its head, and the rarer mishaps, each at the start of a run so that no crash comes first. */
const ENDPOINT_SEEDS = [293, 540, 993, 1424, 1494];

const CONTRACT_SEEDS = [
  39, // Two processes.
  60, // `--strict`.
  73, // A crash while the tables are created.
  112, // An orphan in place of a block that has too many logs for `eth_getLogs`.
  168, // A reorg whose first orphan has no logs.
  190, // The only endpoint turns to another network.
  335, // Two of three do, on PostgreSQL.
  336, // The only healthy endpoint lacks `eth_getLogs`.
  622, // Stored orphans lie before a range that `eth_getLogs` serves.
];

/** The slowest, which has blocks and contracts on ClickHouse, starts first. */
const SEEDS = [650, ...HARD_SEEDS, ...ENDPOINT_SEEDS, ...CONTRACT_SEEDS, ...slotsIn([1, 27])];
const JOBS = 5;

test("under seeded faults a store stays whole, and the same command converges", async (context) => {
  const failures: string[] = [];
  const tally = await simulate(SEEDS, JOBS, ({ log, failure }) => failure && failures.push(`${log}\n${failure}`));
  assert.ok(failures.length === 0, failures.join("\n\n"));
  for (const group of ["crashes", "power losses", "I/O errors", "node faults", "crashes of a prune"]) {
    context.diagnostic(`${group}: ${tally.total(group)}`);
    assert.ok(tally.total(group) > 0, `the seeds have had no ${group}`);
  }
  for (const kind of ENDPOINT_KINDS) assert.ok(tally.count("endpoints", kind) > 0, `no endpoint has been: ${kind}`);
  assert.ok(tally.count("processes at once", "2") > 0, "no seed has had two processes");
  for (const source of LOG_SOURCES) {
    const strikes = ["crashes", "I/O errors"].map((kind) =>
      tally.count(`${kind} with contracts`, `parquet, ${source}`),
    );
    assert.ok(Math.max(...strikes) > 0, `nothing has struck a run with logs from ${source}`);
  }
  assert.ok(tally.total("stores with rows from eth_getLogs") > 0, "no log has come from eth_getLogs");
});
