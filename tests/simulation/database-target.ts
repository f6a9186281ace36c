// A store in a database, behind a relay that kills the client or cuts its connection at any one of its messages.

import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { askClickHouse } from "../../tools/databases/clickhouse-client.ts";
import { type Database, HOST } from "../../tools/databases/database.ts";
import { startChainkeep } from "../e2e/support/chainkeep.ts";
import { CLICKHOUSE } from "../e2e/support/clickhouse.ts";
import { POSTGRES, psql } from "../e2e/support/postgres.ts";
import { kindOf, newStoreIn, reachedBy, type Schema, schemaName, storeArguments } from "../e2e/support/stores.ts";
import { betweenCommits, readColumns, sourceOf } from "../e2e/support/tables.ts";
import type { Dice } from "./dice.ts";
import { type Outcome, QUIET, type Target, timeoutMs } from "./target.ts";

const DIALECTS = {
  postgres: {
    engine: POSTGRES,
    commit: /COMMIT\0/,
    /** About how many messages a commit takes, and the creation of a store. */
    messages: { commit: 60, creation: 80 },
    /** The first message of a prune, and about how many come before its commit and after it. */
    prune: { start: /pruning/, messages: [50, 8] },
    steps: {
      COMMIT: /COMMIT\0/,
      "a partition's end": /DETACH |DROP |COMMENT ON TABLE [^;]*expired/,
      "CREATE or ALTER": /CREATE |ALTER /,
      "BEGIN and DELETE": /BEGIN/,
      "a lease": /chainkeep_leases/,
      "the start of a COPY": /COPY /,
      "the rows of a COPY": /^[dc]\0/,
      "a state table's change": /INSERT |DELETE |UPDATE |pg_notify/,
      "a read or a lock": /SELECT /,
    },
    async isCreated(store: string, name: string) {
      return (await psql(store, `SELECT to_regclass('${name}.store_info')`)).trim() !== "";
    },
    endLeases: (store: string, name: string) =>
      psql(store, `DO $$ BEGIN DELETE FROM ${name}.chainkeep_leases; EXCEPTION WHEN undefined_table THEN END $$`),
    drop: (store: string, name: string) => psql(store, `DROP SCHEMA IF EXISTS ${name} CASCADE`),
  },
  clickhouse: {
    engine: CLICKHOUSE,
    commit: /^POST \S*INSERT\S*ledger/,
    messages: { commit: 16, creation: 40 },
    prune: { start: /create_table_query/, messages: [8, 50] },
    steps: {
      CREATE: /CREATE/,
      "a lease": /leases/,
      "an entry in the ledger": /^POST \S*INSERT\S*ledger/,
      transformer_progress: /INSERT\S*transformer_progress/,
      "an insert of rows": /^POST \S*INSERT/,
      "a sweep": /DELETE|ALTER/,
      "a read": /SELECT/,
    },
    isCreated: async (store: string, name: string) =>
      (await askClickHouse(store, `EXISTS ${name}.store_info`)) === "1\n",
    endLeases: (store: string, name: string) => askClickHouse(store, `TRUNCATE TABLE IF EXISTS ${name}_data.leases`),
    async drop(store: string, name: string) {
      for (const each of [name, `${name}_data`]) await askClickHouse(store, `DROP DATABASE IF EXISTS ${each} SYNC`);
    },
  },
};

type Dialect = (typeof DIALECTS)[keyof typeof DIALECTS];

/** Sees each message, and says what befalls the one that the dice choose. */
function strikerOf({ commit, messages, prune, steps }: Dialect, dice: Dice, isPrune = false) {
  let commitsLeft = dice.pick("commits", isPrune ? [0, 1] : [0, 0, 1, 1, 2, 2, 3, 3, 4, 5]);
  const atCommit = dice.chance("at the commit", 25);
  const most = isPrune ? prune.messages[commitsLeft] : commitsLeft === 0 ? messages.creation : messages.commit;
  let messagesLeft = atCommit ? 1 : dice.between("count", 1, most);
  let hasBegun = !isPrune;
  return (sent: string) => {
    hasBegun ||= prune.start.test(sent);
    if (!hasBegun) return undefined;
    const counts = commitsLeft <= 0 && (!atCommit || commit.test(sent));
    if (commit.test(sent)) commitsLeft--;
    if (!counts || --messagesLeft !== 0) return undefined;
    const [name = "a handshake or a body"] = Object.entries(steps).find(([, pattern]) => pattern.test(sent)) ?? [];
    const [kills, arrives] = [dice.chance("kills", 65), dice.chance("arrives", 50)];
    return {
      effect: kills ? "crash" : "cut connection",
      step: `${arrives ? "after" : "before"} ${name}`,
      kills,
      arrives,
    };
  };
}

