// The joined devnet in each kind of store, with every loader, behind a client that asks all three and compares.

import assert from "node:assert/strict";
import { sync } from "../commands.ts";
import { expectedExecutionTables } from "../execution/oracle.ts";
import { expectedTables } from "../oracle.ts";
import type { Row } from "../rows.ts";
import { ALL_LOADERS, isStartSlotOfEpoch } from "../staking/checks.ts";
import { keepDevnet } from "../staking/nodes.ts";
import { expectedStakingTables } from "../staking/oracle.ts";
import { STAKING_TABLES } from "../staking/tables.ts";
import { startStores } from "../store-servers.ts";
import { type Json, type Query, serveStore } from "./client.ts";
import type { TableName } from "./forms.ts";

const SLOTS_PER_EPOCH = 8;

/** The chain has no whole day, and so no books. */
export const LOADERS = [
  ...ALL_LOADERS.split(","),
  "queued_deposits",
  "next_consolidations",
  "leaving_validators",
  "proposer_payments",
];

/**
 * Where a table ends, from the finalized slot, if not just after it. Duties come by whole epochs, and how they were
 * done is known only from later blocks.
 */
const ENDS: Record<string, number> = {
  proposer_duties: SLOTS_PER_EPOCH,
  committees: SLOTS_PER_EPOCH,
  sync_committees: SLOTS_PER_EPOCH,
  sync_participation: 0,
  attestation_duties: -SLOTS_PER_EPOCH,
  attestation_rewards: -SLOTS_PER_EPOCH,
  ideal_attestation_rewards: -SLOTS_PER_EPOCH,
};

/** Without what tells one run from another. */
export function comparable(body: Json): Json {
  return JSON.parse(JSON.stringify(body), (key, value) => {
    if (/^(now|worker_id|size_bytes|\w+_at)$/.test(key)) return undefined;
    return key.endsWith("_cursor") && value ? withoutTime(value) : value;
  });
}

/** A cursor names the time of its store's last change. With 0 in its place, any store takes it. */
function withoutTime(cursor: string): string {
  const text = Buffer.from(cursor, "hex").toString();
  return Buffer.from(text.replace(/^(.*\n\S+ \S* \S+ \S+ )\d+/, (_, before) => `${before}0`)).toString("hex");
}

export async function startThreeStores() {
  const [devnet, { stores }] = await Promise.all([keepDevnet({ joined: true }), startStores()]);
  const rpc = String(devnet.rpc);
  const flags = {
    rpc,
    loaders: LOADERS.join(),
    "validator-mode": "epoch",
    // One chunk, as each commit to ClickHouse is costly.
    "chunk-size": 200,
  };
  const served = await Promise.all(
    stores.map(async ({ kind, newStore }) => {
      const store = await sync(devnet, { ...flags, store: newStore() });
      return { kind, store, api: await serveStore(store) };
    }),
  );

  const endSlot = devnet.finalizedSlot + SLOTS_PER_EPOCH;
  const staking = await expectedStakingTables(devnet, { endSlot, snapshots: isStartSlotOfEpoch });
  for (const table of STAKING_TABLES)
    staking[table] = staking[table].filter(({ slot }) => Number(slot) < devnet.finalizedSlot + (ENDS[table] ?? 1));
  const named = (schema: string, tables: object) =>
    Object.entries(tables).map(([name, rows]) => [`${schema}.${name}`, rows]);
  const oracle: Record<TableName, Row[]> = Object.fromEntries([
    ...named("consensus", { ...(await expectedTables(devnet)), ...staking }),
    ...named("execution", await expectedExecutionTables(rpc)),
  ]);

  async function agreed(what: string, ask: (api: (typeof served)[number]["api"]) => Promise<Json>): Promise<Json> {
    const bodies = await Promise.all(served.map(({ api }) => ask(api)));
    for (const [index, { kind }] of served.entries()) {
      try {
        assert.deepEqual(comparable(bodies[index]), comparable(bodies[0]));
      } catch (difference) {
        assert.fail(`${what} differs between ${kind} and Parquet: ${(difference as Error).message}`);
      }
    }
    return JSON.parse(JSON.stringify(bodies[0]), (key, value) =>
      key.endsWith("_cursor") && value ? withoutTime(value) : value,
    );
  }

  const all = {
    get: (path: string, query?: Query) => agreed(path, (api) => api.get(path, query)),
    refusal: (target: string, status: number, code: string) =>
      agreed(target, (api) => api.refusal(target, status, code)),
  };
  return { devnet, rpc, served, oracle, all };
}

export type ThreeStores = Awaited<ReturnType<typeof startThreeStores>>;
