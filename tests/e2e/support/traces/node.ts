// A loopback node that also traces the blocks of a chain in memory.

import type { Flags, Node } from "../commands.ts";
import { queryAll, tableSource } from "../duckdb.ts";
import { syncRpc, trySyncRpc } from "../execution/commands.ts";
import { type ExecutionChain, numberOf } from "../execution/made-up-chain.ts";
import { type Call, type ExecutionNode, type Quirks, serveExecution } from "../execution/node.ts";
import type { Row } from "../rows.ts";
import { documented } from "../schema-page.ts";
import { inCommonForm, readExecutionTables } from "../tables.ts";
import { isFlat, type Traces } from "./frames.ts";
import { TRACE_TABLES, type TracedBlock, type TraceTables } from "./oracle.ts";

export const BY_HASH = "debug_traceBlockByHash";
export const BY_NUMBER = "debug_traceBlockByNumber";
export const TRACE_BLOCK = "trace_block";

export interface TracedChain extends ExecutionChain {
  blocks: TracedBlock[];
}

export interface TraceQuirks extends Quirks {
  /** By default all of the chain's dialect. */
  methods?: string[];
}

export const asksForTraces = ({ method }: Pick<Call, "method">): boolean => method.includes("trace");

export function serveTraces(chain: TracedChain, quirks: TraceQuirks = {}): Promise<ExecutionNode> {
  const { methods = chain.blocks.some(({ traces }) => isFlat(traces)) ? [TRACE_BLOCK] : [BY_HASH, BY_NUMBER] } = quirks;
  return serveExecution(chain, {
    ...quirks,
    answer(call) {
      const found = chain.blocks.find((traced) => numberOf(traced) === call.block);
      return quirks.answer?.(call) || (methods.includes(call.method) && { result: found?.traces ?? null });
    },
  });
}

/** Must succeed. Gives the store, by default a new one. */
export function syncTraces(nodes: Node | Node[], flags: Flags = {}): Promise<string> {
  return syncRpc(nodes, { loaders: "traces", ...flags });
}

/** Syncs, by default into a new store, however that ends. */
export function trySyncTraces(nodes: Node | Node[], flags: Flags = {}): ReturnType<typeof trySyncRpc> {
  return trySyncRpc(nodes, { loaders: "traces", ...flags });
}

export const fromStartOf = ({ blocks }: ExecutionChain): Flags => ({ "start-block": numberOf(blocks[0]) });

export const readTraceTables = (store: string): Promise<TraceTables> => readExecutionTables(store, TRACE_TABLES);

/** As `readTraceTables` for several Parquet stores, in one DuckDB process, since starting one is most of the cost. */
export async function readEach(stores: readonly string[]): Promise<TraceTables[]> {
  const selectAll = (store: string, table: string): string =>
    `FROM ${tableSource(store, table, "execution")} ORDER BY ${documented("execution", table).key}`;
  const results = await queryAll(stores.flatMap((store) => TRACE_TABLES.map((table) => selectAll(store, table))));
  const next = (table: string): [string, Row[]] => [table, inCommonForm(results.shift() ?? [], "execution", table)];
  return stores.map(() => Object.fromEntries(TRACE_TABLES.map(next)) as TraceTables);
}

/** Must succeed. Gives a new store of the whole chain. */
export async function storeOf(chain: TracedChain): Promise<string> {
  return syncTraces(await serveTraces(chain), fromStartOf(chain));
}

export const storedRowsOf = async (chain: TracedChain): Promise<TraceTables> => readTraceTables(await storeOf(chain));

/** Two nodes of a chain. Whichever is first asked for a block's traces gives `lie` for them, then and ever after. */
export function serveLiarAndHonest(chain: TracedChain, block: number, lie: Traces): Promise<ExecutionNode[]> {
  const method = isFlat(chain.blocks[block].traces) ? TRACE_BLOCK : BY_HASH;
  let liar: number | undefined;
  const serve = (self: number): Promise<ExecutionNode> =>
    serveTraces(chain, {
      answer(call) {
        if (call.method !== method || call.block !== block) return false;
        liar ??= self;
        return liar === self && { result: lie };
      },
    });
  return Promise.all([0, 1].map(serve));
}
