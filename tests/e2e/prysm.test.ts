// What a real Prysm answered, where its recordings lie beside the checkout.

import "./support/prysm/preset.ts";

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import type { altair } from "@lodestar/types";
import { hexToBytes } from "viem";
import { jsonReply } from "../../tools/devnet/proxy.ts";
import { runChainkeep } from "./support/chainkeep.ts";
import { afterTest } from "./support/cleanup.ts";
import {
  assertFailed,
  type Flags,
  fetchArguments,
  type Node,
  type Range,
  slotsIn,
  sync,
  trySync,
  WIRES,
  within,
} from "./support/commands.ts";
import { eventually } from "./support/follow-waiting.ts";
import { startWorkload, type Workload } from "./support/operating/workload.ts";
import { tablesOfBlocks } from "./support/oracle-loose-blocks.ts";
import {
  type ChainName,
  extended,
  madeUpBlock,
  recordedBlock,
  recordedNetwork,
  type ServedBlock,
} from "./support/prysm/blocks.ts";
import { answering, type Scene, servePrysm } from "./support/prysm/node.ts";
import * as expected from "./support/prysm/oracle.ts";
import { countAsAvoided, dataOf, HAS_RECORDINGS, unusedRecordings } from "./support/prysm/recordings.ts";
import { assertSameTables, column, hex, type Row } from "./support/rows.ts";
import { NOT_FOUND } from "./support/rules.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { slotsMarked } from "./support/staking/checks.ts";
import { readTable, readTables } from "./support/tables.ts";

/** The files that chainkeep has no route for. */
const NO_ROUTE: Record<string, string> = {
  "config.yml": "It is the file that Prysm was started with, and no reply.",
  "version.json": "chainkeep does not ask a node for its version.",
};

const skip = !HAS_RECORDINGS && "there is no ../shared/client-recordings";

const slot = (number: number): Range => [number, number + 1];
const epoch = (number: number): Range => [32 * number, 32 * number + 32];

/** A finalized chain that goes on for long enough to settle the rewards of epoch 5. */
const settled = (answer?: Scene["answer"]): Scene => ({
  blocks: extended([recordedBlock(160)], [192, 209, 256]),
  answer,
});

async function assertHolds(store: string, tables: Record<string, Row[]>): Promise<void> {
  assertSameTables(await readTables(store, Object.keys(tables)), tables);
}

async function assertHoldsBlocks(store: string, blocks: readonly ServedBlock[], range: Range, chain?: ChainName) {
  await assertHolds(store, await tablesOfBlocks(recordedNetwork(chain), blocks, range));
}

/** The loader of the first table gives these rows, and that table has some. */
async function assertGives(scene: Scene, range: Range, tables: Record<string, Row[]>, flags: Flags = {}) {
  const [[loaders, rows]] = Object.entries(tables);
  assert.notEqual(rows.length, 0);
  await assertHolds(await sync(await servePrysm(scene), { ...within(range), loaders, ...flags }), tables);
}

/** The run fails for `reason` and stores no row. It gives up on the range for good only if that is `unavailable`. */
async function assertRefuses(scene: Scene, range: Range, flags: Flags, reason: RegExp, { unavailable = false } = {}) {
  const loader = String(flags.loaders);
  const { code, stderr, store } = await trySync(await servePrysm(scene), { ...within(range), ...flags });
  assert.equal(code, 1, stderr);
  assert.match(stderr, reason);
  assert.deepEqual(await readTable(store, loader), []);
  assert.deepEqual(await slotsMarked(store, loader, "completed"), []);
  assert.deepEqual(await slotsMarked(store, loader, "unavailable"), unavailable ? slotsIn(range) : []);
}

function follow(node: Node, flags: Flags): Workload & { store: string } {
  const store = scratchDirectory();
  const settings = { "poll-ms": 20, "retry-for": 60, metrics: "false", ...flags, store };
  const follower = startWorkload(["sync", "--follow", ...fetchArguments(node, settings)]);
  afterTest(follower[Symbol.asyncDispose]);
  return { ...follower, store };
}

