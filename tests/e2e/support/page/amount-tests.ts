// Amounts on the page: their units, their exact figures, and fees.

import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import type { Page } from "playwright-core";
import { formatEther, formatGwei, toHex } from "viem";
import { fetchBlock } from "../../../../tools/devnet/json-rpc.ts";
import { blockRewards, syncCommitteeRewards } from "../../../../tools/devnet/rewards.ts";
import { BLOB_COMMITMENT } from "../../../../tools/devnet/traffic.ts";
import { assertShows, IN_BROWSER, openTab, search, textsOf, unfold } from "../browser.ts";
import { sync, within } from "../commands.ts";
import { syncChain } from "../execution/commands.ts";
import { type Entry, signed, TOKEN } from "../execution/entries.ts";
import { CHAIN_IDS, GAS_PER_TRANSACTION, makeChain } from "../execution/made-up-chain.ts";
import { readTable } from "../tables.ts";
import { blockAt, devnet, HEAD, rpc, server, start } from "./site.ts";

const PAID_SLOT = 53;
const GWEI = 10n ** 9n;

const grouped = (number: number | bigint): string => number.toLocaleString("en-US");

/** The page of a chain of one block, with that transaction open. */
async function openOn(t: TestContext, id: number, entry: Entry, header = {}): Promise<Page> {
  const store = await syncChain(await makeChain(id, [0, 1], () => ({ entries: [entry], header })));
  return openTab(t, `${(await start("serve", "--store", store)).url}/#q=${entry.transaction.hash}`);
}

export function testAmounts(): void {
  test("on Ethereum", IN_BROWSER, async (t) => {
    const page = await openTab(t, server.url);

    await t.test("a transaction has its value, price and fee with their units and exact figures", async () => {
      const { receipts } = await fetchBlock(rpc, 3);
      const { transactionHash, gasUsed, effectiveGasPrice } = receipts[0] ?? assert.fail("the block is empty");
      const fee = BigInt(gasUsed) * BigInt(effectiveGasPrice);
      const value = "value 123.456789 ETH (123,456,789,000,000,000,000 wei)";
      await search(page, transactionHash, value, `fee ${formatEther(fee)} ETH (${grouped(fee)} wei)`);
      const price = `effective gas price ${formatGwei(BigInt(effectiveGasPrice))} gwei`;
      await assertShows(await unfold(page, "Other fields"), price);

      await search(page, `slot ${blockAt(40).slot}`, "Slot 40");
      const cell = (await unfold(page, "Transactions")).getByText("123.456789 ETH");
      assert.equal(await cell.getAttribute("title"), "123,456,789,000,000,000,000 wei");
    });

    await t.test("a withdrawal has its unit, in its slot and in its block", async () => {
      const payloads = devnet.blocks.flatMap(({ slot, signed: { message } }) =>
        "executionPayload" in message.body && "withdrawals" in message.body.executionPayload
          ? message.body.executionPayload.withdrawals.map(({ amount }) => ({ slot, amount }))
          : [],
      );
      const { slot, amount } = payloads.find(({ amount }) => amount > 100_000n) ?? assert.fail("none was withdrawn");
      await search(page, `slot ${slot}`, `Slot ${slot}`);
      await assertShows(await unfold(page, "Withdrawals"), ` ${formatEther(amount * GWEI)} ETH`);
      await page.locator("#results .fields > div", { hasText: "block number" }).getByRole("link").click();
      await page.locator("#answer-block").waitFor();
      await assertShows(await unfold(page, "Withdrawals"), ` ${formatEther(amount * GWEI)} ETH`);
    });
  });

  test("a validator's view has its rewards and payments with their units, in pages", IN_BROWSER, async (t) => {
    const proposer = blockAt(PAID_SLOT).signed.message.proposerIndex;
    const [member = assert.fail("no one signed")] = await syncCommitteeRewards(devnet.chain, blockAt(HEAD));
    const flags = { ...within([32, HEAD + 1]), rpc: devnet.rpc, validators: `${proposer},${member.validatorIndex}` };
    const paid = await sync(devnet, { ...flags, loaders: "proposer_payments,rewards,sync_committee_rewards" });
    const payments = await readTable(paid, "proposer_payments");
    const payment = Number(payments.find(({ slot }) => slot === PAID_SLOT)?.payment);
    assert.ok(payment > 0);
    const page = await openTab(t, (await start("serve", "--store", paid)).url);
    await search(page, `validator ${proposer}`, "Payments");
    const row = `${PAID_SLOT} ${(payment / 1e18).toFixed(9)} own block`;
    await assertShows(await unfold(page, "Payments"), "Payment, ETH", row);
    const { total } = await blockRewards(devnet.chain, blockAt(PAID_SLOT));
    const reward = (await unfold(page, "Block rewards")).getByTitle(`${grouped(total)} gwei`).first();
    assert.equal(await reward.innerText(), `${formatEther(BigInt(total) * GWEI)} ETH`);

    await search(page, `validator ${member.validatorIndex}`, `Validator ${member.validatorIndex}`);
    const list = await unfold(page, "Sync committee rewards");
    await assertShows(list.locator("tbody tr").first(), `${HEAD} `, ` ${grouped(member.reward)} gwei`);
    await list.getByRole("link", { name: "Older" }).click();
    await assertShows(list, "10 older");
    const slots = devnet.blocks.map(({ slot }) => String(slot)).reverse();
    assert.deepEqual(await textsOf(list.locator("td:first-child")), slots.slice(10, 20));
  });

  test("on Gnosis a fee is in xDAI, blobs included, and a withdrawal in GNO", IN_BROWSER, async (t) => {
    const [blobGas, blobPrice] = [131_072n, GWEI];
    const fields = { chainId: CHAIN_IDS.gnosis, to: TOKEN, value: 3n * GWEI * GWEI, maxFeePerBlobGas: blobPrice };
    const fees = { maxFeePerGas: GWEI, maxPriorityFeePerGas: GWEI };
    const blobVersionedHashes = [`0x01${BLOB_COMMITMENT.slice(4, 66)}` as const];
    const told = { blobGasUsed: toHex(blobGas), blobGasPrice: toHex(blobPrice) };
    const entry = await signed({ type: "eip4844", ...fields, ...fees, blobVersionedHashes }, told);
    const page = await openOn(t, CHAIN_IDS.gnosis, entry, { blobGasUsed: toHex(blobGas), excessBlobGas: "0x0" });
    const fee = BigInt(GAS_PER_TRANSACTION) * GWEI + blobGas * blobPrice;
    await assertShows(page.locator("#results"), "value 3 xDAI", `fee ${formatEther(fee)} xDAI`);
    // It withdraws 10^9 gwei of mGNO, which is a 32nd of a GNO.
    await search(page, "block 0", "Block 0");
    await assertShows(await unfold(page, "Withdrawals"), "0.03125 GNO");
  });

  test("on a rollup the fee has the part for L1, and an unknown chain's coin is not ETH", IN_BROWSER, async (t) => {
    const [id, l1Fee] = [7_777_777, 500_000n * GWEI];
    const entry = await signed({ chainId: id, to: TOKEN, gasPrice: GWEI }, { l1Fee: toHex(l1Fee) });
    const page = await openOn(t, id, entry);
    const fee = BigInt(GAS_PER_TRANSACTION) * GWEI + l1Fee;
    await assertShows(page.locator("#results"), "value 1 wei", `fee ${formatEther(fee)} coins`);
  });
}
