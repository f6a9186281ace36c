// `chainkeep snapshot` makes a whole store of hard links. One that is stopped midway is in stopped-readers.test.ts.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { startPostgres } from "../../tools/databases/postgres.ts";
import { SHORT_HEAD_SLOT } from "../../tools/devnet/devnet.ts";
import { runChainkeep, runSuccessfully } from "./support/chainkeep.ts";
import { assertRefused, BAD_USAGE, sync, within } from "./support/commands.ts";
import { assertHoldsChain, assertWholeUpToCheckpoint } from "./support/execution/checks.ts";
import { syncChain, withinBlocks } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { addBlock, serveMoving } from "./support/execution/moving-node.ts";
import { follow, startingAt } from "./support/follow-process.ts";
import { untilFileEndsAt } from "./support/follow-store.ts";
import { runProgram } from "./support/program.ts";
import { assertSound, succeedOn } from "./support/repair/findings.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { fingerprint } from "./support/store-files.ts";
import { keep } from "./support/store-servers.ts";
import { newStoreIn, storeArguments } from "./support/stores.ts";
import { startTestbed } from "./support/testbed.ts";

const { devnet, assertHolds } = await startTestbed({ headSlot: SHORT_HEAD_SLOT });
const chain = await makeChain(CHAIN_IDS.unknown, [0, 32]);

const OTHER_FILE_SYSTEM = "/dev/shm";

const newPath = () => join(scratchDirectory(), "snapshot");
const trySnapshot = (store: string, target: string) => runChainkeep(["snapshot", target, ...storeArguments(store)]);
const smallStore = (store = scratchDirectory()) => syncChain(chain, { ...withinBlocks([0, 4]), store });

async function snapshotOf(store: string, target = newPath()): Promise<string> {
  const { stdout } = await runSuccessfully(["snapshot", target, "--store", store]);
  assert.match(stdout, /^.+\n$/);
  return target;
}

async function syncBothTo(end: number, store = scratchDirectory()): Promise<string> {
  await sync(devnet, { ...within([0, end]), "chunk-size": 4, store });
  return syncChain(chain, { ...withinBlocks([0, end]), "chunk-size": 4, store });
}

async function assertHoldsBoth(store: string, end: number): Promise<void> {
  await assertHolds(store, [0, end]);
  await assertHoldsChain(store, chain, { ranges: [[0, end]] });
}

test("a snapshot links every file of both layers, and stays whole when the store is removed", async () => {
  const store = await syncBothTo(6);
  const snapshot = await snapshotOf(store);
  const inodesIn = (root: string) =>
    new Map(fs.globSync("*/*/*.parquet", { cwd: root }).map((file) => [file, fs.statSync(join(root, file)).ino]));
  assert.deepEqual(inodesIn(snapshot), inodesIn(store));

  fs.rmSync(store, { recursive: true });
  const sql = "SELECT (SELECT count(*) FROM consensus.slots), (SELECT count(*) FROM execution.blocks)";
  const views = ["-init", join(snapshot, "views.sql")];
  const { stdout, stderr } = await runProgram("duckdb", [...views, "-bail", "-list", "-noheader", "-c", sql]);
  assert.equal(stdout, "6|6\n", stderr);
  await assertHoldsBoth(snapshot, 6);
  await succeedOn(snapshot, "status");
  await assertSound(snapshot);
});

test("later commits to a store or to its snapshot do not change the other", async () => {
  const store = await syncBothTo(6);
  const snapshot = await snapshotOf(store);
  for (const [written, other, end] of [
    [store, snapshot, 10],
    [snapshot, store, 14],
  ] as const) {
    const before = fingerprint(other);
    await syncBothTo(end, written);
    await succeedOn(written, "transform reprocess");
    assert.deepEqual(fingerprint(other), before);
    await assertHoldsBoth(written, end);
    await assertSound(written);
  }
});

test("each snapshot beside a follower that appends and merges is whole", async () => {
  const node = await serveMoving(chain, { head: 2, finalized: 0 });
  const { store, stop } = follow(node, { ...startingAt(node, 0), "merge-at": 3, "poll-ms": 5 });
  await untilFileEndsAt(node, store, node.head);
  await addBlock(node, store);

  const taken: { snapshot: string; stored: number }[] = [];
  while (node.head + 5 < chain.blocks.length) {
    const stored = node.head;
    const grow = async () => {
      while (node.head < stored + 5) await addBlock(node, store);
    };
    const [snapshot] = await Promise.all([snapshotOf(store), grow()]);
    taken.push({ snapshot, stored });
  }
  await stop();
  for (const { snapshot, stored } of taken) {
    const end = await assertWholeUpToCheckpoint(snapshot, chain);
    assert.ok(end > stored, `block ${stored} was stored before the snapshot, which ends before ${end}`);
  }
});

test("an empty folder may take the snapshot, and a user's own files are left out", async () => {
  const store = await smallStore();
  const ours = Object.keys(fingerprint(store)).sort();
  fs.mkdirSync(join(store, "execution/exports"));
  for (const name of ["NOTES.txt", "execution/exports/june.csv", "execution/blocks/mine.parquet"]) {
    fs.writeFileSync(join(store, name), name);
  }
  const snapshot = await snapshotOf(store, scratchDirectory());
  assert.deepEqual(Object.keys(fingerprint(snapshot)).sort(), ours);
  assert.ok(!fs.existsSync(join(snapshot, "execution/exports")));
});

describe("a snapshot is refused, and nothing is left behind,", () => {
  test("in a folder that holds files", async () => {
    const target = scratchDirectory();
    fs.writeFileSync(join(target, "NOTES.txt"), "precious");
    assertRefused(await trySnapshot(await smallStore(), target), /is not empty/, BAD_USAGE);
    assert.deepEqual(fs.readdirSync(target), ["NOTES.txt"]);
  });

  test("inside the store, by whatever path", async () => {
    const store = await smallStore();
    const link = newPath();
    fs.symlinkSync(store, link);
    const contents = () => fs.readdirSync(store, { recursive: true }).sort();
    const before = contents();
    for (const target of [join(store, "copy"), join(store, "execution/blocks/copy"), join(link, "copy")]) {
      assertRefused(await trySnapshot(store, target), /inside the store/, BAD_USAGE);
    }
    assert.deepEqual(contents(), before);
  });

  test("of a database", async () => {
    const store = await smallStore(newStoreIn(await keep(startPostgres())));
    const target = newPath();
    assertRefused(await trySnapshot(store, target), /Parquet/, BAD_USAGE);
    assert.ok(!fs.existsSync(target));
  });

  const device = fs.statSync(OTHER_FILE_SYSTEM, { throwIfNoEntry: false })?.dev;
  const skip = device === undefined || device === fs.statSync(scratchDirectory()).dev;
  test("on another file system", { skip }, async (context) => {
    const parent = fs.mkdtempSync(join(OTHER_FILE_SYSTEM, "chainkeep-test-"));
    context.after(() => fs.rmSync(parent, { recursive: true }));
    const store = await smallStore();
    for (const target of [join(parent, "snapshot"), parent]) {
      assertRefused(await trySnapshot(store, target), /same file system/);
      assert.deepEqual(fs.readdirSync(parent), []);
    }
  });
});