describe("Prysm's blocks", { skip, concurrency: 2 }, () => {
  const RUNS: [what: string, slots: number[]][] = [
    ["the genesis block", [0]],
    ["a Bellatrix block", [12]],
    ["a Capella block with BLS changes", [38]],
    ["a Deneb block with an exit", [69]],
    ["an Electra block with a deposit request", [101]],
    ["an Electra block with both slashings", [103]],
    ["Fulu blocks with a consolidation and a withdrawal request", [135, 136]],
    ["a Fulu block with a blob", [160]],
  ];
  for (const [what, slots] of RUNS) {
    test(`both wires give Lodestar's rows of ${what}`, async () => {
      const blocks = slots.map((number) => recordedBlock(number));
      const range: Range = [slots[0], slots[0] + slots.length];
      const node = await servePrysm({ blocks });
      const tables = await tablesOfBlocks(recordedNetwork(), blocks, range);
      for (const wire of WIRES) {
        const stored = await readTables(await sync(node, { ...within(range), wire }), [
          ...Object.keys(tables),
          "raw_blocks",
        ]);
        assertSameTables(stored, tables);
        assert.deepEqual(new Set(column(stored.raw_blocks, "encoding")), new Set([wire]));
      }
    });
  }

  for (const [fork, number] of [
    ["phase0", 20],
    ["Altair", 80],
  ] as const) {
    test(`the other chain's ${fork} block gives Lodestar's rows`, async () => {
      const blocks = [recordedBlock(number, "otherchain_")];
      const store = await sync(await servePrysm({ chain: "otherchain_", blocks }), within(slot(number)));
      await assertHoldsBlocks(store, blocks, slot(number), "otherchain_");
    });
  }

  test("the other chain is kept out of the store, though it has the same genesis validators", async () => {
    const blocks = [recordedBlock(12)];
    const store = await sync(await servePrysm({ blocks }), within(slot(12)));
    const other = await servePrysm({ chain: "otherchain_", blocks: [recordedBlock(20, "otherchain_")] });
    assertFailed(
      await trySync(other, { store, ...within(slot(20)) }),
      /holds .* at 2026-12-31T19:14:44Z.*, and the node is on /,
    );
    await assertHoldsBlocks(store, blocks, slot(12));
  });

  test("an empty slot and an orphan's slot are missed, within a range and at its end", async () => {
    const blocks = extended([], [36, 38, 46, 48]);
    const node = await servePrysm({ blocks });
    const store = await sync(node, within([36, 47]));
    await sync(node, { store, ...within([47, 49]) });
    await assertHoldsBlocks(store, blocks, [36, 49]);
  });

  test("the orphan's slot is not missed for a block that builds on the orphan", async () => {
    const orphan = hexToBytes(dataOf<{ root: `0x${string}` }>("header_orphan47.json").root);
    const node = await servePrysm({ blocks: [madeUpBlock(48, orphan)] });
    const { code, stderr, store } = await trySync(node, within([47, 49]));
    assert.equal(code, 1, stderr);
    assert.deepEqual(await readTable(store, "slots"), []);
  });

  test("a plain sync stops at the finalized block, below the head", async () => {
    const blocks = [recordedBlock(160)];
    const store = await sync(await servePrysm({ blocks, head: "header_head.json" }), { "start-slot": 160 });
    await assertHoldsBlocks(store, blocks, slot(160));
  });

  test("an optimistic head is named, and nothing above the finalized block is fetched", async () => {
    const blocks = [recordedBlock(160)];
    const node = await servePrysm({ blocks, head: "header_head_optimistic.json" });
    const follower = follow(node, { "start-slot": 160 });
    await eventually(() => assertHoldsBlocks(follower.store, blocks, slot(160)));
    await eventually(() => assert.match(follower.log(), /optimistic/));
    await follower.stop();
    assert.deepEqual(new Set(node.asked(/\/v2\/beacon\/blocks\/\d/)), new Set(["/eth/v2/beacon/blocks/160"]));
  });

  test("a head event wakes a follower that would not poll for an hour", async () => {
    const scene = { blocks: extended([], [227]), finalized: 227 };
    const node = await servePrysm(scene);
    const follower = follow(node, { "start-slot": 227, "poll-ms": 3_600_000 });
    await eventually(() => assertHoldsBlocks(follower.store, scene.blocks, slot(227)));
    await eventually(() => assert.notEqual(node.asked(/events/).length, 0));
    scene.blocks = extended(scene.blocks, [228, 229]);
    node.announce();
    await eventually(() => assertHoldsBlocks(follower.store, scene.blocks, [227, 230]));
  });
});

