// What a reader sees who keeps asking while a follower writes through reorgs.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { type Chain, startAnvilChain } from "./support/follow-chains.ts";
import { gatewayTo } from "./support/follow-gateway.ts";
import { follow, startingAt } from "./support/follow-process.ts";
import { assertReaches, untilStored } from "./support/follow-store.ts";
import { eventually } from "./support/follow-waiting.ts";
import type { Row } from "./support/rows.ts";
import { SIDE_BY_SIDE, startStores } from "./support/store-servers.ts";
import { kindOf } from "./support/stores.ts";
import { select, sourceOf } from "./support/tables.ts";

const { stores } = await startStores();

const START = 1;
const REORG_DEPTHS = [1, 4, 2, 7, 3, 5];

/** Each is the result of one query. */
type Look = Record<"checkpoints" | "blocks" | "transactions" | "withoutTransactions", Row[]>;

/** Outside PostgreSQL a join may read its tables on either side of a reorg, and then it proves nothing. */
async function joinOnOneChain(store: string, sql: string): Promise<Row[]> {
  if (kindOf(store) === "postgres") return select(store, sql);
  const reorgs = async () =>
    (await select(store, `SELECT reorg_id FROM ${sourceOf(store, "reorgs", "execution")}`)).length;
  const [before, rows] = [await reorgs(), await select(store, sql)];
  return rows.length > 0 && (await reorgs()) === before ? rows : [];
}

async function look(store: string): Promise<Look> {
  const [checkpoints, blocks, transactions] = ["checkpoints", "blocks", "transactions"].map((table) =>
    sourceOf(store, table, "execution"),
  );
  return {
    checkpoints: await select(store, `SELECT finalized_block FROM ${checkpoints}`),
    blocks: await select(store, `SELECT block_number, block_hash FROM ${blocks} ORDER BY 1`),
    transactions: await select(
      store,
      `SELECT block_number, block_hash, transaction_hash FROM ${transactions} ORDER BY 1, transaction_index`,
    ),
    withoutTransactions: await joinOnOneChain(
      store,
      `SELECT block_number FROM ${blocks}
       WHERE block_number < (SELECT next_block FROM ${checkpoints}) AND transactions_count > 0
         AND block_hash NOT IN (SELECT block_hash FROM ${transactions})`,
    ),
  };
}

/** There is one look before the work and one after it, however slow a look is. */
async function lookDuring(store: string, work: () => Promise<void>): Promise<Look[]> {
  const looks = [await eventually(() => look(store))];
  let working = true;
  const reading = async () => {
    while (working) {
      try {
        looks.push(await look(store));
      } catch (error) {
        // The manual tells a reader of Parquet to try again when a file has just been replaced.
        if (kindOf(store) !== "parquet") throw error;
      }
    }
  };
  await Promise.all([
    reading(),
    work().finally(() => {
      working = false;
    }),
  ]);
  return [...looks, await eventually(() => look(store))];
}

function hashesOf(transactions: Row[] = []) {
  return transactions.map((row) => row.transaction_hash);
}

/** The transactions of every block that the chain has ever had, by the block's hash. */
class History {
  readonly transactions = new Map<unknown, unknown[]>();

  async record(chain: Chain, from: number): Promise<void> {
    const { transactions = [] } = await chain.expected([from, (await chain.head()).position + 1]);
    for (const [block, rows] of Map.groupBy(transactions, (row) => row.block_hash)) {
      this.transactions.set(block, hashesOf(rows));
    }
  }
}

function assertSound({ blocks, transactions, withoutTransactions }: Look, history: History): void {
  const numbers = blocks.map((row) => row.block_number);
  assert.deepEqual(numbers, [...new Set(numbers)], "a block was there twice");
  for (const [number, rows] of Map.groupBy(transactions, (row) => row.block_number)) {
    assert.deepEqual(hashesOf(rows), history.transactions.get(rows[0]?.block_hash), `block ${number} was not whole`);
  }
  assert.deepEqual(withoutTransactions, [], "a block below the checkpoint had no transactions");
}

function assertFinalizedBlocksStay(looks: readonly Look[]): void {
  let finalized: Row[] = [];
  for (const { checkpoints, blocks } of looks) {
    assert.deepEqual(blocks.slice(0, finalized.length), finalized, "a finalized block vanished");
    const last = Math.max(Number(checkpoints[0]?.finalized_block), Number(finalized.at(-1)?.block_number ?? 0));
    finalized = blocks.filter((row) => Number(row.block_number) <= last);
  }
  assert.notEqual(finalized.length, 0);
}

describe("through reorgs, a reader sees each block whole and once, and finalized blocks stay", SIDE_BY_SIDE, () => {
  for (const { kind, newStore } of stores) {
    test(kind, async (context) => {
      const chain = await startAnvilChain({ head: 20 });
      context.after(() => chain.close());
      const node = await gatewayTo(chain);
      const store = newStore();
      const follower = follow(node, { ...startingAt(chain, START), "chunk-size": 8, store });
      const history = new History();
      await history.record(chain, START);
      await untilStored(chain, store, await chain.head());

      async function moveOn(): Promise<void> {
        for (const depth of REORG_DEPTHS) {
          const ancestor = await chain.head(depth);
          await node.atOnce(() => chain.reorg({ depth, length: depth + 2 }));
          await history.record(chain, ancestor.position + 1);
          await untilStored(chain, store, await chain.head());
        }
      }
      const looks = await lookDuring(store, moveOn);

      context.diagnostic(`${looks.length} looks`);
      assert.ok(new Set(looks.map(({ blocks }) => blocks.at(-1)?.block_hash)).size > 1, "the reader saw no change");
      for (const seen of looks) assertSound(seen, history);
      assertFinalizedBlocksStay(looks);
      assert.equal((await assertReaches(chain, store, START)).reorgs.length, REORG_DEPTHS.length);
      await follower.stop();
    });
  }
});
