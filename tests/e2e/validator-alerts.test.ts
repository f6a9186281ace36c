// What a follower tells of the validators that it watches: in its metrics, through the shipped rules, and on its page.

import "../../tools/devnet/preset.ts";

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { bytesFromLabel } from "../../tools/devnet/bytes.ts";
import { advance } from "../../tools/devnet/chain.ts";
import { DROP, jsonReply, startProxy } from "../../tools/devnet/proxy.ts";
import { committeesAt } from "../../tools/devnet/votes.ts";
import { assertShows, boxOf, IN_BROWSER, openTab, textsOf } from "./support/browser.ts";
import { type Flags, fetchArguments, type Node } from "./support/commands.ts";
import { eventually } from "./support/follow-waiting.ts";
import { type Metrics, scrape } from "./support/operating/metrics.ts";
import { assertValidatorAlerts, promtool, type Step, WITH_PROMTOOL } from "./support/operating/promtool.ts";
import { startWorkload } from "./support/operating/workload.ts";
import { hex } from "./support/rows.ts";
import { when } from "./support/rules.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { proxyTo } from "./support/servers.ts";
import { keepDevnet, nodeWhere, refusing, rewriting } from "./support/staking/nodes.ts";
import { readTable } from "./support/tables.ts";

const EPOCH = 8;
/** The first slot of the epoch in which things begin to go wrong. */
const OUTAGE = 72;
/** Their proposers have no other block in these tests. */
const [MISSED_SLOT, MISPAID_SLOT, PAID_SLOT] = [OUTAGE + 1, OUTAGE + 3, OUTAGE + 6];
/** Past the page's next refresh. */
const REFRESH_MS = 5000;
const PHONE = { viewport: { width: 360, height: 700 } };

const LABELS = {
  stopped: '<script>alert("gm")</script>',
  absent: 'the "big" one, {a="b"}',
  mispaid: "C:\\new\\",
  slashed: "=1+1",
  paid: "büro",
  unlabelled: "",
};
type Role = keyof typeof LABELS;

// With its genesis now, the chain stays ahead of the clock for as long as the tests take.
const genesisTime = Math.floor(Date.now() / 1000);
const devnet = await keepDevnet({ headSlot: OUTAGE - 1, genesisTime, secondsPerSlot: 12, perfectVotes: true });
const ahead = advance(devnet.chain.head.state, OUTAGE);
const votersAt = (slot: number) => committeesAt(ahead, slot).flat();

const INDEXES: Record<Role, number> = {
  // Its two votes are as far apart as they can be, so it takes the longest to show.
  stopped: votersAt(OUTAGE).find((index) => votersAt(OUTAGE + 2 * EPOCH - 1).includes(index)) ?? assert.fail(),
  absent: ahead.epochCtx.getBeaconProposer(MISSED_SLOT),
  mispaid: ahead.epochCtx.getBeaconProposer(MISPAID_SLOT),
  paid: ahead.epochCtx.getBeaconProposer(PAID_SLOT),
  slashed: 100,
  unlabelled: 101,
};
const ROLES = Object.keys(LABELS) as Role[];
assert.equal(new Set(Object.values(INDEXES)).size, ROLES.length);

function labelledFile(): string {
  const recipient = hex(bytesFromLabel(`fee recipient ${PAID_SLOT % 4}`, 20));
  const rows = ROLES.map((role) =>
    [INDEXES[role], `"${LABELS[role].replaceAll('"', '""')}"`, role.endsWith("paid") ? recipient : ""].join(),
  );
  const path = join(scratchDirectory(), "mine.csv");
  writeFileSync(path, ["index,label,fee_recipient", ...rows].join("\n"));
  return `@${path}`;
}

/** Until the end of the suite that starts it. */
async function startFollower(node: Node, flags: Flags) {
  const store = scratchDirectory();
  const settings = { loaders: undefined, "poll-ms": 20, "retry-for": 600, listen: "127.0.0.1:0", store, ...flags };
  const env = { METRICS_PORT: "0" };
  const workload = startWorkload(["sync", "--follow", "--serve", ...fetchArguments(node, settings)], { env });
  after(workload[Symbol.asyncDispose]);
  const url = await eventually(() => workload.log().match(/serving at (\S+)\n/)?.[1] ?? assert.fail(workload.log()));
  const until = (check: (metrics: Metrics) => void) =>
    eventually(async () => {
      const metrics = await scrape(workload);
      check(metrics);
      return metrics;
    });
  return { url, store, until, log: workload.log, scrape: () => scrape(workload) };
}