describe("Prysm's rewards", { skip, concurrency: 2 }, () => {
  for (const [what, number] of [
    ["slashings", 103],
    ["no sync signatures", 160],
  ] as const) {
    test(`of a block with ${what} are stored`, async () => {
      const rewards = expected.blockRewards(`rewards_${number}.json`, number);
      await assertGives({ blocks: [recordedBlock(number)] }, slot(number), { rewards });
    });
  }

  test("of a sync committee that did not sign are penalties", async () => {
    const sync_committee_rewards = expected.syncCommitteeRewards("sync_committee_rewards_160.json", 160);
    await assertGives(settled(), slot(160), { sync_committee_rewards });
  });

  test("of the block after an orphan are wrong at the head, and replaced half an epoch later", async () => {
    const [parent] = extended([], [46]);
    // The block is not recorded, and must have what it is paid for. Block 103 earned the same for its sync aggregate.
    const { syncAggregate } = recordedBlock(103).signed.message.body as altair.BeaconBlockBody;
    const { attestations } = recordedBlock(38).signed.message.body;
    const block = madeUpBlock(48, parent.root, 28, { syncAggregate, attestations });
    const nothing = Object.fromEntries(Object.keys(dataOf("rewards_48_later.json")).map((name) => [name, "0"]));
    const scene: Scene = {
      blocks: [parent, block],
      finalized: 46,
      answer({ path }) {
        if (!path.includes("/rewards/blocks/")) return undefined;
        if (!path.endsWith(hex(block.root))) return jsonReply(200, { data: nothing });
        return scene.blocks.at(-1) === block ? "rewards_48_at_head_wrong.json" : "rewards_48_later.json";
      },
    };
    const { store } = follow(await servePrysm(scene), { "start-slot": 46, loaders: "rewards" });
    const untilStored = (file: string) =>
      eventually(async () => {
        const rows = (await readTable(store, "rewards")).filter((row) => row.slot === 48);
        assert.deepEqual(rows, expected.blockRewards(file, 48));
      });
    await untilStored("rewards_48_at_head_wrong.json");
    scene.blocks = extended(scene.blocks, slotsIn([49, 65]));
    await untilStored("rewards_48_later.json");
  });

  test("of all attesters are stored", async () => {
    await assertGives(settled(), epoch(4), expected.attestationRewards("attestation_rewards_4.json", 4));
  });

  test("of some attesters are stored, one of whom is named by its key", async () => {
    const [{ validator }] = dataOf<{ validator: { pubkey: string } }[]>("validators_post.json");
    const tables = expected.attestationRewards("attestation_rewards_4_some.json", 4);
    await assertGives(settled(), epoch(4), tables, { validators: `${validator.pubkey},2,3` });
  });

  test("of the known attesters are stored when an index is refused", async () => {
    const scene = settled(({ body }) => (body.includes('"64"') ? "attestation_rewards_unknown_index.json" : undefined));
    const tables = expected.attestationRewards("attestation_rewards_4.json", 4, [3]);
    await assertGives(scene, epoch(4), tables, { validators: "3,64" });
  });

  test("of an attester in an inactivity leak are stored as told", async () => {
    const file = "attestation_rewards_12_leak.json";
    const scene = { blocks: extended([], [384, 416, 448]), answer: answering(/attestations\/12$/, file) };
    await assertGives(scene, epoch(12), expected.attestationRewards(file, 12), { validators: 6 });
  });

  test("of attesters that are asked for too soon are waited for, with no warning", async () => {
    const route = /attestations\/4$/;
    const answer = answering(route, "attestation_rewards_too_soon.json");
    const scene: Scene = { blocks: extended([], [128, 160, 191, 192]), finalized: 128, answer };
    const node = await servePrysm(scene);
    const follower = follow(node, { "start-slot": 128, loaders: "blocks,attestation_rewards" });
    await eventually(() => assert.notEqual(node.asked(route).length, 0));
    // The follower has taken in the refusal by the time that it has stored a later block.
    scene.blocks = extended(scene.blocks, [193]);
    await eventually(() => assertHoldsBlocks(follower.store, scene.blocks, [128, 194]));
    assert.deepEqual(await eventually(() => slotsMarked(follower.store, "attestation_rewards", "unavailable")), []);

    scene.answer = undefined;
    scene.blocks = extended(scene.blocks, [194]);
    await eventually(() => assertHolds(follower.store, expected.attestationRewards("attestation_rewards_4.json", 4)));
    await follower.stop();
    assert.doesNotMatch(follower.log(), /warn|unavailable/i);
  });

  test("of attesters are not asked of a node at slot 0, even when no other node has them", async () => {
    const [route, file] = [/attestations\/1$/, "attestation_rewards_1_from_node_at_slot_0_wrong.json"];
    const genesis = [recordedBlock(0)];
    const behind = await servePrysm({ blocks: genesis, answer: answering(route, file) });
    const pruned = await servePrysm({ blocks: extended(genesis, [32, 64, 96, 128]) });
    for (const nodes of [[behind], [pruned, behind], [behind, pruned]]) {
      const { code, stderr, store } = await trySync(nodes, { ...within(epoch(1)), loaders: "attestation_rewards" });
      assert.deepEqual(behind.asked(route), []);
      assert.equal(code, 1, stderr);
      if (nodes.includes(pruned)) assert.deepEqual(await readTable(store, "attestation_rewards"), []);
    }
    assert.notEqual(pruned.asked(route).length, 0);
    countAsAvoided(file);
  });
});

