// Each verdict as the page shows it, and what it shows when it has none.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { DROP, HANG, type Rule } from "../../../../tools/devnet/proxy.ts";
import { assertShows, IN_BROWSER, openTab, refresh, search, textsOf } from "../browser.ts";
import { fetchArguments } from "../commands.ts";
import { syncing } from "../endpoints/faults.ts";
import { HONEST } from "../follow-gateway.ts";
import { CONSENSUS } from "../follow-layers.ts";
import { cutInHalf } from "../repair/damage.ts";
import { anyBlock, subjectOf, when } from "../rules.ts";
import { scratchDirectory } from "../scratch.ts";
import { proxyTo } from "../servers.ts";
import { filesOf } from "../store-files.ts";
import { devnet, HEAD, start, store, untilVerdict, type Verdict } from "./site.ts";

/** Blocks from that slot on are not served until `released`. */
function holding(from: number, released: Promise<void>, otherwise = HONEST): Rule {
  return when(
    (request) => anyBlock(request) && Number(subjectOf(request).id) >= from,
    (_, forward) => released.then(() => forward()),
    otherwise,
  );
}

/** No other badge may stand beside it. */
async function assertVerdict(page: Page, title: string, tone: string): Promise<void> {
  await assertShows(page.locator(`#verdict .${tone}`), title);
  assert.deepEqual(await textsOf(page.locator("#verdict .badge")), [title]);
}

function assertSince(page: Page, { since }: Verdict): Promise<void> {
  return assertShows(page.locator("#explanation"), `Since ${since?.replace("T", " ").replace("Z", "")}`);
}

