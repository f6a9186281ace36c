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
import { type RunningChainkeep, runChainkeep, runSuccessfully, startChainkeep } from "./support/chainkeep.ts";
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
import { SIDE_BY_SIDE, startStores } from "./support/store-servers.ts";
import { kindOf, schemaName, storeArguments } from "./support/stores.ts";
import { readColumns, readLayer, select, sourceOf } from "./support/tables.ts";

const { stores } = await startStores();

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

/** Runs `migrate`, and kills it at the change of this number, counted from 0. False if it has fewer. */
async function killUpgrade(store: string, change: number): Promise<boolean> {
  const kind = kindOf(store);
  if (kind === "parquet") {
    // Just before each swap of folders, and just after.
    const strike = change % 2 === 0 ? `${change / 2} exchange` : `${(change + 1) / 2} any`;
    const env = withDiskFaults(realpathSync(store), { DISK_STRIKE: `crash ${strike} 1` });
    return (await runChainkeep(["migrate", "--store", realpathSync(store)], { env })).signal === "SIGKILL";
  }
  let seen = 0;
  const relayed = await relayTo(store, (sent) => {
    if (CHANGES[kind].test(sent) && seen++ === change) running.child.kill("SIGKILL");
    return undefined;
  });
  const running: RunningChainkeep = startChainkeep(["migrate", ...storeArguments(relayed)]);
  return (await running.finished).signal === "SIGKILL";
}

suite("a store of format 1", SIDE_BY_SIDE, () => {
  for (const { kind, newStore } of stores) {
    test(`${kind}: verbs that only read change nothing, and work or name the command that upgrades it`, async () => {
      const store = newStore();
      await restoreOldStore(store);
      assert.match((await run(store, "status")).stdout, /^execution\.blocks +[\d.]+% +blocks \d+ to /m);
      assert.match((await run(store, "doctor")).stdout, /upgrade .*chainkeep migrate --store /);
      for (const verb of [["verify"], ["serve", "--listen", "0"]]) {
        const result = await runChainkeep([...verb, ...storeArguments(store)], { timeoutMs: 60_000 });
        assertRefused(result, /must first be upgraded to format 2; run: chainkeep migrate --store /);
      }
      assert.equal((await settingsOf(store)).format_version, "1");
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

    test(`${kind}: two upgrades at once both succeed`, async () => {
      const store = newStore();
      const { assertKept } = await restoreOldStore(store);
      await Promise.all([run(store, "migrate"), run(store, "migrate")]);
      await Promise.all([assertKept(), assertUpgraded(store)]);
    });

    test(`${kind}: an upgrade refuses a worker that stays, and waits for one that leaves`, async () => {
      const store = newStore();
      await restoreOldStore(store);
      const release = await holdClaim(store);
      assertFailed(await runChainkeep(["migrate", ...storeArguments(store)]), /another chainkeep is at work.*stop it/);
      assert.equal((await settingsOf(store)).format_version, "1");

      await using waiting = startWorkload(["migrate", ...storeArguments(store)]);
      await eventually(() => assert.match(waiting.log(), /waiting for other workers/));
      await release();
      assert.equal((await waiting.finished).code, 0, waiting.log());
      await assertUpgraded(store);
    });

    test(`${kind}: an upgrade that is killed at any of its steps is finished by the next run`, async () => {
      const left = new Set<unknown>();
      for (let change = 0; ; change++) {
        const store = newStore();
        const { assertKept } = await restoreOldStore(store);
        if (!(await killUpgrade(store, change))) break;
        left.add((await eventually(() => settingsOf(store))).upgrade_steps_done);
        await run(store, "migrate");
        await Promise.all([assertKept(), assertUpgraded(store)]);
      }
      assert.ok(left.has("0") && left.has("1"), `no kill fell in each step: ${[...left]}`);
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

    if (kind === "parquet") continue;
    test(`${kind}: after the upgrade, the server refuses a commit as format 1 makes it`, async () => {
      const store = newStore();
      await restoreOldStore(store);
      await run(store, "migrate");
      const name = nameOf(store);
      const committing =
        kind === "postgres"
          ? psql(store, `INSERT INTO ${name}.changes VALUES (9, 'blocks', 'load', 'appended', 54, 54, now())`)
          : askClickHouse(
              store,
              `INSERT INTO ${name}_data.ledger (entry, sequence, deadline) VALUES ('head', 99, 1e10)`,
            );
      await assert.rejects(committing, /upgrade.chainkeep/);
    });
  }
});
