// `import --from STORE` copies any store into any other, from its raw tables alone.

import assert from "node:assert/strict";
import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PASSWORD } from "../../tools/databases/database.ts";
import { type RunResult, runChainkeep } from "./support/chainkeep.ts";
import {
  assertFailed,
  BAD_USAGE,
  FAILURE,
  type Flags,
  fetchArguments,
  type Range,
  slotsIn,
  within,
} from "./support/commands.ts";
import { assertCoverageFitsChunks } from "./support/coverage.ts";
import { LogChain } from "./support/events/chain.ts";
import { assertEvents } from "./support/events/checks.ts";
import { syncEvents } from "./support/events/commands.ts";
import { MARKET, marketLogs, OTHER_TOKEN, TRANSFERS } from "./support/events/market.ts";
import { serveLogs } from "./support/events/node.ts";
import { expectedEvents } from "./support/events/oracle.ts";
import { syncRpc, withinBlocks } from "./support/execution/commands.ts";
import { type Recorded, readNamed, type Tables } from "./support/fixtures/record.ts";
import { assertRecorded, recordedIn, restoreFixture } from "./support/fixtures/restore.ts";
import { CONSENSUS, EXECUTION } from "./support/follow-layers.ts";
import { psql } from "./support/postgres.ts";
import { relayTo } from "./support/relay.ts";
import { damage } from "./support/repair/damage.ts";
import { succeedOn } from "./support/repair/findings.ts";
import { copyOf } from "./support/repair/testbed.ts";
import { assertSameTables, column, type Row, withoutCircumstances } from "./support/rows.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { SPECIAL_PASSWORD } from "./support/secrets.ts";
import { fingerprint } from "./support/store-files.ts";
import { FULL_SIZE, startStores } from "./support/store-servers.ts";
import { kindOf, newStoreIn, partsOf, reachedBy, schemaName } from "./support/stores.ts";
import { readExecutionTables } from "./support/tables.ts";

const FORMAT = "format-2";
/** They tell how a store came by its rows, which differs for a copy. */
const HISTORY = /\.(load_state_chunks|transformer_progress|coverage|checkpoints|changes|reorgs|store_info)$/;
const TIMES_OF_COPY = ["retrieved_at", "updated_at"];
const SETTINGS = ["consensus.store_info", "execution.store_info"];
const BLOCKS: Flags = { loaders: "blocks" };
/** The beginning alone, as the rest may be escaped in many ways. */
const [SECRET] = SPECIAL_PASSWORD.split(" ");

const { postgres, clickhouse } = await startStores();
const fixture = scratchDirectory();
await restoreFixture(FORMAT, fixture);
const original = await readNamed(fixture, [
  ...SETTINGS,
  ...["slots", "blocks", "attestations", "rewards"].map((table) => `consensus.${table}`),
  ...["blocks", "transactions", "logs", "traces"].map((table) => `execution.${table}`),
]);
const market = new LogChain({ logsAt: marketLogs() });

/** By default into a new store, however that ends. No run may print a password. */
async function tryCopy(source: string, flags: Flags = {}): Promise<RunResult & { store: string }> {
  const { location, name } = partsOf(source);
  const schemas = name && { "from-consensus-schema": name, "from-execution-schema": schemaName(source, "execution") };
  const store = flags.store ?? scratchDirectory();
  const settings = { from: location, ...schemas, loaders: undefined, ...flags, store };
  const result = await runChainkeep(["import", ...fetchArguments([], settings)]);
  for (const secret of [PASSWORD, SECRET]) assert.ok(!(result.stdout + result.stderr).includes(secret), result.stderr);
  return { store, ...result };
}

async function copy(source: string, flags: Flags = {}): Promise<string> {
  const { code, stdout, stderr, store } = await tryCopy(source, flags);
  assert.equal(code, 0, stdout + stderr);
  return store;
}

/** What a store of this kind holds that was filled from the nodes. */
function dataOfFixture(store: string): Recorded {
  const recorded = Object.entries(recordedIn(FORMAT, kindOf(store))).filter(([name]) => !HISTORY.test(name));
  for (const [, { columns }] of recorded) for (const name of TIMES_OF_COPY) delete columns[name];
  return Object.fromEntries(recorded);
}

