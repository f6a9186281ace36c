// A store under measurement, with a chain and a database server of its own.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { scratchDirectory } from "../../tests/e2e/support/scratch.ts";
import { newStoreIn, type StoreKind } from "../../tests/e2e/support/stores.ts";
import { startClickHouse } from "../../tools/databases/clickhouse.ts";
import { startPostgres } from "../../tools/databases/postgres.ts";
import { type Chain, serveChain } from "./chain.ts";
import { childrenOf, familyCpuMsOf } from "./cpu.ts";
import type { Layout } from "./layout.ts";
import type { Stretch } from "./stretch.ts";

export interface Subject {
  kind: StoreKind;
  store: string;
  layout: Layout;
  chain: Chain;
  /** The CPU time of the database server so far. NaN if there is none, or if we did not start it. */
  serverMs(): Promise<number>;
  close(): Promise<unknown>;
}

async function openStore(kind: StoreKind): Promise<Pick<Subject, "store" | "serverMs" | "close">> {
  if (kind === "parquet") {
    const store = scratchDirectory();
    return { store, serverMs: async () => Number.NaN, close: async () => rmSync(store, { recursive: true }) };
  }
  const others = childrenOf(process.pid);
  // Not among the scratch folders, which PostgreSQL's user cannot reach. It goes on exit, even after a signal.
  const directory = mkdtempSync(join(tmpdir(), `chainkeep-${kind}-`));
  process.once("exit", () => rmSync(directory, { recursive: true, force: true, maxRetries: 3 }));
  const server = await (kind === "postgres" ? startPostgres({ directory }) : startClickHouse({ directory }));
  const pid = childrenOf(process.pid).find((child) => !others.includes(child));
  return {
    store: newStoreIn(server),
    serverMs: async () => (pid ? familyCpuMsOf(pid) : Number.NaN),
    close: server.close,
  };
}

/** The store is empty. */
export async function openSubject(kind: StoreKind, layout: Layout, newest: Stretch): Promise<Subject> {
  const store = await openStore(kind);
  const chain = await serveChain(layout, newest);
  return { ...store, kind, layout, chain, close: () => Promise.all([chain.close(), store.close()]) };
}
