// Execution nodes that are limited, inconsistent, pruned or several.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { DROP, jsonReply } from "../../tools/devnet/proxy.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import { assertFailed, assertRefused, slotsIn } from "./support/commands.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { PATIENT, syncRpc, trySyncRpc, withinBlocks } from "./support/execution/commands.ts";
import {
  AFFECTED,
  assertCopesWith,
  assertFailsOn,
  blocksAskedOf,
  chain,
  isBlockReceipts,
  LENGTH,
  STRICT,
} from "./support/execution/coping.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import {
  asksForReceipts,
  asksForWholeBlock,
  type Envelope,
  envelope,
  headerOf,
  NULL,
  type Quirks,
  refusal,
  serveExecution,
  times,
} from "./support/execution/node.ts";
import { deadNode } from "./support/servers.ts";
import { fingerprint } from "./support/store-files.ts";

describe("a batch", () => {
  const LIMIT = 3;
  type Rewrite = (batch: Envelope[]) => ReturnType<NonNullable<Quirks["reply"]>>;
  const onBatchesOver = (size: number, rewrite: Rewrite): Quirks => ({
    reply: (honest) => Array.isArray(honest) && honest.length > size && rewrite(honest),
  });
  const tooLarge = refusal(-32003, "response too large");

  for (const [what, rewrite] of Object.entries<Rewrite>({
    "that gets one error with a null id": () =>
      jsonReply(200, envelope(null, refusal(-32000, `batch limit ${LIMIT} exceeded`))),
    "that drops the connection": () => DROP,
    "that gets one error under its first id": ([{ id }]) =>
      jsonReply(200, [envelope(id, refusal(-32600, "batch too large"))]),
    "whose later replies are too large": (batch) =>
      jsonReply(
        200,
        batch.map((reply, index) => (index < LIMIT ? reply : envelope(reply.id, tooLarge))),
      ),
  })) {
    test(`${what} is made smaller`, async () => {
      await assertCopesWith(onBatchesOver(LIMIT, rewrite), PATIENT);
    });
  }

  test("may be answered in any order", async () => {
    await assertCopesWith(onBatchesOver(1, (batch) => jsonReply(200, batch.toReversed())));
  });

  for (const [what, idOf] of Object.entries<(batch: Envelope[]) => number | null>({
    "an unknown": () => 987_654,
    "a repeated": ([{ id }]) => id,
  })) {
    test(`with ${what} id in its reply is refused`, async () => {
      const quirks = onBatchesOver(1, (batch) => jsonReply(200, batch.with(1, { ...batch[1], id: idOf(batch) })));
      await assertFailsOn(chain, quirks, /an id that was not asked for, or has it twice/);
    });
  }

  test("with one call rate-limited under HTTP 200 has that call alone repeated", async () => {
    const once = times(1);
    const node = await assertCopesWith(
      { answer: (call) => asksForWholeBlock(call) && call.block === AFFECTED && once() && refusal(429, "slow down") },
      PATIENT,
    );
    assert.deepEqual(
      blocksAskedOf(node).toSorted((a, b) => a - b),
      slotsIn([0, AFFECTED + 1], [AFFECTED, LENGTH]),
    );
  });
});

describe("a limit", () => {
  const LIMITS = {
    "-32005": refusal(-32005, "You have reached the maximum CUPS limit."),
    "-32007": refusal(-32007, "20/second request limit reached - reduce calls per second"),
    "-32016 inside -32000": refusal(-32000, 'upstream: {"code":-32016,"message":"over rate limit"}'),
    "429": refusal(429, "Too Many Requests"),
    "1008": refusal(1008, "You have exceeded the maximum number of concurrent requests"),
  };

  for (const [code, limit] of Object.entries(LIMITS)) {
    test(`with code ${code} is waited out, and not taken for a missing method`, async () => {
      const once = times(1);
      const { calls } = await assertCopesWith(
        { answer: (call) => isBlockReceipts(call) && call.block === AFFECTED && once() && limit },
        PATIENT,
      );
      assert.ok(calls.filter(asksForReceipts).every(isBlockReceipts));
    });
  }

  for (const [how, reply] of Object.entries({
    "as HTTP 402": jsonReply(402, { message: "Payment Required" }),
    "with a null id": jsonReply(200, envelope(null, LIMITS["-32005"])),
  })) {
    test(`that comes ${how} is waited out`, async () => {
      const twice = times(2);
      await assertCopesWith({ reply: (honest) => Array.isArray(honest) && twice() && reply }, PATIENT);
    });
  }

  test("that never lifts ends the run, in the provider's words", async () => {
    const quirks: Quirks = { answer: (call) => asksForWholeBlock(call) && LIMITS["-32005"] };
    await assertFailsOn(chain, quirks, /maximum CUPS limit/, { "retry-for": 1 });
  });
});

