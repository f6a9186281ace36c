// A node that drips its replies or goes down holds up nothing for long.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { DROP, type ProxyRequest } from "../../tools/devnet/proxy.ts";
import { FAILURE } from "./support/commands.ts";
import { BOTH_LAYERS, FINALIZED, mainBlocks, TIP } from "./support/endpoints/branches.ts";
import { dripping } from "./support/endpoints/faults.ts";
import { asksForBlocks, positionsIn } from "./support/endpoints/requests.ts";
import {
  assertNothingBut,
  assertStored,
  covering,
  followAll,
  syncFrom,
  trySyncFrom,
} from "./support/endpoints/runs.ts";
import { startingAt } from "./support/follow-process.ts";
import { assertReaches } from "./support/follow-store.ts";
import { delayedBy, when } from "./support/rules.ts";
import { proxyTo } from "./support/servers.ts";
import { SIDE_BY_SIDE } from "./support/store-servers.ts";

const IMPATIENT = { timeout: 1, "chunk-size": 8 };
const DRIPS: Record<string, (request: ProxyRequest) => boolean> = { everything: () => true, blocks: asksForBlocks };

// While blocks are being made, no node of this process answers.
await mainBlocks();

describe("an endpoint that drips", SIDE_BY_SIDE, () => {
  for (const { layer, main } of BOTH_LAYERS) {
    for (const [what, drips] of Object.entries(DRIPS)) {
      test(`${what} of the ${layer.schema} layer leaves a backfill to the healthy one`, async () => {
        const chain = await main();
        const slow = await proxyTo(chain, when(drips, dripping));
        const { store } = await syncFrom(layer, [slow, chain], { ...IMPATIENT, "retry-for": 60 });
        await assertStored(chain, store, [0, FINALIZED + 1]);
        assert.ok(slow.requests.some(drips));
      });

      test(`${what} of the ${layer.schema} layer leaves the head to the healthy one`, async () => {
        const chain = await main();
        let isSlow = false;
        const slow = await proxyTo(
          chain,
          when((request) => isSlow && drips(request), dripping),
        );
        const { store } = followAll(layer, [slow, chain], { ...IMPATIENT, ...startingAt(chain, FINALIZED) });
        await assertReaches(chain, store, FINALIZED);
        isSlow = true;
        chain.advanceTo(TIP);
        await assertReaches(chain, store, FINALIZED);
      });
    }

    test(`blocks of the ${layer.schema} layer, with no other to turn to, is given up`, async () => {
      const chain = await main();
      const slow = await proxyTo(chain, when(asksForBlocks, dripping));
      const { code, stderr, store } = await trySyncFrom(layer, [slow], { ...IMPATIENT, ...covering(layer, [0, 8]) });
      assert.equal(code, FAILURE, stderr);
      assert.deepEqual(await assertNothingBut(chain, store), []);
    });
  }
});

describe("an outage in the middle of a long job is not sat out again for each chunk", SIDE_BY_SIDE, () => {
  /** Pauses double from 25 ms at least, so a second has room for this many tries. A busy machine makes fewer. */
  const TRIES_A_SECOND = 8;
  const OUTAGE_FROM = 9;
  // The longer a round trip, the more chunks a job has.
  const distant = delayedBy(100);

  for (const { layer, main } of BOTH_LAYERS) {
    test(`of the ${layer.schema} layer`, async () => {
      const chain = await main(TIP);
      let dropped = 0;
      const node = await proxyTo(chain, (request, forward) => {
        if (dropped === 0 && !positionsIn(request).some((position) => position >= OUTAGE_FROM))
          return distant(request, forward);
        dropped++;
        return DROP;
      });
      const flags = { ...covering(layer, [0, TIP]), "chunk-size": 1, workers: 1, "max-in-flight": 1 };
      const { code, stderr, store } = await trySyncFrom(layer, [node], { ...flags, "retry-for": 1 });
      assert.equal(code, FAILURE, stderr);
      // libcurl repeats a request on a kept connection, and the node may be asked whether it is back.
      assert.ok(dropped <= 3 * TRIES_A_SECOND, `${dropped} requests went to the dead node`);

      await syncFrom(layer, [chain], { ...flags, store });
      await assertStored(chain, store, [0, TIP]);
    });
  }
});
