// Era files of both layers of the devnet, through every fork up to Fulu.

import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { startDevnet } from "../../tools/devnet/devnet.ts";
import { fetchBlock, rpcClient } from "../../tools/devnet/json-rpc.ts";
import { scriptedPlan } from "../../tools/devnet/scenario.ts";
import { devnetEra, type EraGroup, eraFile } from "../../tools/era/consensus-files.ts";
import type { EraFile } from "../../tools/era/e2store.ts";
import { era1File, ereFile } from "../../tools/era/execution-files.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import { afterTest } from "./support/cleanup.ts";
import { assertFailed, FAILURE, type Range, slotsIn, sync, within } from "./support/commands.ts";
import { assertWarnedOnce, folderWith, importFiles, tryImport, unlinkedIn } from "./support/era/commands.ts";
import { cutIn, flippedIn, HUGE, renamed, withIndexWord, withOtherRoot } from "./support/era/damage.ts";
import { partsOf } from "./support/era/execution.ts";
import { withinBlocks } from "./support/execution/commands.ts";
import { assertSameTables, column, type Row } from "./support/rows.ts";
import { startStores } from "./support/store-servers.ts";
import { storeArguments } from "./support/stores.ts";
import { readExecutionTables, readTables } from "./support/tables.ts";
import { startTestbed } from "./support/testbed.ts";

const ERA_1: Range = [0, 64];
const BOTH_ERAS: Range = [0, 128];

/** The story misses slot 64 too, so both eras end with empty slots and the second starts with one. */
const ALSO_MISSED = [63, 126, 127];

const { devnet, oracle, assertHolds, finalizedRange } = await startTestbed({
  joined: true,
  scenario: (config, slot, ...rest) => (ALSO_MISSED.includes(slot) ? undefined : scriptedPlan(config, slot, ...rest)),
});
const nodes = { beacon: devnet.url, rpc: devnet.rpc };
const groups = [0, 1, 2].map((era) => devnetEra(devnet.chain, era));
const fileOf = (...eras: EraGroup[]): EraFile => eraFile("devnet", eras);
const [genesisFile, firstFile, secondFile] = groups.map((group) => fileOf(group));

async function slotsStoredIn(store: string): Promise<number[]> {
  return column((await readTables(store, ["slots"])).slots, "slot").map(Number);
}

describe("files of both layers", () => {
  const END_BLOCK = Number(oracle.execution_payloads.findLast(({ slot }) => Number(slot) < 128)?.block_number) + 1;
  let fromJson: Record<string, Row[]>;
  let folder: string;

  before(async () => {
    const rpc = rpcClient(String(devnet.rpc));
    const blocks = await Promise.all(slotsIn([0, END_BLOCK]).map((number) => fetchBlock(rpc, number)));
    const parts = partsOf({ id: 1337, blocks });
    // An era1 file is for blocks from before withdrawals.
    const shanghai = blocks.findIndex(({ block }) => block.withdrawals);
    const executionFiles = [era1File("devnet", parts.slice(0, shanghai)), ereFile("devnet", parts.slice(shanghai))];
    folder = folderWith([genesisFile, firstFile, secondFile, ...executionFiles]);
    fromJson = await readExecutionTables(
      await sync([], { rpc: devnet.rpc, wire: "json", ...withinBlocks([0, END_BLOCK]) }),
    );
  });

  async function assertHoldsBothLayers(store: string): Promise<void> {
    await assertHolds(store, BOTH_ERAS);
    assertSameTables(await readExecutionTables(store), fromJson);
  }

  test("give the rows of a sync, which a rerun leaves alone and a later sync carries on from", async () => {
    const { store, stdout } = await importFiles(folder, { ...nodes, "chunk-size": 25 });
    assert.match(stdout, /128 of slots 0 to 127 are in the store\n/);
    assert.match(stdout, new RegExp(`${END_BLOCK} of blocks 0 to ${END_BLOCK - 1} are in the store\n`));
    await assertHoldsBothLayers(store);
    await runSuccessfully(["verify", "--store", store]);

    const changes = () => Promise.all([readTables(store, ["changes"]), readExecutionTables(store, ["changes"])]);
    const logged = await changes();
    assert.equal((await importFiles(folder, { store })).stdout, stdout);
    assert.deepEqual(await changes(), logged);

    await sync(devnet, { store, rpc: devnet.rpc });
    assert.deepEqual([await unlinkedIn(store, "consensus"), await unlinkedIn(store, "execution")], [[], []]);
    await assertHolds(store, finalizedRange);
  });

  test("give no price of blob gas where neither a rule nor a node tells it, and say so", async () => {
    const { store } = await importFiles(folder, { ...nodes, ...within([0, 1]), ...withinBlocks([0, 1]) });
    const { stderr } = await importFiles(folder, { store, ...withinBlocks([0, END_BLOCK]) });
    assert.equal(stderr.match(/warning blob_gas_price is NULL .* --rpc/g)?.length, 1, stderr);
    const unpriced = fromJson.transactions.map((row) => ({ ...row, blob_gas_price: null, blob_gas_price_float: null }));
    assertSameTables(await readExecutionTables(store, ["transactions"]), { transactions: unpriced });
  });

  test("give only what the range flags ask for", async () => {
    const { store } = await importFiles(folder, {
      ...nodes,
      ...within([60, 70]),
      ...withinBlocks([5, 20]),
      "no-raw": true,
    });
    await assertHolds(store, [60, 70]);
    const { blocks, raw_blocks } = await readExecutionTables(store, ["blocks", "raw_blocks"]);
    assertSameTables({ blocks, raw_blocks }, { blocks: fromJson.blocks.slice(5, 20), raw_blocks: [] });
  });

  test("give the same rows in PostgreSQL and ClickHouse", async () => {
    for (const { newStore } of (await startStores()).databases) {
      const { store } = await importFiles(folder, { ...nodes, store: newStore() });
      await assertHoldsBothLayers(store);
      await runSuccessfully(["verify", ...storeArguments(store)]);
    }
  });
});