describe("behind a balancer,", () => {
  for (const [which, number] of Object.entries({ "the first block": 1, "a later block": AFFECTED })) {
    test(`a null for ${which} means "not yet"`, async () => {
      const twice = times(2);
      await assertCopesWith({ answer: ({ block }) => block === number && twice() && NULL }, PATIENT);
    });
  }

  test("a block that stays null fails its chunk", async () => {
    const quirks: Quirks = { answer: ({ block }) => block === AFFECTED && NULL };
    await assertFailsOn(chain, quirks, new RegExp(`block ${AFFECTED} .*null`));
  });

  test("a head that goes backwards takes nothing from the store", async () => {
    const store = await syncRpc(await serveExecution(chain));
    const lowHead = { result: headerOf(chain.blocks[AFFECTED]) };
    await assertCopesWith(
      { answer: ({ params }) => ["latest", "finalized"].includes(String(params[0])) && lowHead },
      { store },
    );
  });
});

describe("a node that answers", () => {
  const OLDEST = 6;
  const expired = refusal(4444, "pruned history unavailable");
  const anything = () => true;

  for (const [what, isPruned, answer] of [
    ["4444 for old blocks", anything, expired],
    ["null for old blocks", anything, NULL],
    ['-32000 "block not found" for old blocks', anything, refusal(-32000, "block not found")],
    ['-32000 "unknown block" for old blocks', anything, refusal(-32000, "unknown block")],
    ["4444 for old receipts alone", asksForReceipts, expired],
    ["null for old receipts alone", asksForReceipts, NULL],
  ] as const) {
    test(`${what} gives the rest, and its oldest block is reported`, async () => {
      const node = await serveExecution(chain, {
        answer: (call) => Number(call.block) < OLDEST && isPruned(call) && answer,
      });
      const [unbounded, bounded] = await Promise.all([trySyncRpc(node), trySyncRpc(node, withinBlocks([0, LENGTH]))]);
      assertFailed(bounded, new RegExp(`no blocks before block ${OLDEST}`));
      assert.equal(unbounded.code, 0, unbounded.stderr);
      for (const { store } of [unbounded, bounded])
        await assertHoldsChain(store, chain, { ranges: [[OLDEST, LENGTH]] });
      const { stdout } = await runSuccessfully(["status", "--store", bounded.store]);
      assert.match(stdout, new RegExp(`blocks 0 to ${OLDEST - 1}: unavailable`));
    });
  }
});

describe("several nodes", () => {
  const IN_CHUNKS = { ...STRICT, "chunk-size": 4 };

  test("share the work, and no block is fetched twice", async () => {
    const nodes = [await serveExecution(chain), await serveExecution(chain)];
    await assertHoldsChain(await syncRpc(nodes, IN_CHUNKS), chain);
    const shares = nodes.map(blocksAskedOf);
    assert.ok(shares.every((share) => share.length > 0));
    assert.deepEqual(
      shares.flat().toSorted((a, b) => a - b),
      slotsIn([0, LENGTH]),
    );
  });

  test("make up for one that is dead and one that fails once it is given work", async () => {
    const failing = await serveExecution(chain, { reply: (honest) => Array.isArray(honest) && jsonReply(503, {}) });
    const nodes = [await deadNode(), failing, await serveExecution(chain)];
    await assertHoldsChain(await syncRpc(nodes, { ...IN_CHUNKS, ...PATIENT }), chain);
    assert.notEqual(failing.misdeeds, 0);
  });

  for (const [kind, id] of Object.entries({
    "two chain ids": CHAIN_IDS.mainnet,
    "one chain id and two chains": chain.id,
  })) {
    test(`with ${kind} are refused, and nothing is written`, async () => {
      const stranger = await makeChain(id, [0, LENGTH], () => ({ entries: [] }));
      const result = await trySyncRpc([await serveExecution(chain), await serveExecution(stranger)], IN_CHUNKS);
      assertRefused(result, /different networks/);
      assert.deepEqual(fingerprint(result.store), {});
    });
  }
});

test("--max-requests-per-second spaces the calls out, each of a batch too", async () => {
  const [cap, batch] = [20, 2];
  const node = await serveExecution(chain);
  const started = performance.now();
  await assertHoldsChain(await syncRpc(node, { "max-requests-per-second": cap, "chunk-size": 4 }), chain);

  // Timed from the start, as a busy machine may bunch calls up but cannot make one early.
  assert.ok(node.calls.length > 1.5 * cap);
  for (const [index, { arrival }] of node.calls.entries()) {
    assert.ok(arrival - started >= (1000 * (index - batch)) / cap, `call ${index} came after ${arrival - started} ms`);
  }
});
