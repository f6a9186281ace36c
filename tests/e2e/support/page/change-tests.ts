// What an open page does when the store changes under it: a new block, a reorg, a repair.

import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { blockNumberAt, fetchBlock } from "../../../../tools/devnet/json-rpc.ts";
import { SENDERS } from "../../../../tools/devnet/traffic.ts";
import { assertShows, boxOf, IN_BROWSER, openTab, refresh, search, textsOf } from "../browser.ts";
import { CHAINKEEP } from "../chainkeep.ts";
import { within } from "../commands.ts";
import { eventually } from "../follow-waiting.ts";
import { runProgram } from "../program.ts";
import { damage } from "../repair/damage.ts";
import { succeedOn } from "../repair/findings.ts";
import { hex } from "../rows.ts";
import { scratchDirectory } from "../scratch.ts";
import { blockAt, devnet, HEAD, rpc, server, start, store, syncToHead, untilVerdict } from "./site.ts";

export function testChanges(): void {
  test("it refreshes to show a reorg, and keeps the search, the scroll and what is open", IN_BROWSER, async (t) => {
    const page = await openTab(t, server.url, { viewport: { width: 1280, height: 400 } });
    const oldRoot = hex(blockAt(HEAD).root);
    await search(page, `slot ${HEAD}`, oldRoot);
    await page.getByRole("searchbox").fill("half typ");
    await page.locator("#consensus-blocks summary").click();
    await assertShows(page.locator("#reorgs"), "None seen");
    await page.evaluate("document.getElementById('coverage').scrollIntoView()");
    const { y } = await boxOf(page.locator("#coverage"));

    const { hash } = (await fetchBlock(rpc, await blockNumberAt(rpc, "latest"))).block;
    const ofOrphan = await openTab(t, `${server.url}/#q=${hash}`);
    await assertShows(ofOrphan.locator("#results"), "not finalized");
    const ofList = await openTab(t, `${server.url}/#q=${SENDERS[0]?.address}`);
    await ofList.locator("#transactions-older").click();
    await ofList.locator("#transactions-newer[href]").waitFor();

    await devnet.reorg({ depth: 2, length: 2, missedSlots: 1 });
    await syncToHead();
    for (const tab of [page, ofOrphan, ofList]) await refresh(tab);
    await assertShows(page.locator("#reorgs"), `slots ${HEAD - 1} to ${HEAD}`, "blocks ");
    await eventually(async () => {
      const rows = (await textsOf(page.locator("#recent-slots tbody tr"))).slice(0, 3).join("\n");
      assert.match(rows, /^56 .* branch 1\n55 .* branch 1\n54 .* missed$/);
    });
    await assertShows(page.locator("#consensus-blocks"), `32 to ${HEAD + 1}`);
    const notice = `Slot ${HEAD} was of the block ${oldRoot.slice(0, 8)}`;
    await assertShows(page.locator("#results"), hex(blockAt(HEAD).root), "branch 1", notice);
    assert.equal(await page.getByRole("searchbox").inputValue(), "half typ");
    // The result above it has grown, and the browser makes up for that in whole pixels.
    assert.ok(Math.abs((await boxOf(page.locator("#coverage"))).y - y) < 1);

    await assertShows(ofOrphan.locator("#results"), "The store changed while this was open", "not in the index");
    await assertShows(ofList.locator("#answer-transactions"), "A reorg changed this list");
  });

  test("rows stand still under the keyboard's focus, say so, and go on when it leaves", IN_BROWSER, async (t) => {
    const page = await openTab(t, server.url);
    const [slots, before] = [page.locator("#recent-slots td:first-child"), String(devnet.headSlot)];
    await slots.first().getByRole("link").press("Shift");
    await devnet.addSlot();
    await syncToHead();
    await refresh(page);
    await assertShows(page.locator("#consensus"), `Newest slot ${devnet.headSlot}`);
    assert.deepEqual(await textsOf(page.locator("#recent-slots :focus")), [before]);
    const mark = "getComputedStyle(document.querySelector('#recent-slots .rows'), '::after').content";
    assert.match(String(await page.evaluate(mark)), /paused/);

    await page.getByRole("searchbox").focus();
    await assertShows(slots.first(), String(devnet.headSlot));
    assert.equal(await page.evaluate(mark), "none");
  });

  test("a command works as shown, from another folder, and what it mends appears", IN_BROWSER, async (t) => {
    const page = await openTab(t, `${server.url}/#q=slot+12`);
    await assertShows(page.locator("main"), "Slot 12 not indexed", "BEACON_NODE_URL");
    await page.locator("#findings code").click();
    const command = String(await page.evaluate("getSelection().toString()"));
    const binaries = scratchDirectory();
    symlinkSync(CHAINKEEP, join(binaries, "chainkeep"));
    const env = { PATH: `${binaries}:${process.env.PATH}`, BEACON_NODE_URL: devnet.url };
    const { code, stderr } = await runProgram("sh", ["-c", command], env);
    assert.equal(code, 0, `${command}\n${stderr}`);

    await untilVerdict(server, ({ state }) => state === "no_writer");
    await refresh(page);
    await assertShows(page.locator("#results"), hex(blockAt(12).root));
    await assertShows(page.locator("body"), "no writer", "None: no failures");
  });

  test("an open result shows the rows that a repair has put right", IN_BROWSER, async (t) => {
    await damage(store, { table: "consensus.blocks", where: "slot = 3", set: ["graffiti_text", "'tampered'"] });
    // The first server may remember the file as it was.
    const page = await openTab(t, `${(await start("serve", "--store", store)).url}/#q=slot+3`);
    await assertShows(page.locator("#results"), "graffiti text tampered");
    await succeedOn(store, "maintain fix", { force: true, loaders: "blocks", ...within([0, 8]) }, { url: devnet.url });
    await refresh(page);
    await assertShows(page.locator("#results"), "graffiti text Lodestar-v1.48.0");
  });
}
