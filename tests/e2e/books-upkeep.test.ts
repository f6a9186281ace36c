// Books stay right, or stay away, whatever happens to their inputs.

import "../../tools/devnet/preset.ts";

import assert from "node:assert/strict";
import { test } from "node:test";
import type { DevnetOptions } from "../../tools/devnet/devnet.ts";
import { attestationRewards } from "../../tools/devnet/rewards.ts";
import { type Events, timetable } from "../../tools/devnet/timetable.ts";
import { dateOf, during, slotsOfDay } from "./support/books/calendar.ts";
import { assertBooks, assertSameBooks, BOOKS, readBooks, syncBooks } from "./support/books/checks.ts";
import { SECONDS_PER_SLOT } from "./support/books/long-chain.ts";
import { expectedBooks } from "./support/books/oracle.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import { assertFailed, fetchArguments, type Range, trySync, within } from "./support/commands.ts";
import { beaconChainOf } from "./support/follow-chains.ts";
import { follow } from "./support/follow-process.ts";
import { eventually } from "./support/follow-waiting.ts";
import { untilProbe } from "./support/operating/metrics.ts";
import { column } from "./support/rows.ts";
import { proxyTo } from "./support/servers.ts";
import { keepDevnet, nodeWhere, refusing, rewriting } from "./support/staking/nodes.ts";
import { readTable } from "./support/tables.ts";

/** Day 1 is slots 30 to 58, and day 2 is 59 to 87. */
const DAYS: Range = [1, 3];

const SHORT_CHAIN: DevnetOptions = {
  secondsPerSlot: SECONDS_PER_SLOT,
  scenario: timetable(() => undefined),
  settings: { ALTAIR_FORK_EPOCH: 1 },
};

const devnet = await keepDevnet({ ...SHORT_CHAIN, headSlot: 115 });
const { chain } = devnet;
const oracle = expectedBooks(chain, DAYS);
const [FIRST_DAY, SECOND_DAY] = [1, 2].map((day) =>
  oracle.filter(({ slot }) => slot === slotsOfDay(chain, day)[1] - 1),
);

const run = async (store: string, ...verb: string[]) => (await runSuccessfully([...verb, "--store", store])).stdout;

test("one day brings its own margins, and a second run has nothing to do", async () => {
  const store = await syncBooks(devnet, during(chain, [2, 3]));
  await assertBooks(store, SECOND_DAY);

  const changes = await readTable(store, "changes");
  const node = await proxyTo(devnet);
  await syncBooks(node, { ...during(chain, [2, 3]), store });
  assert.deepEqual(await readTable(store, "changes"), changes);
  assert.deepEqual(
    node.requests.map(({ path }) => path).filter((path) => /rewards|duties|committees/.test(path)),
    [],
  );
});

test("a day that two runs share is booked by the second", async () => {
  const store = await syncBooks(devnet, within([70, 88]));
  assert.deepEqual(await readBooks(store), []);
  await syncBooks(devnet, { ...within([30, 70]), store });
  await assertBooks(store, oracle);
});

test("the checks find no fault in the books, and a reprocess across midnight gives the same", async () => {
  const store = await syncBooks(devnet, during(chain, DAYS));
  await run(store, "verify");
  assert.match(await run(store, "maintain", "check"), /no faults/);
  const before = (await readTable(store, "changes")).length;
  await run(store, "transform", "reprocess", "--start-slot", "50", "--end-slot", "70");
  assert.ok((await readTable(store, "changes")).length > before);
  await assertBooks(store, oracle);
});

test("a validator that is added to the list gets its past days", async () => {
  const of = (...validators: number[]) => oracle.filter(({ validator_index }) => validators.includes(validator_index));
  const store = await syncBooks(devnet, { ...during(chain, DAYS), validators: "4,5" });
  await assertBooks(store, of(4, 5));
  await syncBooks(devnet, { ...during(chain, DAYS), validators: "4,5,9", store });
  await assertBooks(store, of(4, 5, 9));
});