describe(".era files", () => {
  const beacon = devnet.url;

  for (const style of ["spec", "nimbus", "lodestar"] as const) {
    test(`may hold several eras, with indexes in the style of ${style}`, async () => {
      const { store } = await importFiles([eraFile("devnet", groups, style)], { beacon });
      assert.deepEqual(await slotsStoredIn(store), slotsIn(BOTH_ERAS));
    });
  }

  test("give the empty slots at an era's start only once the slot before is known", async () => {
    const { store } = await tryImport([secondFile], { beacon });
    assert.deepEqual(await slotsStoredIn(store), slotsIn([65, 128]));
    await importFiles([firstFile], { store });
    await importFiles([secondFile], { store });
    assert.deepEqual(await slotsStoredIn(store), slotsIn(BOTH_ERAS));
    assert.deepEqual(await unlinkedIn(store, "consensus"), [BOTH_ERAS]);
  });

  test("leave the slots from Gloas on for a sync, as they have no payloads", async () => {
    const gloas = await startDevnet({ gloas: true, headSlot: 131 });
    afterTest(() => gloas.close());
    const files = [2, 3].map((era) => fileOf(devnetEra(gloas.chain, era)));
    const { store, stdout, stderr } = await tryImport(files, { beacon: gloas.url });
    assert.match(stdout + stderr, /gloas/i);
    assert.deepEqual(await slotsStoredIn(store), slotsIn([65, 128]));
  });

  test("of an unknown network ask for a node", async () => {
    assertFailed(await tryImport([firstFile]), /--beacon/);
  });
});

describe("beside a sound .era file", () => {
  const [, , group] = groups;
  const placeOf = (slot: number): number => group.blocks.findIndex((block) => block.slot === slot);
  const withState = (offset: number): EraFile => {
    const state = Uint8Array.from(group.state);
    state[offset] ^= 1;
    return fileOf({ ...group, state });
  };
  const STATE_OFFSETS = { validatorsRoot: 8, forkVersion: 52 };

  /** A block that is well formed, but is not the one that the state lists. */
  function withOtherGraffiti(slot: number): EraFile {
    const { SignedBeaconBlock } = devnet.chain.config.getForkTypes(slot);
    const block = SignedBeaconBlock.deserialize(Uint8Array.from(group.blocks[placeOf(slot)].ssz));
    block.message.body.graffiti = new Uint8Array(32).fill(1);
    return fileOf({
      ...group,
      blocks: group.blocks.with(placeOf(slot), { slot, ssz: SignedBeaconBlock.serialize(block) }),
    });
  }

  async function assertGives(file: EraFile, ranges: Range[], ...patterns: RegExp[]): Promise<string> {
    const result = await tryImport([firstFile, file], { beacon: devnet.url });
    assert.equal(result.code, FAILURE, result.stderr);
    assertWarnedOnce(result, file, ...patterns);
    assert.deepEqual(await slotsStoredIn(result.store), slotsIn(ERA_1, ...ranges));
    return result.store;
  }

  const ALL_BUT_70: Range[] = [
    [64, 70],
    [71, 128],
  ];

  test("one with a flipped bit in a block gives its other slots, and a sync fills the hole", async () => {
    const store = await assertGives(flippedIn(secondFile, ["beaconBlock", placeOf(70)]), ALL_BUT_70, /slot 70\b/);
    await assertHolds(await sync(devnet, { store }), finalizedRange);
  });

  test("one with a block that its state does not list gives its other slots", async () => {
    await assertGives(withOtherGraffiti(70), ALL_BUT_70, /slot 70\b/, /not the block/);
  });

  test("one that is cut gives the blocks before the cut that have a child", async () => {
    await assertGives(cutIn(secondFile, ["beaconBlock", placeOf(70)]), [[65, 69]], /cut/, /slot 69\b/);
  });

  // biome-ignore format: one line a fault reads as a table
  for (const [what, file, reason] of [
    ["no block where its state has one", fileOf({ ...group, blocks: group.blocks.toSpliced(placeOf(70), 1) }), /slot 70\b/],
    ["an offset that is off by one", withIndexWord(secondFile, ["slotIndex"], 7, (old) => old + 1n), /index/],
    ["a huge offset of its state", withIndexWord(secondFile, ["slotIndex", 1], 1, HUGE), /index/],
    ["a huge count", withIndexWord(secondFile, ["slotIndex"], -1, HUGE), /index/],
    ["another root in its name", withOtherRoot(secondFile), /name/],
    ["another network in its name", renamed(secondFile, "devnet", "hoodi"), /hoodi|network/],
    ["another network's state", withState(STATE_OFFSETS.validatorsRoot), /network|genesis/],
    ["a state of another fork", withState(STATE_OFFSETS.forkVersion), /fork/],
    ["no bytes", { ...secondFile, bytes: Buffer.alloc(0) }, /it is empty/],
  ] as const) {
    test(`one with ${what} is left out`, async () => {
      await assertGives(file, [], reason);
    });
  }
});
