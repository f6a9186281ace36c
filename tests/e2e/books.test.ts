// The books of a long chain, column by column against the state transition.

import "../../tools/devnet/preset.ts";

import assert from "node:assert/strict";
import { test } from "node:test";
import { during, slotsOfDay } from "./support/books/calendar.ts";
import { assertBooks, assertSameBooks, readBooks, syncBooks } from "./support/books/checks.ts";
import { DAYS, LONG_CHAIN } from "./support/books/long-chain.ts";
import { AMOUNTS } from "./support/books/movements.ts";
import { DUTIES, expectedBooks, type Figure } from "./support/books/oracle.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import { type Range, slotsIn } from "./support/commands.ts";
import { assertSameRows } from "./support/rows.ts";
import { keepDevnet } from "./support/staking/nodes.ts";
import { startStores } from "./support/store-servers.ts";
import { readTable } from "./support/tables.ts";

const [{ databases }, devnet] = await Promise.all([startStores(), keepDevnet(LONG_CHAIN)]);
const { chain } = devnet;
const oracle = expectedBooks(chain, DAYS);

const closingSlot = (day: number): number => slotsOfDay(chain, day)[1] - 1;
const booksOf = (days: Range, validators?: number[]) =>
  oracle.filter(
    ({ slot, validator_index }) =>
      slotsIn(days).map(closingSlot).includes(slot) && (validators?.includes(validator_index) ?? true),
  );

let syncing: Promise<string> | undefined;
const wholeStore = (): Promise<string> => (syncing ??= syncBooks(devnet, during(chain, DAYS)));

test("the chain has a case of each column, and of each hard way to move a balance", () => {
  // A chain that finalizes has no inactivity penalties.
  for (const name of [...AMOUNTS, ...DUTIES].filter((each) => each !== "inactivity_penalties")) {
    assert.ok(
      oracle.some((account) => account[name] !== 0),
      `no ${name}`,
    );
  }
  const forksWith = (name: Figure) =>
    new Set(oracle.filter((account) => account[name] !== 0).map(({ slot }) => chain.config.getForkName(slot)));
  assert.deepEqual(
    forksWith("whistleblower_rewards"),
    new Set(["bellatrix", "capella", "deneb", "electra", "fulu", "gloas"]),
  );

  const ether = (validator: number, day: number, name: Figure): number =>
    booksOf([day, day + 1], [validator])[0][name] / 1e9;
  assert.equal(ether(31, 1, "slashing_penalties"), -0.5, "Altair's first penalty");
  assert.equal(ether(21, 9, "slashing_penalties"), -6, "a second penalty before Electra");
  assert.equal(ether(21, 9, "deposits"), 2, "a top-up in the epoch of a second penalty");
  assert.ok(!Number.isInteger(ether(36, 13, "slashing_penalties")), "a second penalty from Electra on");
  assert.equal(ether(146, 1, "deposits"), 33, "a first deposit that is lost, before Electra");
  assert.equal(ether(148, 10, "deposits"), 32, "a first deposit that is lost in the queue");
  assert.equal(ether(7, 11, "deposits"), 4, "a deposit with a proof, through the queue");
  assert.ok(ether(56, 9, "deposits") < 0, "an excess that is still queued at midnight");
  assert.equal(ether(50, 11, "consolidations_in"), 64, "two consolidations, and not that of a slashed source");
  assert.equal(ether(60, 14, "consolidations_in"), 32, "a consolidation in Gloas");
  assert.equal(ether(50, 12, "withdrawals"), 1.5, "a partial withdrawal");
  assert.ok(ether(16, 14, "withdrawals") > 32, "an exit in Gloas");
  assert.ok(
    oracle.some((account) => account.sync_duties_missed > 0 && account.sync_penalties === 0),
    "an empty balance",
  );
  assert.equal(ether(9, 13, "deposits"), 2, "a request in the last payload of the day before");
  assert.equal(chain.bySlot(closingSlot(13))?.payload?.revealed, false, "a day that ends with a withheld payload");
});

test("every column of every validator is the state transition's, from Altair into Gloas", async (context) => {
  const store = await wholeStore();
  const rows = await readBooks(store);
  context.diagnostic(`at most ${Math.max(...rows.map((row) => Math.abs(Number(row.unexplained))))} gwei unexplained`);
  assertSameBooks(rows, oracle);
  assert.deepEqual(await readTable(store, "unexplained_days"), []);
  assert.doesNotMatch((await runSuccessfully(["status", "--store", store])).stdout, /add up/);
});

test("a list has the same books, though it lacks the sources of its consolidations", async () => {
  const validators = [21, 31, 50, 56, 60, 64, 147, 148];
  const store = await syncBooks(devnet, { ...during(chain, [9, 15]), validators: validators.join() });
  await assertBooks(store, booksOf([9, 15], validators));
});

test("days that are synced one by one and out of order have the same rows", async () => {
  const store = await syncBooks(devnet, during(chain, [13, 14]));
  await assertBooks(store, booksOf([13, 14]));
  for (const day of [11, 12]) await syncBooks(devnet, { ...during(chain, [day, day + 1]), store });
  await assertBooks(store, booksOf([11, 14]));
});

for (const { kind, newStore } of databases) {
  test(`${kind} has the same rows as Parquet`, async () => {
    const days: Range = [11, 12];
    const rows = await readBooks(
      await syncBooks(devnet, { ...during(chain, days), "chunk-size": 1000, store: newStore() }),
    );
    const slots = slotsIn(days).map(closingSlot);
    const inParquet = (await readBooks(await wholeStore())).filter(({ slot }) => slots.includes(Number(slot)));
    assertSameRows(rows, inParquet, "validator_days");
    assertSameBooks(rows, booksOf(days));
  });
}