/** The settings that are in force, which of a numbered series is the last. */
function inForce(settings: Row[]): Row {
  const numberOf = ({ name }: Row) => Number(String(name).match(/^(?:job|contracts)_(\d+)$/)?.[1] ?? 0);
  const ordered = settings.filter(({ name }) => name !== "chunk_size").sort((a, b) => numberOf(a) - numberOf(b));
  return Object.fromEntries(
    ordered.map(({ name, value }) => [String(name).replace(/(?<=job|contracts)_\d+$/, ""), value]),
  );
}

async function assertWholeCopy(store: string): Promise<void> {
  const expected = dataOfFixture(store);
  const tables = await readNamed(store, [...Object.keys(expected), ...SETTINGS]);
  assertRecorded(tables, expected);
  for (const name of SETTINGS) assert.deepEqual(inForce(tables[name]), inForce(original[name]));
}

const positionOf = (row: Row): number => Number(row.slot ?? row.block_number);

/** Of the original's tables, these have the rows that `keeps` chooses and no others. */
async function assertPartOfOriginal(store: string, keeps: Record<string, (position: number) => boolean>) {
  const parts = Object.entries(keeps).map(([name, keep]) => [
    name,
    original[name].filter((row) => keep(positionOf(row))),
  ]);
  const expected: Tables = structuredClone(Object.fromEntries(parts));
  assertSameTables(withoutCircumstances(await readNamed(store, Object.keys(keeps))), withoutCircumstances(expected));
}

const among =
  (...ranges: Range[]) =>
  (position: number): boolean =>
    slotsIn(...ranges).includes(position);

/** The same PostgreSQL store, for an account that can only read it. */
async function asReader(store: string): Promise<string> {
  const role = `${schemaName(store)}_reader`;
  await psql(store, `CREATE ROLE ${role} LOGIN PASSWORD $$${SPECIAL_PASSWORD}$$ IN ROLE pg_read_all_data`);
  return reachedBy(store, { username: role, password: encodeURIComponent(SPECIAL_PASSWORD) });
}

/** A database's fixture is costly to restore, so as a rule the copy that was just made stands in for it. */
async function sourceLike(copied: string): Promise<string> {
  if (!FULL_SIZE) return copied;
  const restored = newStoreIn({ url: partsOf(copied).location });
  await restoreFixture(FORMAT, restored);
  return restored;
}

test("a store with rows in every table goes through each kind of store", async (context) => {
  const [inClickHouse, inPostgres, inParquet] = [newStoreIn(clickhouse), newStoreIn(postgres), scratchDirectory()];
  const verbose = { "log-level": "debug" };

  await context.test("from Parquet, which stays as it is, to ClickHouse", async () => {
    const before = fingerprint(fixture);
    await copy(fixture, { store: inClickHouse });
    await assertWholeCopy(inClickHouse);
    assert.deepEqual(fingerprint(fixture), before);
  });

  await context.test("from ClickHouse, which is only read, to PostgreSQL", async () => {
    const verbs = new Set<string>();
    const watched = await relayTo(await sourceLike(inClickHouse), (sent) => {
      for (const verb of sent.match(/SELECT|INSERT|ALTER|CREATE|DROP|TRUNCATE|OPTIMIZE/g) ?? []) verbs.add(verb);
      return undefined;
    });
    await copy(watched, { store: inPostgres, ...verbose });
    await assertWholeCopy(inPostgres);
    assert.deepEqual([...verbs], ["SELECT"]);
  });

  await context.test("from PostgreSQL, by an account that can only read, to Parquet", async () => {
    await copy(await asReader(await sourceLike(inPostgres)), { store: inParquet, ...verbose });
    await assertWholeCopy(inParquet);
    assert.match((await succeedOn(inParquet, "status")).stdout, /validator_days, slots 16 to 49: unexplained/);
  });

  await context.test("a second run changes nothing", async () => {
    const before = fingerprint(inParquet);
    await copy(fixture, { store: inParquet });
    assert.deepEqual(fingerprint(inParquet), before);
  });

  await context.test("a trusted root proves the copy with no node", async () => {
    const root = original["consensus.blocks"].find(({ slot }) => slot === 60)?.block_root;
    const hash = original["execution.blocks"].find(({ block_number }) => block_number === 40)?.block_hash;
    const verify = async (trusted: unknown, flags?: Flags) =>
      (await succeedOn(inParquet, "verify", { "trusted-root": String(trusted), ...flags })).stdout;
    assert.match(await verify(root), new RegExp(`consensus.blocks, slots 16 to 60: tied to ${root}`));
    assert.match(await verify(hash, BLOCKS), new RegExp(`execution.blocks, blocks 16 to 40: tied to ${hash}`));
  });
});

