// Whether a follower's memory, descriptors, threads and files stay flat: `node bench/endurance.ts [--minutes 20]`.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { type Server, send, startServer } from "../tests/e2e/support/api/server.ts";
import { fetchArguments } from "../tests/e2e/support/commands.ts";
import { beaconChainOf, executionChainAt } from "../tests/e2e/support/follow-chains.ts";
import { untilStored } from "../tests/e2e/support/follow-store.ts";
import { eventually } from "../tests/e2e/support/follow-waiting.ts";
import { scratchDirectory } from "../tests/e2e/support/scratch.ts";
import { ALL_LOADERS } from "../tests/e2e/support/staking/checks.ts";
import { readTable } from "../tests/e2e/support/tables.ts";
import { type JoinedDevnet, startDevnet } from "../tools/devnet/devnet.ts";
import { count, parsedOrExit } from "./flags.ts";
import { type Footprint, footprintOf, tableFolders } from "./footprint.ts";
import { median } from "./median.ts";
import { table } from "./report.ts";

const SLOT_MS = 500;
const CHUNK_SIZE = 100;
const SLOTS_PER_REORG = 37;
const SLOTS_PER_SAMPLE = 4;
const LOG_SHOWN = 1000;
/** The run is judged by quarters, of which the first is for pools and caches to fill. */
const QUARTERS = 4;

const REQUESTS = [
  "/v1/status",
  "/v1/execution/blocks/latest",
  "/v1/execution/logs?order=desc",
  "/v1/consensus/slots/latest",
  "/v1/consensus/validators/61",
  "/v1/tables/consensus/attestations?order=desc",
  "/v1/changes?layer=consensus",
];

interface Minute {
  finalizedSlot: number;
  samples: Footprint[];
}

const valuesOf = (minutes: Minute[], measure: keyof Footprint) =>
  minutes.flatMap(({ samples }) => samples.map((sample) => sample[measure]));

async function untilCaughtUp(devnet: JoinedDevnet, store: string): Promise<void> {
  for (const chain of [beaconChainOf(devnet), executionChainAt(devnet.rpc)]) {
    await untilStored(chain, store, await chain.head());
  }
  await eventually(async () => {
    const checkpoints = await readTable(store, "checkpoints");
    const behind = checkpoints.filter((row) => Number(row.next_slot) <= devnet.finalizedSlot);
    assert.deepEqual(behind, [], "loaders are behind the finalized block");
  });
}

async function runMinute(devnet: JoinedDevnet, server: Server, store: string): Promise<Minute> {
  const samples: Footprint[] = [];
  for (const end = performance.now() + 60_000; performance.now() < end; ) {
    const slotEnd = sleep(SLOT_MS);
    const depth = 1 + (devnet.headSlot % 3);
    if (devnet.headSlot % SLOTS_PER_REORG === 0) await devnet.reorg({ depth, length: depth + 1 });
    else await devnet.addSlot();
    const path = REQUESTS[devnet.headSlot % REQUESTS.length] ?? assert.fail();
    const { status, bytes } = await send(server, path);
    assert.equal(status, 200, `${path}: ${bytes}`);
    await slotEnd;
    if (devnet.headSlot % SLOTS_PER_SAMPLE === 0) samples.push(footprintOf(server.pid, store));
  }
  return { finalizedSlot: devnet.finalizedSlot, samples };
}

/** Each measure rises and falls with the work in hand, so a leak shows in its least value. */
function growthIn(minutes: Minute[], tables: number): string[] {
  const quarter = Math.floor(minutes.length / QUARTERS);
  const [early, late] = [minutes.slice(quarter, 2 * quarter), minutes.slice(-quarter)];
  const chunks = Math.ceil(((late[0]?.finalizedSlot ?? 0) - (early[0]?.finalizedSlot ?? 0)) / CHUNK_SIZE);
  const allowed: Footprint = {
    "RSS MiB": Math.min(...valuesOf(early, "RSS MiB")) / 10,
    // A follower this busy is seldom caught idle, so its least count wanders by ten.
    "Open files": median(valuesOf(early, "Open files")) - Math.min(...valuesOf(early, "Open files")),
    // Each thread keeps the connections of its last burst for a while.
    Sockets: Math.min(...valuesOf(early, "Threads")),
    Threads: 2,
    "Table files": tables * chunks,
    "Working files": tables * chunks,
  };
  return (Object.keys(allowed) as (keyof Footprint)[]).flatMap((measure) => {
    const [before, after] = [Math.min(...valuesOf(early, measure)), Math.min(...valuesOf(late, measure))];
    return after - before <= allowed[measure] ? [] : [`${measure} grew from ${before} to ${after}`];
  });
}

function minutesTable(minutes: Minute[]): string {
  const measures = Object.keys(minutes[0]?.samples[0] ?? {}) as (keyof Footprint)[];
  const rows = minutes.map((minute, index) => [
    String(index + 1),
    String(minute.finalizedSlot),
    ...measures.map((measure) => {
      const values = valuesOf([minute], measure);
      return `${Math.min(...values)} to ${Math.max(...values)}`;
    }),
  ]);
  return table(["Minute", "Finalized slot", ...measures], 0, rows);
}

function describeFiles(store: string): string {
  const tables = tableFolders(store).map((folder) => `${relative(store, folder)} ${readdirSync(folder).length}`);
  return `Files at the end: ${tables.join(", ")}`;
}

const length = parsedOrExit("usage: node bench/endurance.ts [--minutes N]", () => {
  const { values } = parseArgs({ options: { minutes: { type: "string", default: "20" } } });
  return count("minutes", values.minutes, QUARTERS);
});

const devnet = await startDevnet({ joined: true });
const store = scratchDirectory();
const flags = {
  store,
  rpc: devnet.rpc,
  "start-slot": 0,
  "start-block": 0,
  loaders: ALL_LOADERS,
  "validator-mode": "epoch",
  "chunk-size": CHUNK_SIZE,
  // The hourly merge would fall outside the run.
  "merge-at": CHUNK_SIZE,
  "retry-for": undefined,
};
const server = await startServer(["sync", "--follow", "--serve", ...fetchArguments(devnet, flags)], {
  env: { METRICS_ENABLED: "true", METRICS_PORT: "0" },
  timeoutMs: 0,
});
const minutes: Minute[] = [];
try {
  await untilCaughtUp(devnet, store);
  while (minutes.length < length) {
    minutes.push(await runMinute(devnet, server, store));
    console.error(minutesTable(minutes).split("\n").at(-1));
  }
  // A follower that had stopped working would be flat too.
  await untilCaughtUp(devnet, store);
} finally {
  const { code, stderr } = await server.stop();
  await devnet.close();
  if (code !== 0) {
    console.error(`bench: chainkeep ended with ${code ?? "a signal"}:\n${stderr.slice(-LOG_SHOWN)}`);
    process.exitCode = 1;
  }
}

const growth = growthIn(minutes, tableFolders(store).length);
console.log([minutesTable(minutes), describeFiles(store), growth.join("\n") || "Nothing grew."].join("\n\n"));
if (growth.length > 0) process.exitCode = 1;
