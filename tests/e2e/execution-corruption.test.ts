// Well-formed replies that a hash or a root gives the lie to.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { hexFromLabel } from "../../tools/devnet/bytes.ts";
import type { BlockWithReceipts } from "../../tools/devnet/json-rpc.ts";
import { assertFailed } from "./support/commands.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { PATIENT, syncRpc, trySyncRpc } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain, retoldAt } from "./support/execution/made-up-chain.ts";
import { asksForWholeBlock, serveExecution } from "./support/execution/node.ts";

const START = 20_000_000;
const DAMAGED = START + 6;
const honest = await makeChain(CHAIN_IDS.mainnet, [START, START + 12]);
const IN_CHUNKS = { "start-block": START, "chunk-size": 4 };

const DAMAGE: Record<string, [edit: (fetched: BlockWithReceipts) => unknown, cause: RegExp]> = {
  "a receipt with one log dropped": [({ receipts }) => receipts[1].logs.pop(), /receipts root/],
  "a receipt with its status flipped": [
    ({ receipts }) => Object.assign(receipts[1], { status: "0x0" }),
    /receipts root/,
  ],
  "a receipt with the wrong status and gas, and no logs": [
    ({ receipts }) =>
      Object.assign(receipts[2], { status: "0x0", gasUsed: "0x1", cumulativeGasUsed: "0xea61", logs: [] }),
    /receipts root/,
  ],
  "a transaction with its value changed": [
    ({ block }) => Object.assign(block.transactions[1], { value: "0x2" }),
    /transaction 1 does not hash to its hash/,
  ],
  "a transaction that claims an unknown type": [
    ({ block }) => Object.assign(block.transactions[1], { type: "0x55" }),
    /transaction 1 is of the unknown type 0x55/,
  ],
  "a transaction left out with its receipt": [
    ({ block, receipts }) => [block.transactions.pop(), receipts.pop()],
    /transactions root/,
  ],
  "a withdrawal with its amount changed": [
    ({ block }) => Object.assign(block.withdrawals?.[0] ?? {}, { amount: "0x1" }),
    /withdrawals root/,
  ],
  "a header with its miner changed": [
    ({ block }) => Object.assign(block, { miner: hexFromLabel("another miner", 20) }),
    /header does not hash to the block's hash/,
  ],
};

for (const [damage, [edit, cause]] of Object.entries(DAMAGE)) {
  describe(damage, () => {
    const damaged = retoldAt(honest, DAMAGED, edit);

    for (const [where, id, flags] of [
      ["on a known chain", CHAIN_IDS.mainnet, {}],
      ["with --strict", CHAIN_IDS.unknown, { strict: true }],
    ] as const) {
      test(`is never stored ${where}`, async () => {
        const result = await trySyncRpc(await serveExecution({ ...damaged, id }), { ...IN_CHUNKS, ...flags });
        assertFailed(result, new RegExp(`block ${DAMAGED} .*${cause.source}`));
        await assertHoldsChain(result.store, honest, {
          ranges: [
            [START, START + 4],
            [START + 8, START + 12],
          ],
        });
      });
    }

    test("is made up for by an honest endpoint", async () => {
      // One chunk, and both orders, so that the liar is asked first in one of them.
      const [liar, other] = await Promise.all([serveExecution(damaged), serveExecution(honest)]);
      const flags = { "start-block": START, ...PATIENT };
      const stores = await Promise.all([syncRpc([liar, other], flags), syncRpc([other, liar], flags)]);
      assert.ok(liar.calls.some((call) => asksForWholeBlock(call) && call.block === DAMAGED));
      await Promise.all(stores.map((store) => assertHoldsChain(store, honest)));
    });
  });
}