test("range flags and --loaders narrow a copy, which may have chunks of another size", async () => {
  const [slots, blocks]: Range[] = [
    [30, 37],
    [21, 31],
  ];
  const flags = { ...within(slots), ...withinBlocks(blocks), loaders: "blocks,traces", "chunk-size": 5 };
  const store = await copy(fixture, flags);
  await assertPartOfOriginal(store, {
    "consensus.slots": among(slots),
    "consensus.attestations": among(slots),
    "consensus.rewards": among(),
    "execution.blocks": among(blocks),
    "execution.traces": among(blocks),
  });
  const { load_state_chunks } = await readExecutionTables(store, ["load_state_chunks"]);
  assert.deepEqual(
    load_state_chunks.map(({ loader_name, start_block, end_block }) => `${loader_name} ${start_block}-${end_block}`),
    ["blocks 21-24", "blocks 25-29", "blocks 30-30", "traces 21-24", "traces 25-27"],
  );
  for (const layer of [CONSENSUS, EXECUTION]) await assertCoverageFitsChunks(layer, store);
});

test("derived rows that were tampered with in the source are right in the copy", async () => {
  const source = copyOf(fixture);
  await damage(
    source,
    { table: "consensus.blocks", where: "slot = 20", set: ["proposer_index", "999"] },
    { table: "consensus.slots", where: "slot = 21" },
    { table: "consensus.rewards", where: "slot = 22", set: ["total", "1"] },
    { table: "execution.transactions", where: "true", set: ["from_address", "to_address"] },
    { table: "execution.logs", where: "log_index = 0" },
  );
  const store = await copy(source, { loaders: "blocks,rewards" });
  const tables = [
    "consensus.blocks",
    "consensus.slots",
    "consensus.rewards",
    "execution.transactions",
    "execution.logs",
  ];
  await assertPartOfOriginal(store, Object.fromEntries(tables.map((name) => [name, () => true])));
});

test("a raw row that was tampered with or is missing is named, and the other chunks are copied", async () => {
  const source = copyOf(fixture);
  const tampering: [string, string] = ["payload", "regexp_replace(payload, '00000000', '00000001')"];
  await damage(
    source,
    { table: "consensus.raw_blocks", where: "slot = 20", set: tampering },
    { table: "consensus.raw_blocks", where: "slot = 52" },
    { table: "execution.raw_blocks", where: "block_number = 20" },
    { table: "execution.raw_blocks", where: "block_number = 36", set: tampering },
  );
  const { code, stdout, stderr, store } = await tryCopy(source, BLOCKS);
  assert.equal(code, FAILURE, stderr);
  for (const place of ["at slot 20", "before slot 53", "before block 21", "at block 36"])
    assert.match(stderr, new RegExp(`${place}\\b`));
  assert.match(stdout, /left for sync: /);
  await assertPartOfOriginal(store, {
    "consensus.slots": (slot) => !among([16, 32], [48, 64])(slot),
    "execution.blocks": (number) => !among([16, 48])(number),
  });

  await copy(fixture, { ...BLOCKS, store });
  await assertPartOfOriginal(store, { "consensus.slots": () => true, "execution.blocks": () => true });
});

test("what the source has without raw replies is named and left for sync", async () => {
  const node = await serveLogs(market, 19);
  const source = await syncRpc(node, withinBlocks([0, 10]));
  await syncRpc(node, { store: source, ...withinBlocks([10, 20]), "no-raw": true });
  const { code, stdout, stderr, store } = await tryCopy(source);
  assert.equal(code, FAILURE, stderr);
  assert.match(stderr, /blocks 10 to 19.*raw|raw.*blocks 10 to 19/);
  assert.match(stdout, /left for sync: .*10 to 19/);
  const numbers = async () => column((await readExecutionTables(store, ["blocks"])).blocks, "block_number");
  assert.deepEqual(await numbers(), slotsIn([0, 10]));
  await syncRpc(node, { store, loaders: undefined });
  assert.deepEqual(await numbers(), slotsIn([0, 20]));
});