/** The roles for which a gauge is not 0, on which its series by label and by index must agree. */
function assertGauge(metrics: Metrics, name: string, expected: Partial<Record<Role, number>>): void {
  for (const role of ROLES) {
    const [label, index] = [LABELS[role], String(INDEXES[role])];
    assert.equal(metrics.sum(`chainkeep_validators_${name}`, { label }), expected[role] ?? 0, `${name} of ${role}`);
    assert.equal(metrics.sum(`chainkeep_validator_${name}`, { label, index }), expected[role] ?? 0);
  }
}

function assertUnknown(metrics: Metrics): void {
  const told = metrics.samples.filter(({ name }) => name.startsWith("chainkeep_validator")).map(({ name }) => name);
  assert.deepEqual(told, ["chainkeep_validators_watched", "chainkeep_validators_known"]);
  assert.equal(metrics.sum("chainkeep_validators_known"), 0);
}

const growTo = (slot: number) => devnet.addSlots(slot - devnet.headSlot);

// Each test goes on from where the one before left the chain.
describe("a follower at the head", async () => {
  let servesBlocks = true;
  const isRefused = ({ path }: { path: string }) => !servesBlocks && path.includes("/beacon/blocks/");
  const node = await startProxy(devnet.url, when(isRefused, refusing(503, "busy")));
  after(() => node.close());
  const follower = await startFollower(node, { validators: labelledFile(), "start-slot": OUTAGE - 2 * EPOCH });

  const steps: Step[] = [];
  const alert = (name: string, role: Role) => ({ alertname: `Chainkeep${name}`, label: LABELS[role] });
  const ofBlocks = [alert("ProposalMissed", "absent"), alert("WrongFeeRecipient", "mispaid")];

  test("tells that all are fine, under labels that stay text", async () => {
    const metrics = await follower.until((metrics) => assertGauge(metrics, "offline", {}));
    assert.equal(metrics.sum("chainkeep_validators_watched"), ROLES.length);
    assert.equal(metrics.sum("chainkeep_validators_known"), 1);
    assert.equal(metrics.sum("chainkeep_validators_status", { status: "active_ongoing" }), ROLES.length);
    const { balances } = devnet.chain.head.state;
    assertGauge(metrics, "balance_gwei", Object.fromEntries(ROLES.map((role) => [role, balances.get(INDEXES[role])])));
    steps.push([metrics, []]);

    const exported = new Set(
      metrics.samples.map(({ name }) => name).filter((name) => /^chainkeep_validator/.test(name)),
    );
    const namedIn = (file: string) =>
      new Set(readFileSync(join(import.meta.dirname, "../..", file), "utf8").match(/chainkeep_validator\w+/g));
    assert.deepEqual(namedIn("docs/monitoring.md"), exported);
    for (const file of ["deploy/prometheus/alerts.yml", "deploy/grafana/chainkeep.json"]) {
      assert.deepEqual(
        [...namedIn(file)].filter((name) => !exported.has(name)),
        [],
        file,
      );
    }
  });

  test("has a card with a row for each label, as text", IN_BROWSER, async (t) => {
    const page = await openTab(t, follower.url);
    await assertShows(page.locator("#verdict .good"), "no validator offline");
    const labels = await textsOf(page.locator("#watched td.label"));
    assert.deepEqual(
      labels.sort(),
      Object.values(LABELS)
        .map((label) => label || "no label")
        .sort(),
    );
    const ether = (devnet.chain.head.state.balances.get(INDEXES.paid) / 1e9).toFixed(4);
    await assertShows(page.locator("#watched"), "6 watched", "Balance, ETH", `${LABELS.paid} 1 1 0 ${ether} 0`);
    assert.equal(await page.locator("body script, #watched .troubled").count(), 0);
  });

  test("shows a missed proposal and a wrong fee recipient, and takes one missed vote for no outage", async () => {
    devnet.setOffline([INDEXES.stopped]);
    await growTo(MISSED_SLOT - 1);
    await devnet.addSlot({ missed: true });
    await devnet.addSlots(EPOCH - 2);
    const metrics = await follower.until((metrics) => {
      assertGauge(metrics, "missed_attestations_in_a_row", { stopped: 1 });
      assertGauge(metrics, "missed_proposals", { absent: 1 });
      assertGauge(metrics, "wrong_fee_recipients", { mispaid: 1 });
    });
    assertGauge(metrics, "offline", {});
    steps.push([metrics, ofBlocks]);
  });

  test("shows a validator as offline within two epochs of its first missed vote", async () => {
    await growTo(OUTAGE + 2 * EPOCH);
    const metrics = await follower.until((metrics) => assertGauge(metrics, "offline", { stopped: 1 }));
    steps.push([metrics, ofBlocks], [metrics, [...ofBlocks, alert("ValidatorOffline", "stopped")]]);
  });

  test("shows a slashing", async () => {
    await devnet.addSlot({ proposerSlashings: [INDEXES.slashed] });
    const metrics = await follower.until((metrics) => assertGauge(metrics, "slashings", { slashed: 1 }));
    steps.push([metrics, [...ofBlocks, alert("ValidatorOffline", "stopped"), alert("ValidatorSlashed", "slashed")]]);
  });

  test("links each validator in trouble to its view, on a phone too", IN_BROWSER, async (t) => {
    const page = await openTab(t, follower.url, PHONE);
    await assertShows(page.locator("#verdict .bad"), "1 validator offline");
    const votes = (await follower.scrape()).sum("chainkeep_validators_missed_attestations_in_a_row");
    const troubles: [Role, string][] = [
      ["stopped", `offline for ${votes} votes`],
      ["absent", "1 missed proposal"],
      ["mispaid", "1 wrong fee recipient"],
      ["slashed", "slashed"],
    ];
    const expected = troubles.map(([role, trouble]) => `Validator ${INDEXES[role]} ${LABELS[role]} ${trouble}`);
    assert.deepEqual((await textsOf(page.locator(".troubled"))).sort(), expected.sort());
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), PHONE.viewport.width);
    await page.locator(".troubled a").first().click();
    await assertShows(page.locator("#results"), `Validator ${INDEXES.stopped}`, "Attestation duties");
  });

  test("says unknown on the page when the route fails or the server is gone", IN_BROWSER, async (t) => {
    let fault: "route" | "server" | undefined;
    const proxy = await proxyTo(follower, ({ path }, forward) => {
      if (fault === "server") return DROP;
      const error = { code: "store_unavailable", message: "the store cannot be read" };
      return fault && path.endsWith("/watched") ? jsonReply(503, { error }) : forward();
    });
    const page = await openTab(t, proxy.url);
    for (const [next, text] of [
      ["route", "unknown It cannot be told how they are doing: the store cannot be read."],
      [undefined, "6 watched"],
      ["server", "unknown It cannot be told how they are doing: the server cannot be reached."],
    ] as const) {
      await page.locator("#watched").waitFor();
      fault = next;
      await page.clock.fastForward(REFRESH_MS);
      await assertShows(page.locator("#watched"), text);
      assert.equal(await page.locator("#watched table").count(), next ? 0 : 1);
    }
  });

  test("says unknown while it is behind its node, and that the validator is back once it has caught up", async () => {
    servesBlocks = false;
    devnet.setOffline([]);
    await devnet.addSlots(2 * EPOCH);
    const behind = await follower.until(assertUnknown);
    steps.push(...Array<Step>(5).fill([behind, []]), [behind, [{ alertname: "ChainkeepValidatorsUnknown" }]]);

    servesBlocks = true;
    const back = await follower.until((metrics) => assertGauge(metrics, "offline", {}));
    assertGauge(back, "missed_attestations_in_a_row", {});
    steps.push([back, [...ofBlocks, alert("ValidatorSlashed", "slashed")]]);
  });

  test("fires and clears the shipped rules with all that was scraped", WITH_PROMTOOL, () => {
    assert.equal(steps.length, 12);
    for (const text of new Set(steps.map(([{ text }]) => text))) promtool(["check", "metrics"], { input: text });
    assertValidatorAlerts(steps);
  });
});

