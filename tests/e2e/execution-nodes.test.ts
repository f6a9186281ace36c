// Execution nodes that are limited, inconsistent, pruned or several.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { isHash, toHex } from "viem";
import { hexFromLabel } from "../../tools/devnet/bytes.ts";
import type { BlockWithReceipts } from "../../tools/devnet/json-rpc.ts";
import { DROP, jsonReply } from "../../tools/devnet/proxy.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import { assertFailed, assertRefused, type Flags, slotsIn } from "./support/commands.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { PATIENT, syncRpc, trySyncRpc, withinBlocks } from "./support/execution/commands.ts";
import { CHAIN_IDS, type ExecutionChain, makeChain, retold, retoldAt } from "./support/execution/made-up-chain.ts";
import {
  asksForReceipts,
  asksForWholeBlock,
  type Call,
  type Envelope,
  type ExecutionNode,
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

const LENGTH = 16;
const AFFECTED = 6;
const STRICT: Flags = { strict: true };
const chain = await makeChain(CHAIN_IDS.unknown, [0, LENGTH]);

const isBlockReceipts = ({ method }: Call) => method === "eth_getBlockReceipts";
const blocksAskedOf = ({ calls }: ExecutionNode) => calls.filter(asksForWholeBlock).map(({ block }) => Number(block));

/** The quirk took effect, and the store is as from an honest node. */
async function assertCopesWith(quirks: Quirks, flags: Flags = {}): Promise<ExecutionNode> {
  const node = await serveExecution(chain, quirks);
  await assertHoldsChain(await syncRpc(node, { ...STRICT, ...flags }), chain);
  assert.notEqual(node.misdeeds, 0, "the quirk never took effect");
  return node;
}

/** The only chunk fails, and nothing of it is stored. */
async function assertFailsOn(told: ExecutionChain, quirks: Quirks, reason: RegExp, flags: Flags = {}): Promise<void> {
  const result = await trySyncRpc(await serveExecution(told, quirks), flags);
  assertFailed(result, reason);
  await assertHoldsChain(result.store, chain, { ranges: [] });
}

describe("receipts", () => {
  const withoutBlockReceipts = (code: number, message: string): Quirks => ({
    answer: (call) => isBlockReceipts(call) && refusal(code, message),
  });
  const byNumberOnly: Quirks = {
    answer: (call) => isBlockReceipts(call) && isHash(String(call.params[0])) && refusal(-32602, "invalid argument 0"),
  };
  const losingBlock = { blockHash: hexFromLabel("losing block", 32) };
  const fromAnotherBlock = new RegExp(`block ${AFFECTED} .*receipt of 0x\\w+ is from another block`);

  test("E1: come one by one where eth_getBlockReceipts is missing", async () => {
    await assertCopesWith(withoutBlockReceipts(-32601, "the method eth_getBlockReceipts does not exist"));
  });

  test("E1: come one by one where eth_getBlockReceipts is blocked", async () => {
    await assertCopesWith(withoutBlockReceipts(-32001, "rpc method is not whitelisted"));
  });

  test("E2: are asked for by number where a hash is refused", async () => {
    const { calls } = await assertCopesWith(byNumberOnly);
    assert.deepEqual(
      calls.filter(({ method }) => method === "eth_getTransactionReceipt"),
      [],
    );
  });

  test("E2: that come by number must name the block", async () => {
    const stale = retoldAt(chain, AFFECTED, ({ receipts }) => receipts.map((one) => Object.assign(one, losingBlock)));
    await assertFailsOn(stale, byNumberOnly, fromAnotherBlock);
  });

  test("E12: that are [] for a block with transactions are fetched another way", async () => {
    await assertCopesWith({ answer: (call) => isBlockReceipts(call) && call.block === AFFECTED && { result: [] } });
  });

  test("E12: that no method gives fail the chunk, even on an unknown chain", async () => {
    const emptied = retoldAt(chain, AFFECTED, ({ receipts }) => receipts.splice(0));
    await assertFailsOn(emptied, {}, new RegExp(`block ${AFFECTED} .*transaction 0 has no receipt`));
  });

  for (const [how, listOf] of Object.entries<(receipts: BlockWithReceipts["receipts"]) => unknown[]>({
    "among nulls and repeats": ([a, b, c]) => [null, c, a, a, null, b],
    "with a repeat in the place of one": ([a, , c]) => [a, a, c],
  })) {
    test(`E13: that come ${how} are paired with their transactions`, async () => {
      await assertCopesWith({
        answer: (call) => isBlockReceipts(call) && { result: listOf(chain.blocks[Number(call.block)].receipts) },
      });
    });
  }

  for (const [what, pick] of Object.entries<(fetched: BlockWithReceipts) => object>({
    "a receipt": ({ receipts }) => receipts[1],
    "a log": ({ receipts }) => receipts[1].logs[0],
  })) {
    test(`E14: are refused if ${what} names the losing block of a reorg`, async () => {
      const stale = retoldAt(chain, AFFECTED, (fetched) => Object.assign(pick(fetched), losingBlock));
      await assertFailsOn(stale, {}, fromAnotherBlock);
    });
  }

  test("E16: with wrong log and transaction indexes are numbered by position", async () => {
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

describe("a batch", () => {
  const LIMIT = 3;
  type Rewrite = (batch: Envelope[]) => ReturnType<NonNullable<Quirks["reply"]>>;
  const onBatchesOver = (size: number, rewrite: Rewrite): Quirks => ({
    reply: (honest) => Array.isArray(honest) && honest.length > size && rewrite(honest),
  });
  const tooLarge = refusal(-32003, "response too large");

  for (const [what, rewrite] of Object.entries<Rewrite>({
    "E3: that gets one error with a null id": () =>
      jsonReply(200, envelope(null, refusal(-32000, `batch limit ${LIMIT} exceeded`))),
    "E3: that drops the connection": () => DROP,
    "E4: that gets one error under its first id": ([{ id }]) =>
      jsonReply(200, [envelope(id, refusal(-32600, "batch too large"))]),
    "E4: whose later replies are too large": (batch) =>
      jsonReply(
        200,
        batch.map((reply, index) => (index < LIMIT ? reply : envelope(reply.id, tooLarge))),
      ),
  })) {
    test(`${what} is made smaller`, async () => {
      await assertCopesWith(onBatchesOver(LIMIT, rewrite), PATIENT);
    });
  }

  test("E5: may be answered in any order", async () => {
    await assertCopesWith(onBatchesOver(1, (batch) => jsonReply(200, batch.toReversed())));
  });

  for (const [what, idOf] of Object.entries<(batch: Envelope[]) => number | null>({
    "an unknown": () => 987_654,
    "a repeated": ([{ id }]) => id,
  })) {
    test(`E5: with ${what} id in its reply is refused`, async () => {
      const quirks = onBatchesOver(1, (batch) => jsonReply(200, batch.with(1, { ...batch[1], id: idOf(batch) })));
      await assertFailsOn(chain, quirks, /an id that was not asked for, or has it twice/);
    });
  }

  test("E6: with one call rate-limited under HTTP 200 has that call alone repeated", async () => {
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

describe("E7: a limit", () => {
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

describe("E8: behind a balancer,", () => {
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

describe("E17: a node that answers", () => {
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

test("--max-requests-per-second caps the calls that a node sees in any second", async () => {
  const cap = 20;
  // Calls are timed as they arrive, and a busy machine may hold a few back into the next second.
  const jitter = cap / 4;
  const node = await serveExecution(chain);
  await assertHoldsChain(await syncRpc(node, { "max-requests-per-second": cap, "chunk-size": 4 }), chain);
  const arrivals = node.calls.map(({ arrival }) => arrival);
  assert.ok(arrivals.length > cap + jitter);
  const busiest = Math.max(...arrivals.map((from) => arrivals.filter((at) => at >= from && at < from + 1000).length));
  assert.ok(busiest <= cap + jitter, `${busiest} calls came in one second`);
});