test("a copy is not finalized until a plain sync, which carries on with its job and fetches only what is new", async () => {
  const before = await syncEvents(await serveLogs(market, 29), MARKET, { loaders: "blocks,events", "start-block": 0 });
  const store = await copy(before.store);
  const state = async () => ({
    finalized: column((await readExecutionTables(store, ["checkpoints"])).checkpoints, "finalized_block"),
    isUnlinked: (await succeedOn(store, "status")).stdout.includes("not linked to a node's chain yet"),
  });
  assert.deepEqual(await state(), { finalized: [null, null], isUnlinked: true });

  const node = await serveLogs(market, 44);
  await syncEvents(node, undefined, { store });
  assert.deepEqual(await state(), { finalized: [44, 44], isUnlinked: false });
  await assertEvents(store, expectedEvents(market, MARKET, [0, 45]), true);
  const wholeBlocks = node.calls.filter(({ params }) => params[1] === true).map(({ params }) => Number(params[0]));
  assert.deepEqual(wholeBlocks.toSorted(), slotsIn([30, 45]));
  assert.deepEqual(node.queries, []);
});

test("a store with other contracts keeps its own, and a sync derives the source's from the copied blocks", async () => {
  const [ours, theirs] = [{ other: { ...TRANSFERS, address: OTHER_TOKEN } }, { token: TRANSFERS }];
  const node = await serveLogs(market, 29);
  const source = (await syncEvents(node, theirs, { loaders: "blocks,events", "start-block": 0 })).store;
  const { store } = await syncEvents(node, ours, { "end-block": 10 });
  const { code, stderr } = await tryCopy(source, { store });
  assert.equal(code, FAILURE, stderr);
  assert.match(stderr, /leaving out events, as the store has other contracts/);
  await assertEvents(store, expectedEvents(market, ours, [0, 10]));

  const later = await serveLogs(market, 29);
  await syncEvents(later, theirs, { store });
  await assertEvents(store, expectedEvents(market, theirs, [0, 30]), true);
  assert.deepEqual(later.queries, []);
});

/** The copy fails for this reason, and leaves a Parquet store as it was. */
async function assertNotCopied(source: string, store: string, reason: RegExp, code = FAILURE): Promise<void> {
  const before = fingerprint(store);
  assertFailed(await tryCopy(source, { store, "log-level": "debug" }), reason, code);
  assert.deepEqual(fingerprint(store), before);
}

test("a store of another network is refused, in both layers", async () => {
  const gnosis = await serveLogs(new LogChain({ id: 100, logsAt: () => [] }), 3);
  await assertNotCopied(fixture, await syncRpc(gnosis, { "start-block": 0 }), /gnosis.*1337|1337.*gnosis/);
});

test("a source of format 1 is not upgraded, and the command that does so is named", async () => {
  const source = scratchDirectory();
  await restoreFixture("format-1", source);
  const before = fingerprint(source);
  await assertNotCopied(source, scratchDirectory(), new RegExp(`chainkeep migrate --store ${source}$`));
  assert.deepEqual(fingerprint(source), before);
});

test("a store is not copied into itself, under any name", async () => {
  const alias = join(scratchDirectory(), "alias");
  symlinkSync(fixture, alias);
  for (const source of [fixture, alias]) await assertNotCopied(source, fixture, /same store|itself/, BAD_USAGE);
});

test("where there is no store, none is made", async () => {
  const [missing, empty] = [join(scratchDirectory(), "missing"), scratchDirectory()];
  for (const source of [missing, empty]) await assertNotCopied(source, scratchDirectory(), new RegExp(source));
  assert.ok(!existsSync(missing));
  assert.deepEqual(readdirSync(empty), []);
  for (const server of [postgres, clickhouse]) {
    await assertNotCopied(newStoreIn(server), scratchDirectory(), /no (chainkeep )?store|raw_blocks/);
  }
});

test("a wrong password for the source is not printed", async () => {
  for (const server of [postgres, clickhouse]) {
    const source = reachedBy(newStoreIn(server), { password: encodeURIComponent(SPECIAL_PASSWORD) });
    await assertNotCopied(source, scratchDirectory(), /password|authentication/i);
  }
});
