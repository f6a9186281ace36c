// A database that dies or falls silent in the middle of a commit costs the run nothing but time.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { startClickHouse } from "../../tools/databases/clickhouse.ts";
import { startPostgres } from "../../tools/databases/postgres.ts";
import { slotsWritten } from "./support/changes.ts";
import { assertFailed, type Range, slotsIn, sync, trySync, within } from "./support/commands.ts";
import { relayTo, STEPS } from "./support/relay.ts";
import { SIDE_BY_SIDE, startStores } from "./support/store-servers.ts";
import { newStoreIn } from "./support/stores.ts";
import { startTestbed } from "./support/testbed.ts";

const [{ devnet, assertHolds, assertWhole }, shared] = await Promise.all([startTestbed(), startStores()]);

const RANGE: Range = [0, 64];
const FLAGS = { ...within(RANGE), "chunk-size": 4, workers: 2 };
const PATIENT = { ...FLAGS, "retry-for": 90 };
const STARTERS = { postgres: startPostgres, clickhouse: startClickHouse };

/** The first commits of a run create the store; by this one, blocks are being written. */
const AMID_THE_BLOCKS = 6;

async function assertWrittenOnce(store: string): Promise<void> {
  await assertHolds(store, RANGE);
  assert.deepEqual(await slotsWritten(store), slotsIn(RANGE));
}

/** Gives `store` behind a relay that calls `fault` once, in the given step of a commit. */
function faultAt(store: string, step: RegExp, fault: () => void): Promise<string> {
  let seen = 0;
  return relayTo(store, (sent) => void (step.test(sent) && ++seen === AMID_THE_BLOCKS && fault()));
}

describe("in the middle of a commit", SIDE_BY_SIDE, () => {
  for (const kind of ["postgres", "clickhouse"] as const) {
    const skip = kind === "clickhouse" && !shared.clickhouse.killable;

    test(`${kind} is killed and comes back, and the run goes on`, { skip }, async (context) => {
      const database = await STARTERS[kind]();
      context.after(() => database.close());
      const store = newStoreIn(database);
      let restarted: Promise<void> | undefined;
      const relayed = await faultAt(store, STEPS[kind].commit, () => {
        restarted = database.restart();
      });
      await sync(devnet, { ...PATIENT, store: relayed });
      await (restarted ?? assert.fail("the database was never killed"));
      await assertWrittenOnce(store);
    });

    test(`${kind} is killed and outlasts the run, which leaves whole blocks`, { skip }, async (context) => {
      const database = await STARTERS[kind]();
      context.after(() => database.close());
      const store = newStoreIn(database);
      const relayed = await faultAt(store, STEPS[kind].rows, () => void database.kill());
      assertFailed(await trySync(devnet, { ...FLAGS, store: relayed }), new RegExp(`${kind}://127\\.0\\.0\\.1:\\d+`));
      await database.restart();
      const covered = await assertWhole(store);
      assert.ok(covered.length > 0 && covered.length < slotsIn(RANGE).length, `${covered.length} slots were stored`);
      await assertWrittenOnce(await sync(devnet, { ...FLAGS, store }));
    });

    for (const [step, pattern] of Object.entries(STEPS[kind])) {
      test(`${kind}'s replies to the ${step} are lost, and each block is written once`, async () => {
        // Neighbours, because ClickHouse opens and closes a commit with the same statement.
        const lost = [1, 3, AMID_THE_BLOCKS, AMID_THE_BLOCKS + 1, AMID_THE_BLOCKS + 3];
        const store = newStoreIn(shared[kind]);
        let seen = 0;
        const relayed = await relayTo(store, (sent) =>
          pattern.test(sent) && lost.includes(++seen) ? "lose the reply" : undefined,
        );
        await sync(devnet, { ...PATIENT, store: relayed });
        assert.ok(seen > Math.max(...lost), `only ${seen} such statements were sent`);
        await assertWrittenOnce(store);
      });
    }
  }
});
