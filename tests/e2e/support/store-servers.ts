// Both databases for one test file, and new stores of each kind.

import { after } from "node:test";
import { startClickHouse } from "../../../tools/databases/clickhouse.ts";
import type { Database } from "../../../tools/databases/database.ts";
import { startPostgres } from "../../../tools/databases/postgres.ts";
import { scratchDirectory } from "./scratch.ts";
import { newStoreIn, type StoreKind } from "./stores.ts";

export interface StoreMaker {
  kind: StoreKind;
  newStore(): string;
}

/** Tests that wait for a lease to end run side by side, so that their waits overlap. */
export const SIDE_BY_SIDE = { concurrency: true };

/** Gives every store the full number of kills and reorgs, which takes minutes. */
export const FULL_SIZE = Boolean(process.env.CHAINKEEP_TEST_FULL_SIZE);

export function sizeFor(kind: StoreKind, { full, reduced }: { full: number; reduced: number }): number {
  if (FULL_SIZE) return full;
  return kind === "parquet" ? 2 * reduced : reduced;
}

/** Until the end of the test file. */
export async function keep<Server extends Database>(starting: Promise<Server>): Promise<Server> {
  const server = await starting;
  after(() => server.close());
  return server;
}

export async function startStores() {
  const [postgres, clickhouse] = await Promise.all([keep(startPostgres()), keep(startClickHouse())]);
  const databases: StoreMaker[] = [
    { kind: "postgres", newStore: () => newStoreIn(postgres) },
    { kind: "clickhouse", newStore: () => newStoreIn(clickhouse) },
  ];
  const stores: StoreMaker[] = [{ kind: "parquet", newStore: scratchDirectory }, ...databases];
  return { postgres, clickhouse, databases, stores };
}
