// The binary's own status page in a browser, and the same strips in a terminal.

import "../../tools/devnet/preset.ts";

import assert from "node:assert/strict";
import { test } from "node:test";
import { stripVTControlCharacters } from "node:util";
import { getAddress } from "viem";
import { blockNumberAt, fetchBlock } from "../../tools/devnet/json-rpc.ts";
import { DROP, jsonReply } from "../../tools/devnet/proxy.ts";
import { assertShows, boxOf, IN_BROWSER, openTab, refresh, search, textsOf } from "./support/browser.ts";
import { CHAINKEEP, runChainkeep } from "./support/chainkeep.ts";
import { testAmounts } from "./support/page/amount-tests.ts";
import { testChanges } from "./support/page/change-tests.ts";
import { testNavigation } from "./support/page/navigation-tests.ts";
import { blockAt, devnet, HEAD, rpc, server, start, store } from "./support/page/site.ts";
import { testVerdicts } from "./support/page/verdict-tests.ts";
import { runProgram } from "./support/program.ts";
import { hex } from "./support/rows.ts";
import { proxyTo } from "./support/servers.ts";

const MISSED = 44;
const SCRIPT = '<script>alert("gm")</script>';
const SCRIPT_SLOT = 53;
const MEND = "chainkeep maintain fix --start-slot 8 --end-slot 16 --loaders blocks";

test("status draws strips in a terminal, and not into a pipe", async () => {
  const command = '"$CHAINKEEP" status --store "$STORE"';
  const { stdout } = await runProgram("script", ["-qec", command, "/dev/null"], { CHAINKEEP, STORE: store });
  const cells = [..."█X█-███"].map((cell) => cell.repeat(8)).join("");
  const strip = `${cells.slice(0, devnet.finalizedSlot + 1)}|${cells.slice(devnet.finalizedSlot + 1)}`;
  assert.ok(stripVTControlCharacters(stdout).includes(`${strip}  blocks`), stdout);
  assert.ok(stdout.includes("\x1b[31mX"), "a failure is not red");

  const piped = await runChainkeep(["status", "--store", store]);
  assert.ok(piped.stdout.includes(MEND));
  assert.doesNotMatch(piped.stdout, /[█·\p{Cc}](?<!\n)/u);
});

test("it shows coverage, findings, recent blocks and missed slots, and chain text as text", IN_BROWSER, async (t) => {
  const page = await openTab(t, server.url);
  await assertShows(page.locator("#verdict .bad"), "1 fault");
  const loader = page.locator("#consensus-blocks");
  await loader.locator("summary").click();
  await assertShows(loader, "done slots 0 to 7, 16 to 23, 32 to 55", "left out slots 24 to 31", "failed slots 8 to 15");
  const strip = await boxOf(loader.locator(".strip"));
  const slotsUnder = async (piece: string) => {
    const { x, width } = await boxOf(loader.locator(piece));
    return [x, x + width].map((edge) => Math.round(((edge - strip.x) / strip.width) * (HEAD + 1)));
  };
  assert.deepEqual(await slotsUnder(".failed"), [8, 16]);
  assert.deepEqual(await slotsUnder(".done >> nth=1"), [16, 24]);
  assert.deepEqual(await slotsUnder(".done >> nth=2"), [32, HEAD + 1]);
  assert.equal(await loader.locator(".missing").count(), 0);
  // Of the 48 slots that were asked for, 8 failed.
  await assertShows(loader.locator("summary"), "83.3%");
  assert.equal((await slotsUnder(".finalized"))[0], devnet.finalizedSlot + 1);
  await assertShows(page.locator(".finding").first(), "failed consensus.blocks slots 8 to 15", "<b>disk</b>", MEND);
  assert.doesNotMatch(await page.locator("#findings").innerText(), /24 to 31/);

  const slots = page.locator("#recent-slots tbody tr");
  await assertShows(slots.first(), `${HEAD} `, hex(blockAt(HEAD).root).slice(0, 8));
  await assertShows(slots.nth(HEAD - SCRIPT_SLOT), SCRIPT);
  assert.equal(await page.locator("body script, body b").count(), 0);
  const { block: newest } = await fetchBlock(rpc, await blockNumberAt(rpc, "latest"));
  await assertShows(page.locator("#recent-blocks tbody tr").first(), newest.hash.slice(0, 8));
  assert.deepEqual(await textsOf(page.locator("#missed a")), ["44", "43", "42", "21", "5"]);
  assert.equal(await page.locator("#watched").count(), 0);
});

test("it searches for each kind of thing, and tells the ways of finding nothing apart", IN_BROWSER, async (t) => {
  const page = await openTab(t, server.url);
  const { block: third } = await fetchBlock(rpc, 3);
  const { hash, from } = third.transactions[0] ?? assert.fail("the block is empty");
  const { root, state } = blockAt(SCRIPT_SLOT);
  const key = hex(state.validators.get(7).pubkey);

  await search(page, "3", "Slot 3 finalized", hex(blockAt(3).root), "Block 3", third.hash, "Validator 3");
  await search(page, hex(root), `Slot ${SCRIPT_SLOT} not finalized`, SCRIPT);
  await search(page, third.hash.slice(2).toUpperCase(), "Block 3", third.parentHash);
  await search(page, hash, `transaction hash ${hash}`, `from address ${from}`);
  await page.locator("#results").getByRole("link", { name: from }).first().click();
  await assertShows(page.locator("#results"), `Transactions of ${from.slice(0, 8)}`);
  await search(page, key, "Validator 7", "active_ongoing");
  await search(page, getAddress(from), `Transactions of ${from.slice(0, 8)}`, "Token transfers from or to");
  await search(page, "validator 7", key);

  await search(page, `slot ${MISSED}`, `Slot ${MISSED} missed slot`);
  await search(page, "slot 26", "Slot 26 not indexed", "The store has slots 0 to 7, 16 to 23, 32 to 55");
  await search(page, "block 9999", "Block 9999 not indexed", "The store has blocks 0 to ");
  await search(page, "validator 9,999", "Validator 9999 not in the snapshot");
  const outside = "not in the index There is none in slots 0 to 7, 16 to 23, 32 to 55. It may exist outside them.";
  await search(page, hex(blockAt(26).root), outside);
  await search(page, "<img src=x>", "Give a number");
});

