// Finding one's way: links between the layers, the pages of lists, the focus, and Back.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Locator } from "playwright-core";
import type { Hex } from "viem";
import { hexFromLabel } from "../../../../tools/devnet/bytes.ts";
import { type BlockWithReceipts, blockNumberAt, fetchBlock } from "../../../../tools/devnet/json-rpc.ts";
import { ERC20, SENDERS } from "../../../../tools/devnet/traffic.ts";
import { assertShows, IN_BROWSER, openTab, search, textsOf, unfold } from "../browser.ts";
import { slotsIn } from "../commands.ts";
import { eventually } from "../follow-waiting.ts";
import { blockAt, rpc, server } from "./site.ts";

const ERC1155 = hexFromLabel("erc1155", 20);

async function receiptsNewestFirst(): Promise<BlockWithReceipts["receipts"]> {
  const numbers = slotsIn([0, (await blockNumberAt(rpc, "latest")) + 1]);
  const blocks = await Promise.all(numbers.map((number) => fetchBlock(rpc, number)));
  return blocks.flatMap(({ receipts }) => receipts).reverse();
}

/** The list's rows are of the transactions of that page, counted from 0. */
function assertOnPage(list: Locator, hashes: Hex[], page: number): Promise<void> {
  const expected = hashes.slice(10 * page, 10 * (page + 1)).map((hash) => `${hash.slice(0, 8)}…${hash.slice(-4)}`);
  assert.ok(expected.length > 0);
  return eventually(async () => {
    const column = (await textsOf(list.locator("th"))).indexOf("transaction hash") + 1;
    assert.deepEqual(await textsOf(list.locator(`td:nth-child(${column})`)), expected);
  });
}

export function testNavigation(): void {
  test("in a result", IN_BROWSER, async (t) => {
    const page = await openTab(t, server.url);

    await t.test("a block links to its slot, and one from before the merge has none", async () => {
      const { body } = blockAt(45).signed.message;
      const number = "executionPayload" in body ? body.executionPayload.blockNumber : assert.fail("it has no payload");
      await search(page, `block ${number}`, `Block ${number}`);
      const field = page.locator("#answer-block .fields > div", { has: page.getByText("slot", { exact: true }) });
      await field.getByRole("link").click();
      await assertShows(page.locator("#results"), "Slot 45", `block number ${number}`);
      await search(page, "block 0", "Block 0");
      assert.equal(await field.count(), 0);
    });

    await t.test("a token's address shows its transfers, and its lists page both ways and apart", async () => {
      // Each call of it logs a single transfer, a batch of three and an empty batch.
      const calls = (await receiptsNewestFirst()).filter(({ to }) => to === ERC1155);
      const times = (count: number): Hex[] =>
        calls.flatMap(({ transactionHash }) => Array(count).fill(transactionHash));
      await search(page, ERC20);
      const [transfers, events] = [page.locator("#answer-token"), page.locator("#answer-logs")];
      await assertShows(
        transfers,
        `Transfers of the token ${ERC20.slice(0, 8)}`,
        "7,000,000,000,000,000,001 base units",
      );
      await search(page, ERC1155, `Transfers of the token ${ERC1155.slice(0, 8)}`);
      const turn = async (list: Locator, name: string, ofTransfers: number, ofEvents: number): Promise<void> => {
        await list.getByRole("link", { name, exact: true }).press("Enter");
        await assertOnPage(transfers, times(4), ofTransfers);
        await assertOnPage(events, times(3), ofEvents);
        assert.deepEqual(await textsOf(list.locator(":focus")), [name]);
      };
      await turn(transfers, "Older", 1, 0);
      await turn(events, "Older", 1, 1);
      await turn(transfers, "Older", 2, 1);
      await page.reload();
      await turn(transfers, "Newer", 1, 1);
      await turn(events, "Newest", 1, 0);

      await search(page, SENDERS[0]?.address ?? "", "Transactions of", "Logs of");
      await transfers.waitFor({ state: "detached" });
    });
  });

  test("the focus moves to a result, and Back finds it as it was left", IN_BROWSER, async (t) => {
    const page = await openTab(t, server.url, { viewport: { width: 800, height: 300 } });
    const focused = page.locator(":focus");
    await page.locator("#recent-slots").getByRole("link", { name: "50", exact: true }).first().press("Enter");
    await assertShows(focused, "Close Slot 50");
    await page.keyboard.press("Tab");
    assert.deepEqual(await textsOf(focused), ["Close"]);

    const link = (await unfold(page, "Transactions")).getByRole("link").first();
    const hash = await link.innerText();
    await link.focus();
    const scroll = await page.evaluate("scrollY");
    assert.ok(Number(scroll) > 0);
    await page.keyboard.press("Enter");
    await assertShows(focused, `Transaction ${hash}`);

    await page.goBack();
    await assertShows(page.locator("#results details[open]"), "Transactions", hash);
    assert.equal(await page.locator("#results details[open]").count(), 1);
    assert.deepEqual([await textsOf(focused), await page.evaluate("scrollY")], [[hash], scroll]);

    await page.goBack();
    await page.locator("#results").waitFor({ state: "hidden" });
    assert.deepEqual(await textsOf(page.locator("#recent-slots :focus")), ["50"]);
  });
}
