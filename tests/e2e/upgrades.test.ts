// The way from format 1: who takes it, who is told to, and what happens to other workers and after a kill.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { suite, test } from "node:test";
import { askClickHouse } from "../../tools/databases/clickhouse-client.ts";
import { withDiskFaults } from "../simulation/disk-faults.ts";
import { setFormatVersion } from "./support/administration.ts";
import {
  type RunningChainkeep,
  type RunResult,
  runChainkeep,
  runSuccessfully,
  startChainkeep,
} from "./support/chainkeep.ts";
import { afterTest } from "./support/cleanup.ts";
import { assertFailed, assertRefused } from "./support/commands.ts";
import { assertCoverageFitsChunks } from "./support/coverage.ts";
import { readNamed } from "./support/fixtures/record.ts";
import { assertRecorded, restoreFixture } from "./support/fixtures/restore.ts";
import { startAnvilChain } from "./support/follow-chains.ts";
import { EXECUTION } from "./support/follow-layers.ts";
import { follow, startingAt } from "./support/follow-process.ts";
import { untilStored } from "./support/follow-store.ts";
import { eventually } from "./support/follow-waiting.ts";
import { startWorkload } from "./support/operating/workload.ts";
import { psql } from "./support/postgres.ts";
import { relayTo } from "./support/relay.ts";
import { documented, typeIn } from "./support/schema-page.ts";
import { FULL_SIZE, SIDE_BY_SIDE, startStores } from "./support/store-servers.ts";
import { kindOf, schemaName, storeArguments } from "./support/stores.ts";
import { readColumns, readLayer, select, sourceOf } from "./support/tables.ts";

const { stores } = await startStores();

const IF_FULL_SIZE = { skip: !FULL_SIZE && "it needs a store for each kill; set CHAINKEEP_TEST_FULL_SIZE" };

const nameOf = (store: string) => schemaName(store, "execution");
const run = (store: string, ...verb: string[]) => runSuccessfully([...verb, ...storeArguments(store)]);

/** The fixture's execution layer alone, which takes the same steps with a fifth of the tables. */
async function restoreOldStore(store: string) {
  const kind = kindOf(store);
  const withoutConsensus = (dump: Buffer) =>
    Buffer.from(JSON.stringify(JSON.parse(String(dump)).filter((sql: string) => /^[A-Z ]+\w+_execution/.test(sql))));
  const recorded = await restoreFixture("format-1", store, kind === "clickhouse" ? withoutConsensus : undefined);
  if (kind === "postgres") await psql(store, `DROP SCHEMA ${schemaName(store)} CASCADE`);
  if (kind === "parquet") {
    for (const folder of ["consensus", ".chainkeep/consensus"]) rmSync(join(store, folder), { recursive: true });
  }
  const tables = Object.keys(recorded).filter((name) => name.startsWith("execution."));
  return { assertKept: async () => assertRecorded(await readNamed(store, tables), recorded) };
}

async function settingsOf(store: string): Promise<Record<string, unknown>> {
  const { store_info } = await readLayer(store, "execution", ["store_info"]);
  return Object.fromEntries(store_info.map(({ name, value }) => [name, value]));
}

const stepsDone = async (store: string) => (await eventually(() => settingsOf(store))).upgrade_steps_done;

async function assertUpgraded(store: string): Promise<void> {
  const settings = await settingsOf(store);
  assert.deepEqual(Object.keys(settings), ["chunk_size", "format_version", "network_id", "network_name"]);
  assert.equal(settings.format_version, "2");
  await assertCoverageFitsChunks(EXECUTION, store);
  await run(store, "verify");
}

async function dropTable(store: string, table: string): Promise<void> {
  if (kindOf(store) === "parquet") return rmSync(join(store, "execution", table), { recursive: true });
  if (kindOf(store) === "postgres") return void (await psql(store, `DROP TABLE ${nameOf(store)}.${table}`));
  for (const suffix of ["", "_data"]) await askClickHouse(store, `DROP TABLE ${nameOf(store)}${suffix}.${table} SYNC`);
}

