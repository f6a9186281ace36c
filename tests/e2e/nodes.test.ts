// Nodes that are unreliable, busy, several or pruned.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { SHORT_HEAD_SLOT } from "../../tools/devnet/devnet.ts";
import { cutShort, DROP, HANG, jsonReply, type Rule } from "../../tools/devnet/proxy.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import { assertFailed, type Range, slotsIn, sync, trySync, within } from "./support/commands.ts";
import { anyBlock, block, first, hiding, idsOf, slotsAskedOf, when } from "./support/rules.ts";
import { deadNode, proxyTo } from "./support/servers.ts";
import { startTestbed } from "./support/testbed.ts";

const { devnet, finalizedRange, assertHolds } = await startTestbed({ headSlot: SHORT_HEAD_SLOT });

const RANGE: Range = [0, 32];
const IN_CHUNKS = { ...within(RANGE), "chunk-size": 8 };
const PATIENT = { "retry-for": 10 };

const FAULTS: Record<string, { rule: Rule; cause: RegExp; timeout?: number }> = {
  "a reply that is cut short": { rule: async (_, forward) => cutShort(await forward()), cause: /partial file/ },
  "a dropped connection": { rule: () => DROP, cause: /returned nothing|receiving data/ },
  "a hang": { rule: () => HANG, cause: /Timeout/, timeout: 3 },
  "HTTP 503": { rule: () => jsonReply(503, { message: "syncing" }), cause: /HTTP 503 .*syncing/ },
};

for (const [fault, { rule, cause, timeout = 30 }] of Object.entries(FAULTS)) {
  test(`${fault} is retried, is made up for by a second node, and else fails its chunk`, async () => {
    const flags = { ...IN_CHUNKS, timeout };
    // Side by side, so that a time-out is waited out only once.
    const [afterOne, withSecondNode, failed] = await Promise.all([
      sync(await proxyTo(devnet, when(first(block([10])), rule)), { ...flags, ...PATIENT }),
      sync([await proxyTo(devnet, when(anyBlock, rule)), devnet], { ...flags, ...PATIENT }),
      trySync(await proxyTo(devnet, when(block([10]), rule)), flags),
    ]);
    await assertHolds(afterOne, RANGE);
    await assertHolds(withSecondNode, RANGE);
    assertFailed(failed, new RegExp(`slots 8 to 15 failed: cannot get slot 10 .*(${cause.source})`));
    await assertHolds(failed.store, [0, 8], [16, 32]);
  });
}

test("after HTTP 429, no request arrives until Retry-After has passed", async () => {
  const arrivals: number[] = [];
  const limited = when(first(block([10])), () => jsonReply(429, { message: "slow down" }, { "retry-after": "1" }));
  const node = await proxyTo(devnet, (request, forward) => {
    arrivals.push(performance.now());
    return limited(request, forward);
  });
  // One request at a time, so that none is already on its way.
  await assertHolds(await sync(node, { ...IN_CHUNKS, ...PATIENT, workers: 1, "max-in-flight": 1 }), RANGE);
  const refused = node.requests.findIndex(block([10]));
  const pause = arrivals[refused + 1] - arrivals[refused];
  assert.ok(pause >= 1000, `the next request came after ${pause} ms`);
});

test("a dead first node is passed over, with a warning", async () => {
  const dead = await deadNode();
  const { code, stderr, store } = await trySync([dead, devnet], IN_CHUNKS);
  assert.equal(code, 0, stderr);
  assert.match(stderr, new RegExp(`warning .*${dead.url}`));
  await assertHolds(store, RANGE);
});

test("two nodes share the work, and no block is fetched twice", async () => {
  const nodes = [await proxyTo(devnet), await proxyTo(devnet)];
  await assertHolds(await sync(nodes, IN_CHUNKS), RANGE);
  const shares = nodes.map(slotsAskedOf);
  assert.ok(shares.every((share) => share.length > 0));
  assert.deepEqual(
    shares.flat().sort((a, b) => a - b),
    slotsIn(RANGE),
  );
});

test("connections are kept alive", async () => {
  const node = await proxyTo(devnet);
  await sync(node, { ...IN_CHUNKS, workers: 1, "max-in-flight": 2 });
  assert.ok(node.connections * 5 < node.requests.length, `${node.connections} for ${node.requests.length} requests`);
});

for (const [kind, firstPruned] of Object.entries({ "a pruned node": 0, "a pruned node that keeps genesis": 1 })) {
  describe(kind, () => {
    const oldest = 11;
    const pruned = hiding(devnet.blocks.filter(({ slot }) => slot >= firstPruned && slot < oldest).flatMap(idsOf));
    const reason = new RegExp(`this node has no blocks before slot ${oldest}`);

    test("fills a new store from its oldest block", async () => {
      await assertHolds(await sync(await proxyTo(devnet, pruned)), [oldest, finalizedRange[1]]);
    });

    test("gives what it has of a range, and the rest is unavailable until an archive node is asked", async () => {
      const { store, ...result } = await trySync(await proxyTo(devnet, pruned), IN_CHUNKS);
      assertFailed(result, reason);
      await assertHolds(store, [oldest, RANGE[1]]);
      const { stdout } = await runSuccessfully(["status", "--store", store]);
      assert.match(stdout, new RegExp(`slots 0 to ${oldest - 1}: unavailable: .*${reason.source}`));
      await assertHolds(await sync(devnet, { ...IN_CHUNKS, store }), RANGE);
    });

    test("gives no empty chunks for a range that it lacks altogether", async () => {
      const result = await trySync(await proxyTo(devnet, pruned), within([2, 8]));
      assertFailed(result, reason);
      await assertHolds(result.store);
    });

    test("and an archive node together give the whole chain", async () => {
      await assertHolds(await sync([await proxyTo(devnet, pruned), devnet], { "chunk-size": 4 }), finalizedRange);
    });
  });
}
