// Execution nodes that give receipts in other ways, or wrongly.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { isHash, toHex } from "viem";
import { hexFromLabel } from "../../tools/devnet/bytes.ts";
import type { BlockWithReceipts } from "../../tools/devnet/json-rpc.ts";
import { jsonReply } from "../../tools/devnet/proxy.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { PATIENT, syncRpc } from "./support/execution/commands.ts";
import {
  AFFECTED,
  assertCopesWith,
  assertFailsOn,
  chain,
  isBlockReceipts,
  STRICT,
} from "./support/execution/coping.ts";
import { retold, retoldAt } from "./support/execution/made-up-chain.ts";
import { type Call, type Quirks, refusal, serveExecution, times } from "./support/execution/node.ts";

describe("receipts", () => {
  const withoutBlockReceipts = (code: number, message: string): Quirks => ({
    answer: (call) => isBlockReceipts(call) && refusal(code, message),
  });
  const byNumberOnly: Quirks = {
    answer: (call) => isBlockReceipts(call) && isHash(String(call.params[0])) && refusal(-32602, "invalid argument 0"),
  };
  const losingBlock = { blockHash: hexFromLabel("losing block", 32) };
  const fromAnotherBlock = new RegExp(`block ${AFFECTED} .*receipt of 0x\\w+ is from another block`);

  test("come one by one where eth_getBlockReceipts is missing", async () => {
    await assertCopesWith(withoutBlockReceipts(-32601, "the method eth_getBlockReceipts does not exist"));
  });

  test("come one by one where eth_getBlockReceipts is blocked", async () => {
    await assertCopesWith(withoutBlockReceipts(-32001, "rpc method is not whitelisted"));
  });

  test("are still asked for by the block after a -32001 that means what the spec says", async () => {
    const once = times(1);
    const answer = (call: Call) =>
      isBlockReceipts(call) && call.block === AFFECTED && once() && refusal(-32001, "block not found");
    const { calls } = await assertCopesWith({ answer }, PATIENT);
    assert.ok(!calls.some(({ method }) => method === "eth_getTransactionReceipt"));
  });

  test("come another way where the refusal has an HTTP status of its own", async () => {
    const reply: Quirks["reply"] = (honest) => [honest].flat().some((one) => "error" in one) && jsonReply(400, honest);
    await assertCopesWith({ ...withoutBlockReceipts(-32601, "no such call"), reply });
    await assertCopesWith({ ...byNumberOnly, reply });
  });

  test("are asked for by number where a hash is refused", async () => {
    const { calls } = await assertCopesWith(byNumberOnly);
    assert.deepEqual(
      calls.filter(({ method }) => method === "eth_getTransactionReceipt"),
      [],
    );
  });

  test("that come by number must name the block", async () => {
    const stale = retoldAt(chain, AFFECTED, ({ receipts }) => receipts.map((one) => Object.assign(one, losingBlock)));
    await assertFailsOn(stale, byNumberOnly, fromAnotherBlock);
  });

  test("that are [] for a block with transactions are fetched another way", async () => {
    await assertCopesWith({ answer: (call) => isBlockReceipts(call) && call.block === AFFECTED && { result: [] } });
  });

  test("that no method gives fail the chunk, even on an unknown chain", async () => {
    const emptied = retoldAt(chain, AFFECTED, ({ receipts }) => receipts.splice(0));
    await assertFailsOn(emptied, {}, new RegExp(`block ${AFFECTED} .*transaction 0 has no receipt`));
  });

  for (const [how, listOf] of Object.entries<(receipts: BlockWithReceipts["receipts"]) => unknown[]>({
    "among nulls and repeats": ([a, b, c]) => [null, c, a, a, null, b],
    "with a repeat in the place of one": ([a, , c]) => [a, a, c],
  })) {
    test(`that come ${how} are paired with their transactions`, async () => {
      await assertCopesWith({
        answer: (call) => isBlockReceipts(call) && { result: listOf(chain.blocks[Number(call.block)].receipts) },
      });
    });
  }

  for (const [what, pick] of Object.entries<(fetched: BlockWithReceipts) => object>({
    "a receipt": ({ receipts }) => receipts[1],
    "a log": ({ receipts }) => receipts[1].logs[0],
  })) {
    test(`are refused if ${what} names the losing block of a reorg`, async () => {
      const stale = retoldAt(chain, AFFECTED, (fetched) => Object.assign(pick(fetched), losingBlock));
      await assertFailsOn(stale, {}, fromAnotherBlock);
    });
  }

  test("with wrong log and transaction indexes are numbered by position", async () => {
    const nonsense = { transactionIndex: "0xffff" };
    const misnumbered = retold(chain, ({ block, receipts }) => {
      for (const item of [...block.transactions, ...receipts]) Object.assign(item, nonsense);
      for (const { logs } of receipts) {
        for (const [index, log] of logs.entries()) Object.assign(log, nonsense, { logIndex: toHex(index) });
      }
    });
    await assertHoldsChain(await syncRpc(await serveExecution(misnumbered), STRICT), chain);
  });
});