describe("a follower of a node that stopped long ago", async () => {
  /** It loses a little each day. */
  const SLASHED = 31;
  const old = await keepDevnet({ headSlot: 89, secondsPerSlot: 7200 });
  const follower = await startFollower(old, { validators: `7,${SLASHED}`, "start-slot": 37 });
  const daysOf = async (index: number) =>
    (await readTable(follower.store, "validator_days")).filter((row) => Number(row.validator_index) === index);

  /** From the balances, where the page adds up the rewards and penalties. */
  async function incomesOf(index: number): Promise<[date: string, gwei: number][]> {
    await eventually(async () => assert.equal((await daysOf(index)).length, 2));
    return (await daysOf(index)).map((day) => [
      String(day.day).slice(0, 10),
      Number(day.closing_balance) - Number(day.opening_balance) + Number(day.withdrawals) - Number(day.unexplained),
    ]);
  }

  test("says unknown, though it is level with the node", async () => {
    assertUnknown(
      await follower.until((metrics) => {
        assert.equal(metrics.sum("beacon_indexer_highest_transformed_slot", { table: "blocks" }), old.headSlot);
        assert.ok(metrics.sum("beacon_indexer_highest_transformed_slot", { table: "attestation_duties" }) >= 71);
      }),
    );
  });

  test("says why on the page, and charts a validator's days with their figures", IN_BROWSER, async (t) => {
    const incomes = await incomesOf(SLASHED);
    const page = await openTab(t, `${follower.url}/#q=validator+${SLASHED}`, PHONE);
    await assertShows(page.locator("#watched"), "unknown", "the store's votes end at 2025-01-09");
    await assertShows(page.locator("#verdict .warn"), "validators unknown");

    const ether = (gwei: number) => (gwei / 1e9).toFixed(9);
    const total = ether(incomes.reduce((sum, [, gwei]) => sum + gwei, 0));
    const name = `Consensus income a day, 2025-01-05 to 2025-01-06: ${total} ETH in 2 days`;
    const chart = page.getByRole("img", { name });
    await chart.waitFor();
    const titles = incomes.map(([date, gwei]) => `${date}: ${ether(gwei)} ETH`);
    assert.deepEqual(await chart.locator("title").allTextContents(), titles);
    const [left, right] = [await boxOf(chart.locator(".loss").first()), await boxOf(chart.locator(".loss").last())];
    const [earlier = 0, later = 0] = incomes.map(([, gwei]) => gwei);
    assert.ok(left.x < right.x);
    assert.equal((left.height / right.height).toFixed(2), (earlier / later).toFixed(2));

    await page.locator("#results summary", { hasText: "Days" }).click();
    await assertShows(
      page.locator("#results"),
      "Income, ETH",
      ...incomes.map(([day, gwei]) => `${day} ${ether(gwei)}`),
    );
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), PHONE.viewport.width);
  });

  test("charts in GNO on Gnosis, where a month's days take several pages", IN_BROWSER, async (t) => {
    const incomes = await incomesOf(7);
    const gnosis = rewriting(() => [{ parameter_name: "PRESET_BASE", parameter_value: "gnosis" }]);
    const proxy = await nodeWhere(follower, /\/(specs|days)\?/, (request, forward) =>
      request.path.includes("/specs")
        ? gnosis(request, forward)
        : forward(request.path.replace(/limit=\d+/, "limit=1")),
    );
    const page = await openTab(t, `${proxy.url}/#q=validator+7`);
    await page.locator(".income").waitFor();
    const titles = incomes.map(([date, gwei]) => `${date}: ${(Math.round(gwei / 32) / 1e9).toFixed(9)} GNO`);
    assert.deepEqual(await page.locator(".income title").allTextContents(), titles);
  });
});