test("it fits a phone, in the dark too", IN_BROWSER, async (t) => {
  const page = await openTab(t, server.url, { viewport: { width: 360, height: 700 } });
  await search(page, `slot ${SCRIPT_SLOT}`, SCRIPT);
  await page.locator("#coverage").waitFor();
  await page.evaluate("for (const one of document.querySelectorAll('details')) one.open = true");
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360);

  const red = async () => Number(String(await page.evaluate("getComputedStyle(document.body).color")).match(/\d+/));
  assert.ok((await red()) < 64);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.ok((await red()) > 192);
});

test("one failed slot in ten million is visible, and the charts follow the commits", IN_BROWSER, async (t) => {
  const [size, now] = [10_000_000, Date.parse("2030-01-01T00:00:00Z")];
  const ago = (seconds: number) => new Date(now - seconds * 1000).toISOString();
  const failed = { start: 5_000_000, end: 5_000_001 };
  const done = [
    { start: 0, end: failed.start },
    { start: failed.end, end: size },
  ];
  const status = await (await fetch(`${server.url}/v1/status`)).json();
  const [blocks] = status.data.consensus.loaders;
  const coverage = { ...blocks.coverage, done, failed: [failed] };
  const loaders = [{ ...blocks, derived: [{ start: 0, end: size }], coverage, percent: 99.9 }];
  const commit = { loader_name: "blocks", stage: "transform", kind: "appended" };
  const replies: Record<string, unknown> = {
    status: { consensus: { ...status.data.consensus, newest: null, loaders } },
    changes: [
      { ...commit, change_id: 9, start_slot: size - 5, end_slot: size - 1, changed_at: ago(10) },
      { ...commit, change_id: 8, start_slot: 100, end_slot: 799, changed_at: ago(30) },
    ],
    // The sixth slot from the end, which is the newest until the last commit, is then 72 s old.
    "tables/consensus/slots": [1, 11].map((back) => ({ slot: size - back, slot_timestamp: ago(10 + 12 * back) })),
  };
  const mock = await proxyTo(server, ({ path }, forward) => {
    const route = path.match(/^\/v1\/([^?]+)/)?.[1];
    return route ? jsonReply(200, { ...status, data: replies[route] ?? [], now: ago(0) }) : forward();
  });
  const page = await openTab(t, mock.url, { viewport: { width: 360, height: 700 } });
  assert.ok((await boxOf(page.locator(".strip .failed"))).width >= 5);
  await assertShows(page.locator("#consensus-blocks"), "99.9%");
  await assertShows(page.locator("#consensus"), "Lag peak 72 s", "Slots per 2 s peak 700");
});

test("behind a prefix, it asks for the token and says when the server is gone", IN_BROWSER, async (t) => {
  const guarded = await start("serve", "--store", store, "--token", "open-sesame");
  let isDown = false;
  const proxy = await proxyTo(guarded, ({ path }, forward) => (isDown ? DROP : forward(path.replace("/chain", ""))));
  const page = await openTab(t, `${proxy.url}/chain/#q=slot+3`);
  await page.getByLabel("needs its token").fill("wrong");
  await page.keyboard.press("Enter");
  await page.getByLabel("refused that token").fill("open-sesame");
  await page.keyboard.press("Enter");
  await assertShows(page.locator("main"), "Slot 3 finalized", "Coverage");
  await page.reload();
  await assertShows(page.locator("main"), "Slot 3 finalized", "Coverage");
  assert.deepEqual(await page.evaluate("[Object.values(sessionStorage), localStorage.length]"), [["open-sesame"], 0]);

  isDown = true;
  await refresh(page);
  await assertShows(page.locator("body"), "The server cannot be reached", "Coverage");
  isDown = false;
  await refresh(page);
  await page.getByRole("alert").waitFor({ state: "hidden" });
});

test("it shows a store with nothing yet, and then with one layer", IN_BROWSER, async (t) => {
  const awake = Promise.withResolvers<void>();
  const node = await proxyTo({ url: devnet.rpc }, (_, forward) => awake.promise.then(() => forward()));
  const follower = await start("sync", "--follow", "--serve", "--rpc", node.url, "--start-block", "0");
  const page = await openTab(t, follower.url);
  await assertShows(page.locator("main"), "Nothing is indexed yet");
  awake.resolve();
  const head = await blockNumberAt(rpc, "latest");
  await assertShows(page.locator("body"), "in sync", `Newest block ${head}`, "Behind node 0 blocks", "100%");
  assert.deepEqual(await textsOf(page.locator("#consensus, #missed")), []);
  await search(page, "2", "Slot 2 not indexed This store has no consensus layer", "Block 2");
});

testAmounts();
testNavigation();
testVerdicts();
// These come last, as they change the chain and the store.
testChanges();