test("a day has no rows until a node gives its last input", async () => {
  // Epoch 2 is paid for at slot 32, and no later day reads it.
  const pruning = await nodeWhere(devnet, /rewards\/attestations\/2$/, refusing(404, "No state found"));
  const { store } = await trySync(pruning, { ...BOOKS, ...during(chain, DAYS) });
  await assertBooks(store, SECOND_DAY);
  await runSuccessfully([
    "maintain",
    "fix",
    "--force",
    ...fetchArguments(devnet, { store, loaders: "attestation_rewards", ...within([16, 24]) }),
  ]);
  await syncBooks(devnet, { ...during(chain, DAYS), store });
  await assertBooks(store, oracle);
});

test("a node that has pruned a day's states gives books only for the later one", async () => {
  const pruned = await keepDevnet({ ...SHORT_CHAIN, headSlot: 115, keepStates: 115 - 35 });
  const { store } = await trySync(pruned, { ...BOOKS, ...during(chain, DAYS) });
  await assertBooks(store, SECOND_DAY);
});

test("a run that cannot fetch an input of the books says so, and exits 1", async () => {
  const lacking = await nodeWhere(
    devnet,
    /pending_consolidations|states\/\d+\/validators/,
    refusing(404, "No state found"),
  );
  assertFailed(await trySync(lacking, { ...BOOKS, ...during(chain, [2, 3]) }), /leaving_validators is unavailable/);
});

test("a follower asks once for the past of an added validator that its node has pruned", async () => {
  const store = await syncBooks(devnet, { ...during(chain, DAYS), validators: "4" });
  const live = await keepDevnet({ ...SHORT_CHAIN, headSlot: 115, keepStates: 40 });
  const node = await proxyTo(live);
  const follower = follow({ ...beaconChainOf(live), url: node.url }, { ...BOOKS, validators: "4,9", store });
  await untilProbe(follower, "ready", 200);
  const before = node.requests.length;
  // Each step of finality makes it look at its history again.
  await live.addSlots(33);
  await eventually(async () =>
    assert.ok((await readBooks(store)).some(({ slot }) => slot === slotsOfDay(chain, 3)[1] - 1)),
  );
  assert.deepEqual(
    node.requests.slice(before).filter(({ path }) => /rewards\/attestations\/[1-6]$/.test(path)),
    [],
  );
});

test("the report excuses an index that the chain lacks, and names a validator that was dropped", async () => {
  const store = await syncBooks(devnet, { ...during(chain, [1, 2]), validators: "4,5,9999" });
  await syncBooks(devnet, { ...during(chain, [2, 3]), validators: "4,9999", store });
  const { stderr } = await runSuccessfully(["report", "income", "--store", store]);
  assert.match(stderr, /1 validators, such as 5, have books for only a part of the period/);
});

test("a reward that a node leaves out is unexplained, until another node's replaces it", async () => {
  type Rewards = { total_rewards: { validator_index: string; head: string }[] };
  const { totalRewards } = await attestationRewards(chain, 6);
  const { head } = totalRewards.find(({ validatorIndex }) => validatorIndex === 7) ?? assert.fail("7 had no duty");
  const forgetting = rewriting((data: Rewards) => ({
    ...data,
    total_rewards: data.total_rewards.map((reward) =>
      reward.validator_index === "7" ? { ...reward, head: "0" } : reward,
    ),
  }));
  const store = await syncBooks(await nodeWhere(devnet, /rewards\/attestations\/6$/, forgetting), during(chain, DAYS));
  const off = (await readBooks(store)).filter(({ unexplained }) => Math.abs(Number(unexplained)) > 12);
  assert.deepEqual(
    off.map(({ validator_index, slot }) => [validator_index, slot]),
    [[7, 87]],
  );
  assert.ok(Math.abs(Number(off[0].unexplained) - head) <= 12);
  assert.deepEqual(column(await readTable(store, "unexplained_days"), "validator_index"), [7]);
  const status = await run(store, "status");
  assert.match(status, new RegExp(`${dateOf(chain, 2)}.*validator 7 `));
  assert.doesNotMatch(status, new RegExp(`on ${dateOf(chain, 1)}`));

  const [, start, last] = status.match(/validator_days, slots (\d+) to (\d+)/) ?? assert.fail(status);
  const flags = { store, loaders: "attestation_rewards", ...within([Number(start), Number(last) + 1]) };
  await runSuccessfully(["maintain", "fix", "--force", ...fetchArguments(devnet, flags)]);
  await assertBooks(store, oracle);
  assert.deepEqual(await readTable(store, "unexplained_days"), []);
});

