// States are what a node lacks first and pays most for: how it says that one is gone, and how sparingly they are asked.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import type { Reply, Rule } from "../../tools/devnet/proxy.ts";
import { assertFailed, FAILURE, type Flags, type Range, slotsIn, sync, trySync, within } from "./support/commands.ts";
import { beaconReplica } from "./support/endpoints/replicas.ts";
import { needsState } from "./support/endpoints/requests.ts";
import { expectedTables } from "./support/oracle.ts";
import { column } from "./support/rows.ts";
import { when } from "./support/rules.ts";
import { proxyTo } from "./support/servers.ts";
import { assertStakingRows, slotsMarked } from "./support/staking/checks.ts";
import { keepDevnet, nodeWhere, refusing } from "./support/staking/nodes.ts";
import { expectedStakingTables } from "./support/staking/oracle.ts";
import { readTable } from "./support/tables.ts";

const SLOTS_PER_EPOCH = 8;
const ALTAIR = 16;

const devnet = await keepDevnet({ headSlot: 115 });

describe("a state that is gone", () => {
  const HEAD = 67;
  const OLDEST_STATE = 32;

  /** It answers by `rule` where the devnet would say 404. */
  async function prunedNode(rule: Rule) {
    const pruned = await beaconReplica(devnet.blocks, HEAD, HEAD - OLDEST_STATE);
    const node = await proxyTo(
      pruned,
      when(needsState, async (request, forward) => {
        const reply = await forward();
        return reply.status === 404 ? rule(request, forward) : reply;
      }),
    );
    return { node, end: pruned.devnet.finalizedSlot + 1 };
  }

  async function assertUnavailable(store: string, loader: string, range: Range): Promise<void> {
    const marked = await slotsMarked(store, loader, "unavailable");
    assert.deepEqual(
      marked.filter((slot) => slot >= range[0]),
      slotsIn(range),
    );
    assert.deepEqual(await slotsMarked(store, loader, "failed"), []);
  }

  const WORDS = [
    ["Lodestar", "Pre-state is unavailable given block's parent root 0x5e1f"],
    ["Lodestar", "State is unavailable for slot 17"],
    ["Lodestar", "State is not in cache for slot 17"],
    ["Lodestar", "REGEN_ERROR_BLOCK_NOT_IN_FORKCHOICE"],
    ["Grandine", "state not found in fork choice store"],
  ];
  for (const [client, words] of WORDS) {
    test(`is unavailable by ${client}'s 500 "${words}", and a plain sync stores the other rewards`, async () => {
      const { node, end } = await prunedNode(refusing(500, words));
      const store = await sync(node, { loaders: undefined });
      await assertStakingRows(devnet, store, ["rewards"], [OLDEST_STATE, end]);
      await assertUnavailable(store, "rewards", [ALTAIR, OLDEST_STATE]);
    });
  }

  const BARE_503: Reply = { status: 503 };

  test("is unavailable by Teku's 400 for rewards and its bare 503 for duties, and the rest is stored", async () => {
    const { node, end } = await prunedNode(
      when(
        ({ path }) => path.includes("/duties/"),
        () => BARE_503,
        refusing(400, "Invalid epoch range"),
      ),
    );
    const store = await sync(node, { loaders: "blocks,attestation_rewards,proposer_duties" });
    // An epoch's rewards need the state at the end of the next, and wait for its blocks.
    const oldestRewarded = OLDEST_STATE - SLOTS_PER_EPOCH;
    const lastEpoch = end - (end % SLOTS_PER_EPOCH);
    await assertUnavailable(store, "attestation_rewards", [ALTAIR, oldestRewarded]);
    await assertUnavailable(store, "proposer_duties", [0, OLDEST_STATE]);
    await assertStakingRows(devnet, store, ["attestation_rewards"], [oldestRewarded, lastEpoch - SLOTS_PER_EPOCH]);
    await assertStakingRows(devnet, store, ["proposer_duties"], [OLDEST_STATE, lastEpoch + SLOTS_PER_EPOCH]);
  });

  for (const [what, loader, rule] of [
    ["a 503 for the duties of every epoch, the head's too,", "proposer_duties", () => BARE_503],
    ["a 500 that says nothing of states", "rewards", refusing(500, "Internal server error")],
  ] as const) {
    test(`is not what ${what} means`, async () => {
      const node = await proxyTo(devnet, when(needsState, rule));
      const { code, stderr, store } = await trySync(node, { ...within([ALTAIR, OLDEST_STATE]), loaders: loader });
      assert.equal(code, FAILURE, stderr);
      assert.deepEqual(await slotsMarked(store, loader, "unavailable"), []);
    });
  }
});

test("Lodestar's 503 for too few custody groups leaves blobs unavailable, and says once that it takes a supernode", async () => {
  const tooFew = refusing(503, "Custody group count of 4 is not sufficient to serve blobs, must custody at least 64");
  const node = await nodeWhere(devnet, /\/beacon\/blob(s|_sidecars)\//, tooFew);
  const range: Range = [96, 112];
  const run = await trySync(node, { ...within(range), loaders: "blob_sidecars,rewards", "chunk-size": 4 });
  assertFailed(run, /blob_sidecars is unavailable/);
  assert.equal(run.stderr.split("\n").filter((line) => line.includes("supernode")).length, 1, run.stderr);
  assert.deepEqual(await slotsMarked(run.store, "blob_sidecars", "failed"), []);
  assert.deepEqual(await readTable(run.store, "blob_sidecars"), []);
  await assertStakingRows(devnet, run.store, ["rewards"], range);
});

describe("the pending queues are not asked for where they cannot have changed, and their rows are the same,", () => {
  const QUEUES = ["pending_deposits", "pending_partial_withdrawals", "pending_consolidations"] as const;
  const RANGE: Range = [80, 116];
  const [startSlot, endSlot] = RANGE;
  // Chunks that start with epochs need no request of their own.
  const flags: Flags = { ...within(RANGE), "chunk-size": 2 * SLOTS_PER_EPOCH };

  async function slotsThatMayChange(queue: (typeof QUEUES)[number]): Promise<unknown[]> {
    const tables = await expectedTables(devnet, { startSlot, endSlot });
    const { deposits, deposit_requests, withdrawal_requests, consolidation_requests, blocks } = tables;
    const slots = [
      ...slotsIn(RANGE).filter((slot) => slot % SLOTS_PER_EPOCH === 0),
      ...column([...deposits, ...deposit_requests, ...withdrawal_requests, ...consolidation_requests], "slot"),
    ];
    if (queue !== "pending_partial_withdrawals") return slots;
    const waiting = column((await expectedStakingTables(devnet, { startSlot, endSlot }))[queue], "slot");
    return [...slots, ...column(blocks, "slot").filter((slot) => waiting.includes(Number(slot) - 1))];
  }

  for (const [which, blocksFirst] of Object.entries({ "in an earlier run": true, "in the same run": false })) {
    test(`when the blocks are stored ${which}`, async () => {
      const node = await proxyTo(devnet);
      const earlier = blocksFirst ? await sync(devnet, flags) : undefined;
      const store = await sync(node, { ...flags, loaders: ["blocks", ...QUEUES].join(), store: earlier });
      await assertStakingRows(devnet, store, QUEUES, RANGE);
      for (const queue of QUEUES) {
        const allowed = await slotsThatMayChange(queue);
        const asked = node.requests.flatMap(({ path }) => path.match(`/states/(\\d+)/${queue}`)?.[1] ?? []).map(Number);
        assert.deepEqual(
          asked.filter((slot) => !allowed.includes(slot)),
          [],
          queue,
        );
      }
    });
  }
});