describe("Prysm's duties and states", { skip, concurrency: 2 }, () => {
  const fromGenesis = (): Scene => ({ blocks: extended([recordedBlock(0)], [32, 64]) });

  test("give an epoch's proposers", async () => {
    await assertGives(settled(), epoch(5), { proposer_duties: expected.proposerDuties("proposer_duties_v1_5.json") });
  });

  test("give no proposer for slot 0", async () => {
    await assertGives(fromGenesis(), epoch(0), {
      proposer_duties: expected.proposerDuties("proposer_duties_v1_0.json"),
    });
  });

  test("leave proposers unavailable if the first route fails, as the second is missing", async () => {
    const scene = settled(answering(/v1\/validator\/duties/, NOT_FOUND));
    await assertRefuses(scene, epoch(5), { loaders: "proposer_duties" }, /proposer_duties/, { unavailable: true });
  });

  test("leave proposers to a later run while the node is syncing", async () => {
    const scene = settled(answering(/duties\/proposer/, "proposer_duties_503_syncing.json"));
    await assertRefuses(scene, epoch(5), { loaders: "proposer_duties" }, /syncing/);
  });

  test("give an epoch's committees", async () => {
    await assertGives(settled(), epoch(5), { committees: expected.committees("committees_5.json") });
  });

  test("give an epoch's sync committee", async () => {
    await assertGives(settled(), epoch(5), { sync_committees: expected.syncCommittees("sync_committees_5.json", 160) });
  });

  test("give a snapshot of the validators", async () => {
    const validators = expected.validators("validators_160.json", 160);
    await assertGives(settled(), slot(160), { validators }, { "validator-mode": "epoch" });
  });

  test("leave a snapshot to a later run if the node takes its slot for a future one", async () => {
    const scene = settled(answering(/states\/160\/validators/, "state_in_future.json"));
    await assertRefuses(scene, slot(160), { loaders: "validators", "validator-mode": "epoch" }, /in the future/);
  });

  test("tell `doctor` the oldest state", async () => {
    const { url } = await servePrysm({ blocks: [recordedBlock(160)] });
    const { stdout, stderr } = await runChainkeep(["doctor", "--beacon", url]);
    assert.match(stdout, /oldest state +slot 160$/m, stdout + stderr);
  });

  for (const [loader, number] of [
    ["pending_deposits", 160],
    ["pending_consolidations", 160],
    ["pending_partial_withdrawals", 209],
  ] as const) {
    test(`give ${loader}`, async () => {
      await assertGives(settled(), slot(number), { [loader]: expected.queue(`${loader}_${number}.json`, number) });
    });
  }

  test("are not asked for a queue before Electra", async () => {
    const node = await servePrysm(fromGenesis());
    const store = await sync(node, { ...within(slot(10)), loaders: "pending_deposits" });
    assert.deepEqual(node.asked(/pending_deposits/), []);
    assert.deepEqual(await readTable(store, "pending_deposits"), []);
    countAsAvoided("pending_deposits_before_fork.json");
  });
});

describe("Prysm's sidecars", { skip, concurrency: 2 }, () => {
  test("give a blob with no proof", async () => {
    await assertGives(settled(), slot(160), { blob_sidecars: expected.blobs("blobs_160.json", 160) });
  });

  test("give a blob with its proof by the older route", async () => {
    const scene = settled(answering(/\/blobs\//, NOT_FOUND));
    await assertGives(scene, slot(160), { blob_sidecars: expected.blobs("blob_sidecars_160.json", 160) });
  });

  test("are unavailable on a node that is no supernode, and the run says what it takes", async () => {
    const scene = settled(answering(/\/blob(s|_sidecars)\//, "blobs_404_not_supernode.json"));
    await assertRefuses(scene, slot(160), { loaders: "blob_sidecars" }, /supernode/, { unavailable: true });
  });

  test("give the columns that the node has", async () => {
    const file = "data_columns_160_0and127.json";
    const scene = settled(answering(/data_column_sidecars/, file));
    await assertGives(scene, slot(160), { data_column_sidecars: expected.columns(file, 160) });
  });
});

test("the tests above have used every recording that chainkeep has a route for", { skip }, () => {
  assert.deepEqual(unusedRecordings().sort(), Object.keys(NO_ROUTE).sort());
});