const HOLD_CLAIM = `
import fcntl, sys
claims = open(sys.argv[1], "w")
fcntl.lockf(claims, fcntl.LOCK_EX, 100, 100)
print(flush=True)
sys.stdin.read()`;

/** As a worker that is at work does. Gives the way to end the claim. */
async function holdClaim(store: string): Promise<() => unknown> {
  if (kindOf(store) === "parquet") {
    const holder = spawn("python", ["-c", HOLD_CLAIM, join(store, ".chainkeep/execution/blocks.claims")]);
    afterTest(() => holder.kill());
    await once(holder.stdout, "data");
    return () => holder.kill();
  }
  if (kindOf(store) === "postgres") {
    const leases = `${nameOf(store)}.chainkeep_leases`;
    await psql(store, `INSERT INTO ${leases} VALUES (1, 'other', 'blocks', '[100,200)', now() + interval '1 hour')`);
    return () => psql(store, `DELETE FROM ${leases}`);
  }
  const leases = `${nameOf(store)}_data.leases`;
  await askClickHouse(store, `INSERT INTO ${leases} VALUES (now() + INTERVAL 1 HOUR, 1, 'blocks', 100, 200, false)`);
  return () => askClickHouse(store, `TRUNCATE TABLE ${leases}`);
}

/** The statements with which a database's upgrade begins, makes or records a step. */
const CHANGES = {
  postgres: /COMMIT\0|CREATE TRIGGER|DELETE FROM/,
  clickhouse: /^POST \S*INSERT\S*ledger|ADD CONSTRAINT|ALTER TABLE \S+`logs`|REPLACE VIEW \S+`checkpoints`/,
};

function wasKilled({ signal, code, stderr }: RunResult): boolean {
  assert.ok(signal === "SIGKILL" || code === 0, stderr);
  return signal === "SIGKILL";
}

/** Runs `migrate`, and kills it at the change of this number, counted from 0. False if it has fewer, and succeeds. */
async function killUpgrade(store: string, change: number): Promise<boolean> {
  const kind = kindOf(store);
  if (kind === "parquet") {
    // Just before each swap of folders, and just after.
    const strike = change % 2 === 0 ? `${change / 2} exchange` : `${(change + 1) / 2} any`;
    const env = withDiskFaults(realpathSync(store), { DISK_STRIKE: `crash ${strike} 1` });
    return wasKilled(await runChainkeep(["migrate", "--store", realpathSync(store)], { env }));
  }
  let seen = 0;
  const relayed = await relayTo(store, (sent) => {
    // The next request shows that the server has made the change, so no test reads the store too early.
    if (seen > change && (kind === "postgres" || sent.startsWith("POST "))) running.child.kill("SIGKILL");
    if (CHANGES[kind].test(sent)) seen++;
    return undefined;
  });
  const running: RunningChainkeep = startChainkeep(["migrate", ...storeArguments(relayed)]);
  return wasKilled(await running.finished);
}

/** Kills one upgrade after another, each a change further on, until one ends. Gives the steps that each had done. */
async function killUpgradesInTurn(store: string): Promise<unknown[]> {
  const left: unknown[] = [];
  for (let change = 0; await killUpgrade(store, change); ) {
    const done = await stepsDone(store);
    // A run starts at the first step that is not done, and counts its changes from there.
    change = done === left.at(-1) ? change + 1 : 0;
    left.push(done);
  }
  return left;
}

function assertKilledInEachStep(left: unknown[]): void {
  assert.ok(left.includes("0") && left.includes("1"), `no kill fell in each step: ${left}`);
}

async function assertOnlyRead(store: string): Promise<void> {
  assert.match((await run(store, "status")).stdout, /^execution\.blocks +[\d.]+% +blocks \d+ to /m);
  assert.match((await run(store, "doctor")).stdout, /upgrade .*chainkeep migrate --store /);
  for (const verb of [["verify"], ["serve", "--listen", "0"]]) {
    const result = await runChainkeep([...verb, ...storeArguments(store)], { timeoutMs: 60_000 });
    assertRefused(result, /must first be upgraded to format 2; run: chainkeep migrate --store /);
  }
  assert.equal((await settingsOf(store)).format_version, "1");
}

