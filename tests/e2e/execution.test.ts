// The execution layer alone, from real anvil and from a plain node.

import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { startAnvil } from "../../tools/devnet/anvil.ts";
import { fetchBlock } from "../../tools/devnet/json-rpc.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import { checksum } from "./support/checksum.ts";
import { assertFailed, slotsIn } from "./support/commands.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { rpcArguments, syncRpc, trySyncRpc, withinBlocks } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { type Envelope, headerOf, NULL, refusal, serveExecution } from "./support/execution/node.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { readExecutionTables } from "./support/tables.ts";

const anvil = await startAnvil({ blocks: 16, finalityDepth: 2 });
after(() => anvil.close());
const finalized = slotsIn([0, (await anvil.finalizedNumber()) + 1]);
const mined = { id: CHAIN_IDS.unknown, blocks: await Promise.all(finalized.map((n) => fetchBlock(anvil.rpc, n))) };
const chain = await makeChain(CHAIN_IDS.mainnet, [20_000_000, 20_000_008]);

describe("anvil, which builds a blob block's transactions root wrongly,", () => {
  const unverified = { 6: /transactions root/, 12: /transactions root/ };

  test("gives the oracle's rows up to its finalized block, and only its blob blocks are unverified", async () => {
    await assertHoldsChain(await syncRpc(anvil, { "chunk-size": 4 }), mined, { unverified });
  });

  test("fails at a blob block with --strict", async () => {
    const result = await trySyncRpc(anvil, { ...withinBlocks([0, 12]), "chunk-size": 4, strict: true });
    assertFailed(result, /blocks 4 to 7 failed: .*block 6 .*transactions root/);
    await assertHoldsChain(result.store, mined, {
      ranges: [
        [0, 4],
        [8, 12],
      ],
    });
  });

  test("gives the same rows by load, and then transform with no node", async () => {
    const store = scratchDirectory();
    await runSuccessfully(["load", "backfill", ...rpcArguments(anvil, { store })]);
    assert.deepEqual(await readExecutionTables(store, ["blocks"]), { blocks: [] });
    await runSuccessfully(["transform", "batch", "--store", store]);
    await assertHoldsChain(store, mined, { unverified });
  });
});

test("raw_blocks holds each result byte for byte", async () => {
  // Spaces and an escape, which would not outlive parsing and printing.
  const spell = (result: unknown) =>
    JSON.stringify(result, null, "\t").replaceAll('"type"', '"type" ').replace(/^\{/, '{"note":"\\u00e9",');
  const textOf = (reply: Envelope) => `{"id":${reply.id}, "result": ${spell("result" in reply && reply.result)} }`;
  const node = await serveExecution(chain, {
    reply: (honest) => ({ status: 200, body: Array.isArray(honest) ? `[${honest.map(textOf)}]` : textOf(honest) }),
  });
  const { raw_blocks } = await readExecutionTables(await syncRpc(node, { "start-block": 20_000_000 }), ["raw_blocks"]);
  assert.deepEqual(
    raw_blocks.map(({ payload, receipts }) => [payload, receipts]),
    chain.blocks.map(({ block, receipts }) => [spell(block), spell(receipts)]),
  );
  for (const { payload, receipts, payload_hash } of raw_blocks) {
    assert.equal(payload_hash, checksum(`${payload}${receipts}`));
  }
});

test("block numbers may be typed as 20M and 20_000_003", async () => {
  const store = await syncRpc(await serveExecution(chain), { "start-block": "20M", "end-block": "20_000_003" });
  await assertHoldsChain(store, chain, { ranges: [[20_000_000, 20_000_003]] });
});

test("ETH_RPC_URL names the node", async () => {
  const env = { ETH_RPC_URL: (await serveExecution(chain)).url };
  await assertHoldsChain(await syncRpc([], { "start-block": 20_000_000 }, { env }), chain);
});

describe("with no end, a sync stops", () => {
  const syncWithFinalized = async (answer: typeof NULL) =>
    syncRpc(await serveExecution(chain, { answer: ({ params }) => params[0] === "finalized" && answer }), {
      "start-block": 20_000_000,
    });

  test("at the finalized block", async () => {
    const store = await syncWithFinalized({ result: headerOf(chain.blocks[4]) });
    await assertHoldsChain(store, chain, { ranges: [[20_000_000, 20_000_005]] });
  });

  for (const [what, answer] of Object.entries({ null: NULL, "an error": refusal(-32602, "invalid block tag") })) {
    test(`at the head, where the finalized tag gives ${what}`, async () => {
      await assertHoldsChain(await syncWithFinalized(answer), chain);
    });
  }
});
