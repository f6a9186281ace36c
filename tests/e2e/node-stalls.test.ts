// A node that drips its replies or goes down holds up nothing for long.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import type { ProxyRequest } from "../../tools/devnet/proxy.ts";
import { FAILURE } from "./support/commands.ts";
import { BOTH_LAYERS, FINALIZED, mainBlocks, TIP } from "./support/endpoints/branches.ts";
import { drippingNode } from "./support/endpoints/faults.ts";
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
import { delayedBy } from "./support/rules.ts";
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
        const slow = await drippingNode(chain, drips);
        // On a busy machine an endpoint may be late for the survey, and a short run then never asks it for blocks.
        for (let runs = 0; !slow.requests.some(drips); runs++) {
          assert.ok(runs < 5, "the endpoint was never made to drip");
          const { store } = await syncFrom(layer, [slow, chain], { ...IMPATIENT, "retry-for": 60 });
          await assertStored(chain, store, [0, FINALIZED + 1]);
        }
      });

      test(`${what} of the ${layer.schema} layer leaves the head to the healthy one`, async () => {
        const chain = await main();
        let isSlow = false;
        const slow = await drippingNode(chain, (request) => isSlow && drips(request));
        const { store } = followAll(layer, [slow, chain], { ...IMPATIENT, ...startingAt(chain, FINALIZED) });
        await assertReaches(chain, store, FINALIZED);
        isSlow = true;
        chain.advanceTo(TIP);
        await assertReaches(chain, store, FINALIZED);
      });
    }

    test(`blocks of the ${layer.schema} layer, with no other to turn to, is given up`, async () => {
      const chain = await main();
      const slow = await drippingNode(chain, asksForBlocks);
      const { code, stderr, store } = await trySyncFrom(layer, [slow], { ...IMPATIENT, ...covering(layer, [0, 8]) });
      assert.equal(code, FAILURE, stderr);
      assert.deepEqual(await assertNothingBut(chain, store), []);
    });
  }
});

describe("an outage in the middle of a long job is not sat out again for each chunk", SIDE_BY_SIDE, () => {
  const RETRY_FOR = 6;
  const RETRY_AFTER = 2;
  /** As the node dictates the pause, each request stands for that much of the wait. A busy machine makes fewer. */
  const DOWN = { status: 503, headers: { "retry-after": String(RETRY_AFTER) } };
  const TRIES_IN_ONE_WAIT = RETRY_FOR / RETRY_AFTER + 1;
  const OUTAGE_FROM = 9;
  // The longer a round trip, the more chunks a job has.
  const distant = delayedBy(100);

  for (const { layer, main } of BOTH_LAYERS) {
    test(`of the ${layer.schema} layer`, async () => {
      const chain = await main(TIP);
      let refused = 0;
      const node = await proxyTo(chain, (request, forward) => {
        if (refused === 0 && !positionsIn(request).some((position) => position >= OUTAGE_FROM))
          return distant(request, forward);
        refused++;
        return DOWN;
      });
      const flags = { ...covering(layer, [0, TIP]), "chunk-size": 1, workers: 1, "max-in-flight": 1 };
      const { code, stderr, store } = await trySyncFrom(layer, [node], { ...flags, "retry-for": RETRY_FOR });
      assert.equal(code, FAILURE, stderr);
      // A few more chunks are tried briefly, to tell an outage from one bad chunk.
      assert.ok(refused <= 4 * TRIES_IN_ONE_WAIT, `${refused} requests went to the dead node`);
      assert.notDeepEqual(await assertNothingBut(chain, store), []);
    });
  }
});