function commitAsFormat1(store: string): Promise<string> {
  const name = nameOf(store);
  return kindOf(store) === "postgres"
    ? psql(store, `INSERT INTO ${name}.changes VALUES (9, 'blocks', 'load', 'appended', 54, 54, now())`)
    : askClickHouse(store, `INSERT INTO ${name}_data.ledger (entry, sequence, deadline) VALUES ('head', 99, 1e10)`);
}

suite("a store of format 1", SIDE_BY_SIDE, () => {
  for (const { kind, newStore } of stores) {
    test(`${kind}: before, during and after its upgrade`, async (context) => {
      const store = newStore();
      const { assertKept } = await restoreOldStore(store);
      const migrate = ["migrate", ...storeArguments(store)];

      await context.test("verbs that only read change nothing, and work or name the command that upgrades it", () =>
        assertOnlyRead(store),
      );

      const release = await holdClaim(store);
      await context.test("an upgrade refuses a worker that stays", async () => {
        assertFailed(await runChainkeep(migrate), /another chainkeep is at work.*stop it/);
        assert.equal((await settingsOf(store)).format_version, "1");
      });

      await context.test("two upgrades at once wait for a worker that leaves, and both succeed", async () => {
        await using one = startWorkload(migrate);
        await using other = startWorkload(migrate);
        for (const { log } of [one, other]) await eventually(() => assert.match(log(), /waiting for other workers/));
        await release();
        for (const { finished, log } of [one, other]) assert.equal((await finished).code, 0, log());
        await Promise.all([assertKept(), assertUpgraded(store)]);
      });

      if (kind === "parquet") return;
      await context.test("the server then refuses a commit as format 1 makes it", () =>
        assert.rejects(commitAsFormat1(store), /upgrade.chainkeep/),
      );
    });

    test(`${kind}: a verb that writes upgrades it, and adds a table that it lacks`, async () => {
      const store = newStore();
      await restoreOldStore(store);
      await dropTable(store, "withdrawals");
      await run(store, "maintain", "reset", "--status", "failed");
      assert.equal((await settingsOf(store)).format_version, "2");
      const columns = documented("execution", "withdrawals").columns;
      assert.deepEqual(
        (await readColumns(store, "execution")).withdrawals,
        columns.map((column) => [column.name, typeIn(kind, "execution", "withdrawals", column)]),
      );
      assert.deepEqual(await select(store, `SELECT * FROM ${sourceOf(store, "withdrawals", "execution")}`), []);
      if (kind === "parquet") assert.match(readFileSync(join(store, "views.sql"), "utf8"), /execution\."withdrawals"/);
    });

    test(`${kind}: an upgrade that is killed at each of its steps in turn is finished in the end`, async () => {
      const store = newStore();
      const { assertKept } = await restoreOldStore(store);
      assertKilledInEachStep(await killUpgradesInTurn(store));
      await Promise.all([assertKept(), assertUpgraded(store)]);
    });

    test(`${kind}: an upgrade that is killed at any one step is finished by the next run`, IF_FULL_SIZE, async () => {
      const left: unknown[] = [];
      for (let change = 0; ; change++) {
        const store = newStore();
        const { assertKept } = await restoreOldStore(store);
        if (!(await killUpgrade(store, change))) break;
        left.push(await stepsDone(store));
        await run(store, "migrate");
        await Promise.all([assertKept(), assertUpgraded(store)]);
      }
      assertKilledInEachStep(left);
    });

    test(`${kind}: a follower stops at its next commit once a later version has upgraded the store`, async (context) => {
      const chain = await startAnvilChain({ head: 3, stalled: true });
      context.after(() => chain.close());
      const store = newStore();
      const follower = follow(chain, { ...startingAt(chain, 1), store });
      await untilStored(chain, store, await chain.head());
      await setFormatVersion(store, 3, "execution");
      await chain.grow(1);
      const blocks = async () => (await readLayer(store, "execution", ["blocks"])).blocks.length;
      await eventually(async () => assert.ok(follower.log().includes("format 3") || (await blocks()) > 3));
      assert.equal(await blocks(), 3);
      assertFailed(await follower.finished, /has format 3.*upgrade chainkeep/);
    });
  }
});