type Watch = (sent: string) => { arrives: boolean } | undefined;

/** For one process. Its end waits until the server has had all that was sent. */
async function startRelay(store: string, watch: Watch): Promise<{ store: string; close(): Promise<unknown> }> {
  const { hostname, port } = new URL(store);
  const connections: Promise<unknown>[] = [];
  const relay = createServer({ noDelay: true }, (client) => {
    const server = connect({ host: hostname, port: Number(port), noDelay: true });
    client.on("data", (bytes) => {
      const strike = watch(bytes.toString("latin1"));
      if (strike?.arrives !== false) server.write(bytes);
      if (strike) client.destroy();
    });
    server.on("data", (bytes) => client.writable && client.write(bytes));
    // The server still gets what was sent before the end.
    client.on("error", () => client.destroy()).on("close", () => server.end());
    server.on("error", () => server.destroy()).on("close", () => client.end());
    connections.push(new Promise((resolve) => server.on("close", resolve)));
  });
  await once(relay.listen(0, HOST), "listening");
  return {
    store: reachedBy(store, { port: String((relay.address() as AddressInfo).port) }),
    close: () => Promise.all([relay.close(), ...connections]),
  };
}

async function partitionsBelow(store: string, name: string, floor: number): Promise<string[]> {
  const names = await psql(
    store,
    `SELECT relname FROM pg_class WHERE relnamespace = '${name}'::regnamespace AND relkind = 'r' AND (relname ~ 'expired'
       OR relname ~ '^raw_blocks_' AND substring(pg_get_expr(relpartbound, oid) FROM 'TO \\(''(\\d+)')::int <= ${floor})`,
  );
  return names.split("\n").filter(Boolean);
}

export async function databaseTarget(database: Database, schema: Schema): Promise<Target> {
  const store = newStoreIn(database);
  const name = schemaName(store, schema);
  const dialect = kindOf(store) === "postgres" ? DIALECTS.postgres : DIALECTS.clickhouse;

  let isCreated = false;
  return {
    async run(args, { strikes, isPrune, stop }): Promise<Outcome> {
      const striker = strikes && strikerOf(dialect, strikes, isPrune);
      let strike: Outcome["strike"];
      const relay = await startRelay(store, (sent) => {
        const now = striker?.(sent);
        if (now?.kills) child.kill("SIGKILL");
        strike ??= now;
        return now;
      });
      const { child, finished } = startChainkeep([...args, ...storeArguments(relay.store)], { env: QUIET, timeoutMs });
      stop?.addEventListener("abort", () => child.kill());
      const result = await finished;
      await relay.close();
      // In place of the wait for a dead worker's leases to run out.
      if (strike) await dialect.endLeases(store, name);
      return { ...result, strike };
    },
    isDurable: () => true,
    async read(selection) {
      isCreated ||= await dialect.isCreated(store, name);
      if (!isCreated) return undefined;
      return betweenCommits(store, schema, async () => {
        const readings = Object.entries(selection);
        const created = readings.some(([, { mayBeAbsent }]) => mayBeAbsent) ? await readColumns(store, schema) : {};
        const present = readings.filter(([table, { mayBeAbsent }]) => !mayBeAbsent || table in created);
        const statements = present.map(
          ([table, { columns, key }]) =>
            `SELECT "${columns.join('", "')}" FROM ${sourceOf(store, table, schema)} ORDER BY ${key}`,
        );
        const results = await dialect.engine.selectAll(store, statements);
        return Object.fromEntries([
          ...readings.map(([table]) => [table, []]),
          ...present.map(([table, { inCommonForm }], index) => [table, inCommonForm(results[index] ?? [])]),
        ]);
      });
    },
    // ClickHouse keeps the rows while any other seed has a query running.
    leftovers: kindOf(store) === "postgres" ? (floor) => partitionsBelow(store, name, floor) : undefined,
    close: async () => void (await dialect.drop(store, name)),
  };
}
