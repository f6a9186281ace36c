// One error is no verdict on a node: what it seemed to lack is asked for again.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { cutShort, jsonReply } from "../../tools/devnet/proxy.ts";
import { assertFailed, type Flags, type Range } from "./support/commands.ts";
import { BEACON_BRANCHES, EXECUTION_BRANCHES, FINALIZED, HEAD } from "./support/endpoints/branches.ts";
import { answeringCalls } from "./support/endpoints/faults.ts";
import { assertStored, covering, storedLinks, syncFrom, trySyncFrom } from "./support/endpoints/runs.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { PATIENT, syncRpc } from "./support/execution/commands.ts";
import { isBlockReceipts } from "./support/execution/coping.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { asksForReceipts, refusal, serveExecution, times } from "./support/execution/node.ts";
import { CONSENSUS, EXECUTION } from "./support/follow-layers.ts";
import { follow } from "./support/follow-process.ts";
import { assertReaches } from "./support/follow-store.ts";
import { eventually } from "./support/follow-waiting.ts";
import { anyBlock, first, when } from "./support/rules.ts";
import { proxyTo } from "./support/servers.ts";
import { refusing } from "./support/staking/nodes.ts";
import { readTable } from "./support/tables.ts";

const ERRORS = [refusal(-32603, "upstream hiccup"), refusal(-32000, "finalized block not found")];
const MODES: Record<string, Flags> = { sync: {}, "sync --finalized-only": { "finalized-only": true } };

for (const error of ERRORS) {
  describe(`"${error.error.message}" for the finalized tag`, () => {
    async function nodeFailing(fails: () => boolean) {
      const chain = await EXECUTION_BRANCHES.main();
      return {
        chain,
        node: await proxyTo(
          chain,
          answeringCalls((_, [id]) => id === "finalized" && fails() && error),
        ),
      };
    }

    for (const [mode, flags] of Object.entries(MODES)) {
      test(`is waited out by ${mode}, which ends at the finalized block`, async () => {
        const { chain, node } = await nodeFailing(times(3));
        const { store } = await syncFrom(EXECUTION, [node], { ...flags, ...PATIENT });
        await assertStored(chain, store, [0, FINALIZED + 1]);
      });

      test(`ends ${mode} in the node's words if it lasts, with nothing unfinalized stored`, async () => {
        const { node } = await nodeFailing(() => true);
        const run = await trySyncFrom(EXECUTION, [node], { ...flags, "retry-for": 1 });
        assertFailed(run, new RegExp(error.error.message));
        assert.deepEqual(
          (await storedLinks(EXECUTION, run.store)).filter(({ position }) => position > FINALIZED),
          [],
        );
      });
    }

    test("is waited out by a follower that keeps to finalized blocks", async () => {
      let failures = 0;
      const { chain, node } = await nodeFailing(() => failures++ < 4);
      const follower = follow({ ...node, layer: EXECUTION }, { "finalized-only": true, "start-block": 0 });
      await eventually(() => assert.ok(failures > 4, `it stopped asking:\n${follower.log()}`));
      await assertReaches(chain, follower.store, 0, await chain.head(HEAD - FINALIZED));
      await follower.stop();
    });
  });
}

describe("later in the same run,", async () => {
  const LENGTH = 96;
  const chain = await makeChain(CHAIN_IDS.unknown, [0, LENGTH]);
  const inOrder = { ...PATIENT, workers: 1 };

  test("receipts are asked for by block again after one -32001", async () => {
    const once = times(1);
    const node = await serveExecution(chain, {
      answer: (call) =>
        isBlockReceipts(call) && call.block === 6 && once() && refusal(-32001, "Unable to complete request"),
    });
    await assertHoldsChain(await syncRpc(node, { ...inOrder, "chunk-size": 4 }), chain);
    assert.equal(node.misdeeds, 1);
    const forLast = node.calls.filter((call) => asksForReceipts(call) && call.block === LENGTH - 1);
    assert.deepEqual(
      forLast.map(({ method }) => method),
      ["eth_getBlockReceipts"],
    );
  });

  test("batches are as large as they were before one was dropped", async () => {
    const BEFORE = 3;
    const sizes: number[] = [];
    // Cut, since libcurl would repeat a request that got no byte back, and tell nobody.
    const node = await serveExecution(chain, {
      reply: (honest) =>
        Array.isArray(honest) &&
        honest.length > 2 &&
        sizes.push(honest.length) === BEFORE + 1 &&
        cutShort(jsonReply(200, honest)),
    });
    await assertHoldsChain(await syncRpc(node, { ...inOrder, "chunk-size": 8 }), chain);
    const [earlier, last] = [sizes.slice(0, BEFORE + 1), sizes.slice(-BEFORE)];
    assert.ok(Math.max(...last) >= Math.max(...earlier), `the batches had ${sizes} calls`);
  });

  test("blocks come as SSZ again after one 406", async () => {
    const range: Range = [0, HEAD + 1];
    const beacon = await BEACON_BRANCHES.main();
    const asksForSsz = first((request) => anyBlock(request) && /octet-stream/.test(request.headers.accept ?? ""));
    const node = await proxyTo(beacon, when(asksForSsz, refusing(406, "Not Acceptable")));
    const flags = { ...covering(CONSENSUS, range), ...inOrder, wire: "ssz", "chunk-size": 4 };
    const { store } = await syncFrom(CONSENSUS, [node], flags);
    await assertStored(beacon, store, range);
    assert.equal((await readTable(store, "raw_blocks")).at(-1)?.encoding, "ssz");
  });
});
