// Through many reorgs and kills, a store always holds one chain that the node once had, and in the end the last one.

import assert from "node:assert/strict";
import { describe, type TestContext, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { sync } from "./support/commands.ts";
import { CHAIN_STARTERS, type Chain, type LiveChain, type Tables } from "./support/follow-chains.ts";
import { gatewayTo } from "./support/follow-gateway.ts";
import { endingAt, follow, nodeFlag, startingAt } from "./support/follow-process.ts";
import { assertBlocks, assertReaches, checkpointIn, readAll, untilStored } from "./support/follow-store.ts";
import { seededBy } from "./support/seeds.ts";
import { SIDE_BY_SIDE, sizeFor, startStores } from "./support/store-servers.ts";
import { betweenCommits } from "./support/tables.ts";

const { stores } = await startStores();
const { setting, seededBelow } = seededBy("REORG_SEED");

const DEEPEST = 30;
const KILL_EVERY = 4;
/** Midway between two kills a reorg begins and ends with the head stored, so no follower can miss it or merge it. */
const AWAITED_ROUND = 2;
/** A process looks at the head this often before it begins to follow. */
const LOOKS_AT_START = 2;
const START = 1;

/** The first is the deepest. After it shallow ones are likelier, as on a real chain. */
function depthOf(round: number): number {
  return round === 0 ? DEEPEST : 1 + seededBelow(1 + seededBelow(DEEPEST, `limit ${round}`), `depth ${round}`);
}

function mapTables(tables: Tables, change: (rows: Tables[string], table: string) => Tables[string]): Tables {
  return Object.fromEntries(Object.entries(tables).map(([table, rows]) => [table, change(rows, table)]));
}

function before({ layer }: Chain, end: number, tables: Tables): Tables {
  return mapTables(tables, (rows) => rows.filter((row) => Number(row[layer.positionColumn]) < end));
}

/** The oracle's tables for the present chain. Those `earlier` still hold before `forkedAt`. */
async function branchOf(chain: Chain, forkedAt: number, earlier: Tables = {}): Promise<Tables> {
  const shared = before(chain, forkedAt, earlier);
  const added = await chain.expected([forkedAt, (await chain.head()).position + 1]);
  return mapTables(added, (rows, table) => [...(shared[table] ?? []), ...rows]);
}

/** Up to its checkpoint the store is one of `branches`, so its blocks link and each is whole. Nothing lies beyond. */
async function assertOneBranch(chain: Chain, store: string, branches: readonly Tables[]): Promise<void> {
  const stored = await betweenCommits(store, chain.layer.schema, () => readAll(chain, store));
  const { next } = checkpointIn(chain, stored);
  const branch = branches
    .map((tables) => before(chain, next, tables))
    .findLast(({ blocks, slots }) => isDeepStrictEqual([blocks, slots], [stored.blocks, stored.slots]));
  assertBlocks(chain, stored, branch ?? assert.fail(`the blocks before ${next} are no chain that the node ever had`));
}

async function followThroughReorgs(
  context: TestContext,
  chain: LiveChain,
  store: string,
  reorgs: number,
): Promise<void> {
  context.diagnostic(setting);
  context.after(() => chain.close());
  await chain.grow(DEEPEST + 10);
  const lowestHead = (await chain.head()).position;
  const node = await gatewayTo(chain);
  const flags = { ...startingAt(chain, START), "chunk-size": 16 };
  let follower = follow(node, { ...flags, store });
  await untilStored(chain, store, await chain.head());
  const branches = [await branchOf(chain, START)];
  const orphanedHeads: string[] = [];

  for (let round = 0; round < reorgs; round++) {
    const depth = depthOf(round);
    const ancestor = await chain.head(depth);
    const length = Math.max(1, depth - 2 + seededBelow(5, `length ${round}`), lowestHead - ancestor.position);
    const killed = round % KILL_EVERY === 0;
    if (killed) {
      await node.atOnce(() => chain.reorg({ depth, length }));
      await node.untilLooked(1);
      await sleep(seededBelow(80, `kill ${round}`));
      await follower.kill();
    } else if (round % KILL_EVERY === AWAITED_ROUND) {
      const oldHead = await chain.head();
      await untilStored(chain, store, oldHead);
      await chain.reorg({ depth, length });
      await untilStored(chain, store, await chain.head());
      orphanedHeads.push(oldHead.hash);
    } else {
      await chain.reorg({ depth, length });
    }
    branches.push(await branchOf(chain, ancestor.position + 1, branches.at(-1)));
    if (killed) {
      await assertOneBranch(chain, store, branches);
      follower = follow(node, { ...flags, store });
      await node.untilLooked(LOOKS_AT_START);
    }
    // Now and then the next reorg comes before the follower has dealt with this one.
    if (seededBelow(5, `pause ${round}`) > 0) await node.untilLooked();
  }

  const followed = await assertReaches(chain, store, START);
  await follower.stop();
  const end = (await chain.head()).position + 1;
  const fresh = await readAll(chain, await sync([], { ...nodeFlag(chain), ...flags, ...endingAt(chain, end) }));
  for (const table of chain.layer.derivedTables) assert.deepEqual(followed[table], fresh[table], table);
  context.diagnostic(`${followed.reorgs.length} reorgs were met`);
  const logged = followed.reorgs.map((row) => String(row.old_head_hash));
  assert.deepEqual(
    logged.filter((hash) => orphanedHeads.includes(hash)),
    orphanedHeads,
    "each awaited reorg is logged once",
  );
}

describe("random reorgs with SIGKILLs among them end equal to a fresh sync", SIDE_BY_SIDE, () => {
  for (const { kind, newStore } of stores) {
    const reorgs = sizeFor(kind, { full: 50, reduced: 8 });
    for (const [name, startChain] of CHAIN_STARTERS) {
      test(`${name} into ${kind}, ${reorgs} reorgs`, async (context) =>
        followThroughReorgs(context, await startChain({ head: 8, stalled: true }), newStore(), reorgs));
    }
  }
});