test("Lodestar's wrong answers in an inactivity leak are unexplained", async () => {
  const leaking = await keepDevnet({ ...SHORT_CHAIN, headSlot: 24 });
  leaking.holdFinality();
  await leaking.addSlots(56);
  leaking.holdFinality(false);
  await leaking.addSlots(43);
  const store = await syncBooks(leaking, during(chain, [2, 3]));

  const [rows, expected] = [await readBooks(store), expectedBooks(leaking.chain, [2, 3])];
  assert.ok(expected.some(({ inactivity_penalties }) => inactivity_penalties < 0));
  assert.ok(rows.some(({ inactivity_penalties }) => Number(inactivity_penalties) < 0));
  const forVotes = (row: (typeof rows | typeof expected)[number]): number =>
    Number(row.vote_rewards) + Number(row.vote_penalties) + Number(row.inactivity_penalties);
  assert.deepEqual(
    column(rows, "unexplained"),
    expected.map((account, place) => forVotes(account) - forVotes(rows[place])),
  );
  assert.match(await run(store, "status"), new RegExp(`on ${dateOf(chain, 2)}, the node's rewards do not add up`));
});

test("a validator that is named again is not slashed again, though Lodestar tells of a second reward", async () => {
  const events = new Map<number, Events>([
    [31, { proposerSlashings: [20] }],
    [
      41,
      {
        attesterSlashings: [
          [
            [20, 21],
            [20, 21],
          ],
        ],
      },
    ],
  ]);
  const slashing = await keepDevnet({ ...SHORT_CHAIN, headSlot: 99, scenario: timetable((slot) => events.get(slot)) });
  const reporter = slashing.chain.bySlot(41)?.signed.message.proposerIndex ?? assert.fail("slot 41 was missed");
  const rows = await readBooks(await syncBooks(slashing, during(chain, [1, 2])));
  const expected = expectedBooks(slashing.chain, [1, 2]);
  assertSameBooks(rows.toSpliced(reporter, 1), expected.toSpliced(reporter, 1));
  const overstated = Number(rows[reporter].whistleblower_rewards) - expected[reporter].whistleblower_rewards;
  assert.ok(overstated > 0 && Math.abs(Number(rows[reporter].unexplained) + overstated) <= 12);
});

test("a follower books the days of the branch that wins a reorg across midnight", async () => {
  const live = await keepDevnet({ ...SHORT_CHAIN, headSlot: 62 });
  const follower = follow(beaconChainOf(live), { ...BOOKS, since: dateOf(chain, 1) });
  const { store } = follower;
  const closingBalances = async () =>
    column(
      (await readTable(store, "validators")).filter(({ slot }) => slot === 58),
      "balance",
    );
  await eventually(async () => assert.deepEqual(await closingBalances(), live.chain.stateAt(58).balances.getAll()));

  await live.reorg({ depth: 6, length: 5, missedSlots: 2 });
  await live.addSlots(52);
  const expected = expectedBooks(live.chain, DAYS);
  assert.notDeepEqual(expected.slice(0, FIRST_DAY.length), FIRST_DAY);
  await eventually(() => assertBooks(store, expected));
});
