// What chainkeep prints for people and scripts: status, forks, the schema and progress.

import assert from "node:assert/strict";
import { globSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { SHORT_HEAD_SLOT } from "../../tools/devnet/devnet.ts";
import { CHAINKEEP, type RunResult, runChainkeep, runSuccessfully } from "./support/chainkeep.ts";
import { assertRefused, BAD_USAGE, FAILURE, fetchArguments, load, sync, trySync, within } from "./support/commands.ts";
import { eventually } from "./support/follow-waiting.ts";
import { runProgram } from "./support/program.ts";
import { BLOCK_TABLES, hex } from "./support/rows.ts";
import { block, when } from "./support/rules.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { proxyTo } from "./support/servers.ts";
import { startTestbed } from "./support/testbed.ts";

const { devnet } = await startTestbed({ headSlot: SHORT_HEAD_SLOT });
const { config, genesisTime } = devnet.chain.genesis.state;
const SLOTS_PER_EPOCH = 8;

const store = await sync(devnet, within([2, 8]));
await load(devnet, { ...within([8, 10]), store });
await sync(devnet, { ...within([12, 15]), "no-raw": true, "skip-senders": true, store });

/** Each line of the output, with the padding between its columns taken out. */
async function linesOf(...args: string[]): Promise<string[]> {
  return linesIn(await runSuccessfully(args));
}

function linesIn({ stdout }: RunResult): string[] {
  return stdout.trimEnd().replace(/ +/g, " ").replace(/^ /gm, "").split("\n");
}

function timeOf(slot: number): string {
  return new Date(genesisTime * 1000 + slot * config.SLOT_DURATION_MS).toISOString().replace(".000", "");
}

const REPROCESS = `chainkeep transform reprocess --start-slot 8 --end-slot 10 --loaders blocks --store ${store}`;
const dateOf = (slot: number) => timeOf(slot).slice(0, 10);

test("status tells what a store holds and lacks", async () => {
  const result = await runChainkeep(["status", "--store", store]);
  assert.equal(result.code, FAILURE);
  const [heading, names, line = "", ...rest] = linesIn(result);
  assert.equal(heading, `devnet in ${store}, finalized at slot ${devnet.finalizedSlot}`);
  assert.equal(names, "loader done range dates lag size");
  const days = Math.floor((Date.now() - Date.parse(timeOf(14))) / 86_400_000);
  const lag = `(${days - 1}|${days})d`;
  // 9 of the 11 slots that were asked for are derived.
  assert.match(
    line,
    new RegExp(`^consensus.blocks 81.8% slots 2 to 14 ${dateOf(2)} to ${dateOf(14)} ${lag} \\d+ KiB$`),
  );
  assert.deepEqual(rest, [
    "left out: slots 10 to 11",
    "without replies: slots 12 to 14",
    "without senders: slots 12 to 14",
    "consensus.blocks, slots 8 to 9: untransformed: these slots are loaded, and not yet derived",
    REPROCESS,
    "1 fault",
  ]);
});

test("status --json tells the same, with exclusive ends", async () => {
  const { code, stdout } = await runChainkeep(["status", "--json", "--store", store]);
  assert.equal(code, FAILURE);
  const range = (start: number, end: number) => ({ start, end });
  const fault = (kind: string, cause: string, command: string) => ({
    layer: "consensus",
    loader: "blocks",
    kind,
    cause,
    fault: true,
    command,
  });
  const files = [...BLOCK_TABLES, "raw_blocks"].flatMap((table) =>
    globSync(join(store, "consensus", table, "*.parquet")),
  );
  const size_bytes = files.reduce((sum, file) => sum + statSync(file).size, 0);
  const blocks = {
    name: "blocks",
    checkpoint: { start: 2, next: 8, next_raw: 10, finalized: devnet.finalizedSlot },
    loaded: [range(2, 10), range(12, 15)],
    derived: [range(2, 8), range(12, 15)],
    underived: [range(8, 10)],
    claimed: [],
    pending: [],
    without_raw: [range(12, 15)],
    without_senders: [range(12, 15)],
    narrowed: [],
    raw_expired: [],
    unlinked: [],
    coverage: {
      done: [range(2, 8), range(12, 15)],
      in_progress: [],
      missing: [range(8, 10)],
      failed: [],
      unavailable: [],
      left_out: [range(10, 12)],
      expired: [],
    },
    percent: 81.8,
    first_time: timeOf(2),
    last_time: timeOf(14),
    size_bytes,
    findings: [
      { ...range(8, 10), ...fault("untransformed", "these slots are loaded, and not yet derived", REPROCESS) },
    ],
  };
  const newest = { position: 14, timestamp: timeOf(14) };
  assert.deepEqual(JSON.parse(stdout), {
    consensus: {
      network: "devnet",
      chunk_size: 100,
      newest,
      unreadable: null,
      head: null,
      behind: null,
      size_bytes,
      loaders: [blocks],
    },
    verdict: {
      state: "faults",
      title: "1 fault",
      detail: null,
      ok: false,
      since: null,
      stalled: false,
      faults: 1,
      progress: null,
    },
  });
});

for (const [source, flags] of Object.entries({ node: ["--beacon", devnet.url], store: ["--store", store] })) {
  test(`fork list gives the schedule from a ${source}`, async () => {
    const forks = config.forksAscendingEpochOrder.map(({ name, version, epoch }) => {
      const slot = epoch * SLOTS_PER_EPOCH;
      return `${name} ${hex(version)} ${epoch === Infinity ? "- - not scheduled" : `${epoch} ${slot} ${timeOf(slot)}`}`;
    });
    assert.deepEqual(await linesOf("fork", "list", ...flags), ["fork version epoch slot starts", ...forks]);
  });
}

test("fork info names the fork on either side of its first slot", async () => {
  const report = (slot: number) => [
    "network devnet",
    `slot ${slot}`,
    `epoch ${Math.floor(slot / SLOTS_PER_EPOCH)}`,
    `time ${timeOf(slot)}`,
    `fork ${config.getForkName(slot)}`,
    `version ${hex(config.getForkVersion(slot))}`,
  ];
  const epoch = config.DENEB_FORK_EPOCH;
  const slot = epoch * SLOTS_PER_EPOCH;
  assert.deepEqual(await linesOf("fork", "info", "--store", store, "--slot", String(slot - 1)), report(slot - 1));
  assert.deepEqual(await linesOf("fork", "info", "--store", store, "--epoch", String(epoch)), report(slot));
});

test("fork info needs a slot or an epoch", async () => {
  assertRefused(await runChainkeep(["fork", "info", "--store", store]), /give --slot or --epoch/, BAD_USAGE);
});

test("docs/schema.md is the output of chainkeep schema", async () => {
  const page = readFileSync(resolve(import.meta.dirname, "../../docs/schema.md"), "utf8");
  assert.equal(page, (await runSuccessfully(["schema"])).stdout);
});

test("a terminal gets a progress bar with rate and time left, and a pipe gets none", async () => {
  const transcript = join(scratchDirectory(), "transcript");
  const bar = /\[=*> *\] [1-9]\d*\/24 slots, [\d.]+\/s, \w+ left/;
  // No job holds all the chunks, so some are done while the last block waits for the bar.
  const untilDrawn = () => eventually(() => assert.match(readFileSync(transcript, "utf8"), bar));
  const node = await proxyTo(
    devnet,
    when(block([23]), (_, forward) => untilDrawn().then(() => forward())),
  );
  const flags = { ...within([0, 24]), "chunk-size": 1, workers: 1 };
  const command = `"$CHAINKEEP" sync ${fetchArguments(node, flags).join(" ")}`;
  const [terminal, piped] = await Promise.all([
    runProgram("script", ["--quiet", "--flush", "--return", "--command", command, transcript], { CHAINKEEP }),
    trySync(node, flags),
  ]);
  assert.equal(terminal.code, 0, terminal.stdout);
  assert.match(terminal.stdout, bar);
  assert.match(piped.stderr, /24 slots done/);
  assert.doesNotMatch(piped.stderr, /\r/);
});
