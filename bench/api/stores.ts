// The stores of the API's benchmark, filled from one made-up chain.

import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { runSuccessfully } from "../../tests/e2e/support/chainkeep.ts";
import { runClient } from "../../tests/e2e/support/engine.ts";
import { startPostgres } from "../../tools/databases/postgres.ts";
import type { ExecutionNode } from "../nodes/execution-node.ts";
import { STORE_NAMES } from "../stores.ts";

export const TRANSACTIONS_PER_BLOCK = 180;

const DAY_MS = 86_400_000;

export interface BenchStore {
  name: string;
  store: string;
}

/** What `folder` has from an earlier run is kept. */
export async function openStores(folder: string) {
  mkdirSync(folder, { recursive: true });
  // Under root, PostgreSQL runs as another user.
  chmodSync(folder, 0o755);
  const postgres = await startPostgres({ directory: join(folder, "postgres") });
  const stores: BenchStore[] = [
    { name: STORE_NAMES.parquet, store: join(folder, "parquet") },
    { name: STORE_NAMES.postgres, store: postgres.url },
  ];
  return { stores, postgres: postgres.url, [Symbol.asyncDispose]: () => postgres.close() };
}

export function syncArguments(node: ExecutionNode, store: string): string[] {
  return ["sync", "--no-raw", "--rpc", node.url, "--store", store, "--start-block", String(node.start)];
}

/** Fetches only what a store lacks. The stores go side by side, so that the node often makes a block once for both. */
export async function fill(node: ExecutionNode, stores: readonly BenchStore[]): Promise<void> {
  // The node is this process, and may keep a request waiting while it makes the blocks of others.
  const fillOne = ({ store }: BenchStore) =>
    runSuccessfully([...syncArguments(node, store), "--timeout", "600"], { timeoutMs: DAY_MS });
  await Promise.all(stores.map(fillOne));
}

/** So that no vacuum or checkpoint of the fill falls into the timing. */
export async function settle(postgres: string): Promise<void> {
  await runClient("psql", ["--no-psqlrc", postgres, "--command", "VACUUM ANALYZE", "--command", "CHECKPOINT"]);
}