export function testVerdicts(): void {
  // Each test goes on from where the one before left the follower.
  test("a follower's page", IN_BROWSER, async (t) => {
    const [some, rest] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    let rule = holding(24, rest.promise, holding(8, some.promise));
    const node = await proxyTo(devnet, (request, forward) => rule(request, forward));
    const followed = scratchDirectory();
    const loaders = "blocks,rewards,proposer_duties,validators";
    const flags = { store: followed, loaders, "start-slot": 0, "chunk-size": 8, "poll-ms": 200, "retry-for": 600 };
    // The requests that are held must leave room for the others.
    const args = fetchArguments(node, { ...flags, "max-in-flight": 64 });
    const follower = await start("sync", "--follow", "--serve", ...args);
    const page = await openTab(t, follower.url);

    await t.test("says that it is catching up, how far and for how long, and names no fault", async () => {
      await untilVerdict(follower, ({ progress }) => Number(progress?.percent) > 0);
      await refresh(page);
      await assertVerdict(page, "catching up", "busy");
      // The time left comes from a rate, so it must be seen to move.
      some.resolve();
      await untilVerdict(follower, ({ progress }) => typeof progress?.seconds_left === "number");
      await refresh(page);
      await assertShows(page.locator("#explanation"), " of ", "slots", "left");
      const percent = Number(await page.getByRole("progressbar").getAttribute("value"));
      assert.ok(percent > 0 && percent < 100, `${percent}%`);
      await page.locator("#consensus-blocks .in-progress").first().waitFor();
      await assertShows(page.locator("#findings"), "None");
      assert.equal(await page.locator("#findings code, .strip .missing").count(), 0);
    });

    await t.test("says in sync, with each loader complete though none has every slot of the scale", async () => {
      some.resolve();
      rest.resolve();
      await untilVerdict(follower, ({ state }) => state === "in_sync");
      await refresh(page);
      await assertVerdict(page, "in sync", "good");
      await assertShows(page.locator("#consensus"), `Newest slot ${HEAD}`, "Behind node 0 slots");
      // Rewards begin with Altair, and a snapshot is due only once a day.
      await assertShows(page.locator("#coverage"), "blocks 100%", "rewards 100%", "proposer_duties 100%");
      assert.match((await textsOf(page.locator("#consensus-validators"))).join(), /^validators (100%|none due)$/);
      assert.equal(await page.locator(".strip .missing, progress").count(), 0);
    });

    await t.test("says since when its node is syncing", async () => {
      rule = syncing(CONSENSUS, HEAD, 500);
      const verdict = await untilVerdict(follower, ({ state }) => state === "node_syncing");
      await refresh(page);
      await assertVerdict(page, "node syncing", "warn");
      await assertSince(page, verdict);
    });

    await t.test(
      "says since when its node is unreachable, and not that it is 0 behind, until the node is back",
      async () => {
        rule = () => DROP;
        const verdict = await untilVerdict(follower, ({ state }) => state === "node_unreachable");
        await refresh(page);
        await assertVerdict(page, "node unreachable", "bad");
        await assertSince(page, verdict);
        await assertShows(page.locator("#consensus"), "Behind node unknown");

        rule = HONEST;
        await untilVerdict(follower, ({ state }) => state === "in_sync");
        await refresh(page);
        await assertVerdict(page, "in sync", "good");
      },
    );

    await t.test("goes stale within ten seconds while the server hangs, and recovers", async () => {
      await search(page, "slot 3", "Slot 3");
      await assertVerdict(page, "in sync", "good");
      process.kill(follower.pid, "SIGSTOP");
      try {
        await page.clock.pauseAt(Number(await page.evaluate("Date.now()")) + 10_000);
        await assertShows(page.getByRole("alert"), "The server has not answered. What is shown is from 20");
        await assertVerdict(page, "unknown", "plain");
        for (const id of ["dashboard", "results"]) {
          assert.ok(Number(await page.evaluate(`getComputedStyle(document.getElementById("${id}")).opacity`)) < 0.6);
        }
      } finally {
        process.kill(follower.pid, "SIGCONT");
      }
      await assertVerdict(page, "in sync", "good");
      assert.equal(await page.locator(".stale").count(), 0);
    });

    await t.test("says no writer, and in no green, once the follower has stopped", async () => {
      await follower.stop();
      const served = await openTab(t, (await start("serve", "--store", followed)).url);
      await assertVerdict(served, "no writer", "plain");
      await assertShows(served.locator("#consensus"), "Behind node unknown");
    });
  });

  test("it says since when another process has stalled, and then what that left missing", IN_BROWSER, async (t) => {
    const node = await proxyTo(
      devnet,
      when(
        (request) => anyBlock(request) && subjectOf(request).id === "12",
        () => HANG,
      ),
    );
    const flags = { store: scratchDirectory(), "start-slot": 0, "chunk-size": 8, "stall-after": 1, "retry-for": 600 };
    const follower = await start("sync", "--follow", "--serve", ...fetchArguments(node, flags));
    await untilVerdict(follower, ({ state }) => state === "stalled");
    const beside = await start("serve", "--store", flags.store);
    const verdict = await untilVerdict(beside, ({ state }) => state === "stalled");
    const page = await openTab(t, beside.url);
    await assertVerdict(page, "stalled", "bad");
    await assertShows(page.locator("#explanation"), `Since ${verdict.since?.slice(0, 10)}`);

    await follower.stop();
    await untilVerdict(beside, ({ state }) => state === "faults");
    await refresh(page);
    await page.locator("#consensus-blocks .missing").first().waitFor();
    await assertShows(page.locator("#findings"), "gap consensus.blocks slots ", `--store ${flags.store}`);
  });

  test("what an unreadable table would tell is unknown, and the rest is still told", IN_BROWSER, async (t) => {
    const damaged = scratchDirectory();
    cpSync(store, damaged, { recursive: true });
    for (const file of ["slots", "blocks"].flatMap((table) => filesOf(damaged, table))) cutInHalf(file);
    const page = await openTab(t, (await start("serve", "--store", damaged)).url);
    await assertVerdict(page, "2 faults", "bad");
    await assertShows(page.locator("#consensus"), "Newest slot unknown", "Lag unknown");
    for (const card of ["#recent-slots", "#missed"]) {
      await assertShows(page.locator(card), "unknown The store cannot be read");
      assert.doesNotMatch(await page.locator(card).innerText(), /None/);
    }
    assert.equal(await page.locator("#recent-blocks tbody tr").count(), 10);
    await search(page, "3", "Slot 3 unknown", "Block 3 not finalized");
  });
}