test("a follower in trouble", async (t) => {
  const live = await keepDevnet({ headSlot: 47, genesisTime, secondsPerSlot: 12, perfectVotes: true });
  let isBroken = false;
  const node = await nodeWhere(live, /duties\/proposer/, (request, forward) =>
    isBroken ? refusing(500, "oops")(request, forward) : forward(),
  );
  const path = join(scratchDirectory(), "mine.csv");
  writeFileSync(path, "index,label\n3,home\n");
  const follower = await startFollower(node, { validators: `@${path}` });
  const balanceIs = (gwei: number) =>
    follower.until((metrics) => assert.equal(metrics.sum("chainkeep_validator_balance_gwei"), gwei));

  await t.test("keeps its balances current after an edit that contradicts itself", async () => {
    const before = live.chain.head.state.balances.get(3);
    await balanceIs(before);
    writeFileSync(path, "index,label\n3,home\n3,shed\n");
    await eventually(() => assert.match(follower.log(), /both name validator 3/));
    await live.addSlot();
    assert.notEqual(live.chain.head.state.balances.get(3), before);
    await balanceIs(live.chain.head.state.balances.get(3));
  });

  await t.test(
    "says unknown, and not that no proposal was missed, while its node gives no proposer duties",
    async () => {
      isBroken = true;
      await live.addSlots(2 * EPOCH + 1);
      await eventually(async () => {
        const { data } = JSON.parse(await (await fetch(`${follower.url}/v1/consensus/watched`)).text());
        assert.deepEqual([data.unknown, data.labels], ["proposer_duties is behind the blocks", []]);
      });
    },
  );
});
