// beacon-indexer's runbook, walked with its `.env`, its three workloads, its SQL and its commands.

import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { askClickHouse } from "../../tools/databases/clickhouse-client.ts";
import { GENESIS_TIME, SECONDS_PER_SLOT } from "../../tools/devnet/network.ts";
import { HANG, startProxy } from "../../tools/devnet/proxy.ts";
import { slotsOf } from "./support/changes.ts";
import { FAILURE, type Range, slotsIn, sync } from "./support/commands.ts";
import { eventually } from "./support/follow-waiting.ts";
import { assertModelsWork } from "./support/operating/dbt.ts";
import { assertSameDerivedRows, deploymentOf, LOADERS, SLOT_DELAY } from "./support/operating/deployment.ts";
import { fromManual, type Statement, WITH_MANUAL } from "./support/operating/manual.ts";
import { untilProbe } from "./support/operating/metrics.ts";
import type { Workload } from "./support/operating/workload.ts";
import { expectedTables } from "./support/oracle.ts";
import { assertSameRows, type Row } from "./support/rows.ts";
import { block, slotsAskedOf, when } from "./support/rules.ts";
import { keepDevnet, refusing, rewriting } from "./support/staking/nodes.ts";
import { expectedStakingTables } from "./support/staking/oracle.ts";
import { startStores } from "./support/store-servers.ts";
import { newStoreIn, schemaName } from "./support/stores.ts";
import { readTable, select } from "./support/tables.ts";

const [devnet, { clickhouse, stores }] = await Promise.all([keepDevnet({ headSlot: 211 }), startStores()]);
const HISTORY: Range = [0, 200];
const SECOND_CHUNK: Range = [100, 200];
const LAST_SLOT_OF_DAY = 99;

// The runbook looks at the last 45 days, so the node tells a recent genesis, at the same time of day. It is on the last
// day of a month, so that the chain lies in two months whatever today's date is.
const DAY = 86_400;
const firstOfMonth = new Date((Math.floor(Date.now() / 1000 / DAY) - 2) * DAY * 1000).setUTCDate(1) / 1000;
const genesisTime = firstOfMonth - DAY + (GENESIS_TIME % DAY);
const timeOf = (slot: number) => new Date((genesisTime + slot * SECONDS_PER_SLOT) * 1000).toISOString();
const dayOf = (slot: number) => timeOf(slot).slice(0, "YYYY-MM-DD".length);
const recentGenesis = rewriting((data: object) => ({ ...data, genesis_time: String(genesisTime) }));

const faults = { refused: [] as number[], unanswered: [] as number[] };
const node = await startProxy(devnet.url, (request, forward) => {
  if (block(faults.unanswered)(request)) return HANG;
  if (block(faults.refused)(request)) return refusing(500, "out of order")(request, forward);
  return when(({ path }) => path.endsWith("/genesis"), recentGenesis)(request, forward);
});
after(() => node.close());

const frontier = () => devnet.headSlot - SLOT_DELAY;
const cleanSync = () => sync(node, { loaders: LOADERS.join(), "end-slot": frontier() + 1 });

/** Every loader is derived up to the frontier, with no gap from where it began. */
function untilCaughtUp(store: string): Promise<void> {
  return eventually(async () => {
    const ends = (await readTable(store, "checkpoints")).map((row) => [row.loader_name, row.next_slot]);
    for (const loader of LOADERS) assert.equal(Object.fromEntries(ends)[loader], frontier() + 1, loader);
  });
}

