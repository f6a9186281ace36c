// A database with beacon-indexer's raw tables, filled as it would fill them.

import { createHash } from "node:crypto";
import { askClickHouse } from "../../../../tools/databases/clickhouse-client.ts";
import type { ChainBlock } from "../../../../tools/devnet/chain.ts";
import type { Devnet } from "../../../../tools/devnet/devnet.ts";
import { type Node, type Range, slotsIn } from "../commands.ts";
import { newStoreIn, schemaName } from "../stores.ts";

const ROUTES = {
  blocks: (slot: number) => `/eth/v2/beacon/blocks/${slot}`,
  rewards: (slot: number) => `/eth/v1/beacon/rewards/blocks/${slot}`,
  validators: (slot: number) => `/eth/v1/beacon/states/${slot}/validators`,
  data_column_sidecars: (slot: number) => `/eth/v1/debug/beacon/data_column_sidecars/${slot}`,
  pending_deposits: (slot: number) => `/eth/v1/beacon/states/${slot}/pending_deposits`,
};

export type Loader = keyof typeof ROUTES;

export interface Reply {
  loader: Loader;
  slot: number;
  payload: string;
  /** Seconds after the usual time of retrieval; before it if negative. */
  later?: number;
}

const RETRIEVED_AT = 1_750_000_000;

/** With the spaces that Python's `json.dumps` writes. */
export function dumps(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(dumps).join(", ")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const members = Object.entries(value).map(([name, member]) => `${JSON.stringify(name)}: ${dumps(member)}`);
  return `{${members.join(", ")}}`;
}

/** A slot for which the node has nothing gets no row. */
export async function repliesOf(node: Node, loader: Loader, range: Range): Promise<Reply[]> {
  const replies: Reply[] = [];
  for (const slot of slotsIn(range)) {
    const reply = await fetch(node.url + ROUTES[loader](slot), { headers: { accept: "application/json" } });
    const body = await reply.json();
    if (reply.ok) replies.push({ loader, slot, payload: dumps(body) });
  }
  return replies;
}

export function replyWith({ slot, signed, state: { config } }: ChainBlock): Reply {
  const data = config.getForkTypes(slot).SignedBeaconBlock.toJson(signed);
  const payload = dumps({ version: config.getForkName(slot), execution_optimistic: false, finalized: false, data });
  return { loader: "blocks", slot, payload };
}

function rowOf({ loader, slot, payload, later = 0 }: Reply) {
  return {
    slot,
    ...(loader === "blocks" && { block_root: payload.match(/"state_root": "(\w+)"/)?.[1] }),
    payload,
    payload_hash: createHash("sha256").update(payload).digest("hex").slice(0, 16),
    retrieved_at: RETRIEVED_AT + later,
  };
}

export async function createArchive(server: { url: string }, devnet: Devnet, replies: readonly Reply[]) {
  const database = schemaName(newStoreIn(server));
  const run = (sql: string) => askClickHouse(server.url, sql);
  const insert = (table: string, rows: object[]) =>
    run(`INSERT INTO ${database}.${table} FORMAT JSONEachRow\n${rows.map((row) => JSON.stringify(row)).join("\n")}`);

  async function add(more: readonly Reply[]): Promise<void> {
    for (const [loader, ofLoader] of Map.groupBy(more, (reply) => reply.loader)) {
      await run(`
        CREATE TABLE IF NOT EXISTS ${database}.raw_${loader} (
          slot UInt64, ${loader === "blocks" ? "block_root String," : ""}
          payload String, payload_hash String, retrieved_at DateTime
        ) ENGINE = ReplacingMergeTree ORDER BY (slot, payload_hash)`);
      await insert(`raw_${loader}`, ofLoader.map(rowOf));
    }
  }

  await run(`CREATE DATABASE ${database}`);
  for (const [table, path] of Object.entries({ raw_specs: "config/spec", raw_genesis: "beacon/genesis" })) {
    await run(`CREATE TABLE ${database}.${table} (payload JSON, retrieved_at DateTime) ENGINE = MergeTree ORDER BY ()`);
    const payload = await (await fetch(`${devnet.url}/eth/v1/${path}`)).json();
    await insert(table, [{ payload, retrieved_at: RETRIEVED_AT }]);
  }
  await add(replies);
  return {
    url: Object.assign(new URL(server.url), { pathname: database }).href,
    add,
    /** Differs after any write but a merge. */
    fingerprint: () =>
      run(
        `SELECT name, total_rows, create_table_query FROM system.tables WHERE database = '${database}' ORDER BY name`,
      ),
  };
}