describe("on ClickHouse", () => {
  const store = clickhouse.killable ? clickhouse.url : newStoreIn(clickhouse);
  const { start, attempt, run, runDailyJob } = deploymentOf(node, store);
  const ask = (name: Statement, range = HISTORY) => select(store, fromManual(name, store, range));
  const valuesOf = async (name: Statement, range = HISTORY) => (await ask(name, range)).map(Object.values);
  const running = new AsyncDisposableStack();
  after(() => running.disposeAsync());
  let realtime: Workload;
  let transformer: Workload;

  const damage = (slot: number) =>
    askClickHouse(store, `ALTER TABLE ${schemaName(store)}_data.blocks UPDATE graffiti = '0x' WHERE slot = ${slot}`, {
      mutations_sync: "2",
    });

  /** Damages a row of the chunk, which `repair` must bring back by replacing that chunk and no other. */
  async function assertMends(chunk: Range, repair: () => Promise<unknown>): Promise<void> {
    const [blocks, changes] = await Promise.all([readTable(store, "blocks"), readTable(store, "changes")]);
    await damage(chunk[0] + 10);
    assert.notDeepEqual(await readTable(store, "blocks"), blocks);
    await repair();
    const added = await eventually(async () => {
      const rows = (await readTable(store, "changes")).slice(changes.length);
      const ofBlocks = rows.filter(({ loader_name, stage }) => loader_name === "blocks" && stage === "transform");
      assert.deepEqual(slotsOf(ofBlocks), slotsIn(chunk));
      return ofBlocks;
    });
    assert.deepEqual(new Set(added.map(({ kind }) => kind)), new Set(["replaced"]));
    assertSameRows(await readTable(store, "blocks"), blocks, "blocks");
  }

  test("the three workloads start from the .env, side by side", async () => {
    realtime = running.use(start("load realtime"));
    transformer = running.use(start("transform run --continuous"));
    await untilProbe(realtime, "ready", 200);
    await Promise.all([runDailyJob(), devnet.addSlots(2)]);
    await untilCaughtUp(store);
    for (const workload of [realtime, transformer]) {
      await untilProbe(workload, "health", 200);
      assert.match(workload.log(), /ignoring PARQUET_COMPRESSION, ELECTRA_START_SLOT, TRANSFORM_CHUNKS_PER_BATCH,/);
    }
  });

  test("health: the raw frontier is the slot delay behind the head", WITH_MANUAL, async () => {
    const { data_column_sidecars } = await expectedStakingTables(devnet, { startSlot: 192, endSlot: frontier() + 1 });
    const lastWithBlobs = Number(data_column_sidecars.at(-1)?.slot);
    const entry = (slot: number) => [slot, Date.parse(timeOf(slot))];
    const rows = (await ask("raw frontier")).map((row) => [row.t, [row.max_slot, Date.parse(String(row.latest))]]);
    assert.deepEqual(Object.fromEntries(rows), {
      raw_blocks: entry(frontier()),
      raw_rewards: entry(frontier()),
      raw_data_column_sidecars: entry(lastWithBlobs),
      raw_validators: entry(LAST_SLOT_OF_DAY),
    });
  });

  test("gaps: the SQL lists the chunks before the follower's start, and the daily snapshot", WITH_MANUAL, async () => {
    const missing = ["blocks", "data_column_sidecars", "rewards"].flatMap((loader) => [
      [loader, 0, 99],
      [loader, 100, 199],
    ]);
    assert.deepEqual(await valuesOf("missing chunks"), missing);
    assert.deepEqual(await valuesOf("snapshots by day"), [[dayOf(LAST_SLOT_OF_DAY), 1]]);
  });

  test("gaps: maintain check finds chunks that have no row", async () => {
    const { code, stdout } = await attempt("maintain check --start-slot 0 --end-slot 200 --detailed");
    assert.equal(code, FAILURE, stdout);
    assert.match(stdout, /consensus\.blocks, slots 0 to 191/);
  });

  test("gaps: a backfill leaves the chunk that the node refuses as failed", async () => {
    // A follower would mend it before anyone could look.
    await realtime.stop();
    faults.refused = [20];
    const { code, stderr } = await attempt("load backfill --retry-for 0");
    faults.refused = [];
    assert.equal(code, FAILURE, stderr);
    const { stdout } = await attempt("maintain check --start-slot 0 --end-slot 200 --detailed");
    assert.match(stdout, /consensus\.blocks, slots 0 to 99.*out of order/);
  });

  test("gaps: the SQL shows that chunk's status", WITH_MANUAL, async () => {
    const ofBlocks = (await valuesOf("chunks by status")).filter(([loader]) => loader === "blocks");
    assert.deepEqual(ofBlocks, [
      ["blocks", "completed", 1, 100, 199],
      ["blocks", "failed", 1, 0, 99],
    ]);
  });

  test("repair: reset makes it pending, and fix fills it", async () => {
    assert.match((await run("maintain reset --start-slot 0 --end-slot 200")).stdout, /slots 0 to 99: pending again/);
    await run("maintain fix --start-slot 0 --end-slot 200");
    realtime = running.use(start("load realtime"));
    await untilCaughtUp(store);
    await eventually(() => run("maintain check --start-slot 0 --end-slot 200 --detailed"));
  });

  test("corrupt range: a dry run changes nothing, and a forced fix replaces the chunk", async () => {
    const command = "maintain fix --start-slot 0 --end-slot 100 --force --loaders blocks";
    await assertMends([0, 100], async () => {
      const damaged = await readTable(store, "blocks");
      assert.match((await run(`${command} --dry-run`)).stdout, /blocks, slots 0 to 99: would be fetched again/);
      assertSameRows(await readTable(store, "blocks"), damaged, "blocks");
      await run(command);
    });
  });

  test("corrupt range: the SQL then finds no gap, one payload a slot, and all completed", WITH_MANUAL, async () => {
    assert.deepEqual(await ask("missing chunks", SECOND_CHUNK), []);
    assert.deepEqual(await ask("payload variants"), []);
    assert.deepEqual(await valuesOf("blocks by status"), [["blocks", "completed", 2]]);
  });

  test("deriving again: the runbook's DELETE fails on the view, and harms nothing", WITH_MANUAL, async () => {
    const blocks = await readTable(store, "blocks");
    await assert.rejects(askClickHouse(store, fromManual("delete rows", store, SECOND_CHUNK)), /View.*mutations/i);
    assertSameRows(await readTable(store, "blocks"), blocks, "blocks");
  });

  test("deriving again: the runbook's INSERT sets the running transformer to work", WITH_MANUAL, () =>
    assertMends(SECOND_CHUNK, () => askClickHouse(store, fromManual("derive again", store, SECOND_CHUNK))),
  );

  test("deriving again: so does any row that says failed, with no request to the node", async () => {
    const asked = node.requests.length;
    const columns = "raw_table_name, start_slot, end_slot, status";
    const sql = `INSERT INTO ${schemaName(store)}.transformer_progress (${columns}) VALUES ('raw_blocks', 0, 99, 'failed')`;
    await assertMends([0, 100], () => askClickHouse(store, sql));
    assert.deepEqual(node.requests.slice(asked).filter(block(slotsIn([0, 100]))), []);
    await eventually(() => run("maintain check"));
  });

  test("deriving again: transform reprocess does it for any range", () =>
    assertMends([105, 120], () => run("transform reprocess --start-slot 105 --end-slot 120 --batch-size 10")));

  test("transform lag: the two frontiers meet", WITH_MANUAL, async () => {
    assert.deepEqual(await ask("both frontiers"), [{ raw_frontier: frontier(), transform_frontier: frontier() }]);
  });

  test("dbt: queries like its models give the oracles' rows", async () => {
    const range = { endSlot: frontier() + 1 };
    const [ofBlocks, ofStates] = await Promise.all([
      expectedTables(devnet, range),
      expectedStakingTables(devnet, range),
    ]);
    await assertModelsWork(store, { ...ofBlocks, ...ofStates } as Record<string, Row[]>, dayOf);
  });

  test("restart: after kill -9 in the middle of a chunk, no reset is needed", async () => {
    const next = frontier() + 1;
    faults.unanswered = [next];
    await devnet.addSlots(3);
    await eventually(() => assert.ok(slotsAskedOf(node).includes(next)));
    await Promise.all([realtime.kill(), transformer.kill()]);
    faults.unanswered = [];
    realtime = running.use(start("load realtime"));
    transformer = running.use(start("transform run --continuous"));
    await untilCaughtUp(store);
    const { stdout } = await run("maintain reset --start-slot 0 --end-slot 999999999 --status claimed");
    assert.match(stdout, /nothing to reset/);
  });

  test("the other verbs run from the same .env, and the store ends as a clean sync's", async () => {
    await Promise.all([realtime.stop(), transformer.stop()]);
    // A fetch reaches out to the chunk's edges, whose hashes the store knows.
    await assertMends(SECOND_CHUNK, () =>
      run("maintain reset --start-slot 105 --end-slot 120 --loaders blocks --status completed"),
    );
    assert.match((await run("maintain refresh-specs")).stdout, /parameters of devnet/);
    assert.match((await run("fork info --slot 100")).stdout, /fulu/);
    assert.match((await run("fork list")).stdout, /electra/);
    await run("transform batch --batch-size 100");
    await assertSameDerivedRows(store, await cleanSync());
  });
});

for (const { kind, newStore } of stores.filter(({ kind }) => kind !== "clickhouse")) {
  test(`on ${kind}, the workloads and a backfill end as a clean sync`, async () => {
    const store = newStore();
    const { start, run, runDailyJob } = deploymentOf(node, store);
    await using realtime = start("load realtime");
    await using transformer = start("transform run --continuous");
    await Promise.all([runDailyJob(), run("load backfill"), devnet.addSlots(2)]);
    await untilCaughtUp(store);
    await Promise.all([realtime.stop(), transformer.stop()]);
    await assertSameDerivedRows(store, await cleanSync());
    await run("maintain check");
  });
}
