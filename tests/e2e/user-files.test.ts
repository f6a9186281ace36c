// What a user puts in a Parquet store, or does to its folders, outlasts every commit and every start.

import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { withDiskFaults } from "../simulation/disk-faults.ts";
import { CHAINKEEP, runChainkeep, runSuccessfully } from "./support/chainkeep.ts";
import { assertFailed } from "./support/commands.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { rpcArguments, syncRpc, trySyncRpc, withinBlocks } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { serveExecution } from "./support/execution/node.ts";
import { startAnvilChain } from "./support/follow-chains.ts";
import { follow, startingAt } from "./support/follow-process.ts";
import { assertReaches, untilFileEndsAt } from "./support/follow-store.ts";
import { runProgram } from "./support/program.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { fingerprint } from "./support/store-files.ts";
import { untilUnlocked } from "./support/writers-lock.ts";

const madeUp = await makeChain(CHAIN_IDS.unknown, [0, 12]);
const hasNamespaces = (await runProgram("unshare", ["-rm", "true"])).code === 0;

const NOTES = ["NOTES.txt", "exports/2025/june.csv", "blocks/README", "blocks/drafts/query.sql", "reorgs/_SUCCESS"];

async function syncTo(end: number, store = fs.realpathSync(scratchDirectory())): Promise<string> {
  return syncRpc(await serveExecution(madeUp), { store, "chunk-size": 2, ...withinBlocks([0, end]) });
}

function writeNotes(layer: string): void {
  for (const name of NOTES) {
    fs.mkdirSync(dirname(join(layer, name)), { recursive: true });
    fs.writeFileSync(join(layer, name), name);
  }
}

function assertNotes(layer: string): void {
  for (const name of NOTES) assert.equal(fs.readFileSync(join(layer, name), "utf8"), name);
  assert.deepEqual(fs.globSync("**/*.recovered-*", { cwd: layer }), []);
}

test("what a user adds, edits, removes and permits beside a follower stays so after each commit", async (context) => {
  const chain = await startAnvilChain({ head: 2, stalled: true });
  context.after(() => chain.close());
  const { store, stop } = follow(chain, startingAt(chain, 1));
  const layer = join(store, "execution");
  const at = (name: string) => join(layer, name);
  /** A commit has ended when the store's lock is free. */
  async function committed(): Promise<void> {
    await untilFileEndsAt(chain, store, (await chain.head()).position);
    await untilUnlocked(store);
  }
  async function afterEachOfThreeCommits(check: () => void): Promise<void> {
    for (const move of [() => chain.grow(1), () => chain.reorg({ depth: 2, length: 3 }), () => chain.grow(1)]) {
      await move();
      await committed();
      check();
    }
  }
  await committed();

  writeNotes(layer);
  fs.symlinkSync("NOTES.txt", at("latest"));
  fs.chmodSync(layer, 0o750);
  fs.chmodSync(at("logs"), 0o2770);
  await afterEachOfThreeCommits(() => {
    assertNotes(layer);
    assert.equal(fs.readlinkSync(at("latest")), "NOTES.txt");
    assert.deepEqual([fs.statSync(layer).mode & 0o7777, fs.statSync(at("logs")).mode & 0o7777], [0o750, 0o2770]);
  });

  // An editor saves by renaming.
  fs.writeFileSync(at("NOTES.new"), "edited");
  fs.renameSync(at("NOTES.new"), at("NOTES.txt"));
  const removed = ["exports", "blocks/README", "latest"];
  for (const name of removed) fs.rmSync(at(name), { recursive: true });
  const assertEdited = () => {
    assert.equal(fs.readFileSync(at("NOTES.txt"), "utf8"), "edited");
    assert.deepEqual(removed.map(at).filter(fs.existsSync), []);
  };
  await afterEachOfThreeCommits(assertEdited);

  await assertReaches(chain, store, 1);
  await stop();
  await runSuccessfully(["transform", "reprocess", "--store", store]);
  assertEdited();
});

test("a file that is written from a shell whose folder has been swapped out comes back", async (context) => {
  const chain = await startAnvilChain({ head: 2, stalled: true });
  context.after(() => chain.close());
  const { store, stop } = follow(chain, startingAt(chain, 1));
  await untilFileEndsAt(chain, store, 2);
  await stop();
  const twin = join(store, ".chainkeep/execution/twin");
  writeNotes(twin);
  fs.writeFileSync(join(twin, "TODO"), "hidden");
  fs.writeFileSync(join(store, "execution/TODO"), "visible");
  await runSuccessfully(["transform", "reprocess", "--store", store]);
  const read = (name: string) => fs.readFileSync(join(store, "execution", name), "utf8");
  assert.deepEqual([...NOTES, "TODO", "TODO.recovered-1"].map(read), [...NOTES, "visible", "hidden"]);
});

test("a kill on either side of a swap loses none of a user's files", async () => {
  for (const strike of ["1 exchange 1", "2 any 1", "2 any 3", "2 unlink 1"]) {
    const store = await syncTo(2);
    writeNotes(join(store, "execution"));
    const env = withDiskFaults(store, { DISK_STRIKE: `crash ${strike}` });
    const killed = await trySyncRpc(await serveExecution(madeUp), { store, ...withinBlocks([0, 4]) }, { env });
    assert.equal(killed.signal, "SIGKILL", strike);
    await runSuccessfully(["migrate", "--store", store]);
    assertNotes(join(store, "execution"));
    await assertHoldsChain(await syncTo(12, store), madeUp);
    assertNotes(join(store, "execution"));
  }
});

test("an extended attribute of a folder, as an ACL is, outlasts commits", async () => {
  const store = await syncTo(2);
  const folders = [join(store, "execution"), join(store, "execution/blocks")];
  const python = (script: string) => runProgram("python", ["-c", `import os, sys\n${script}`, ...folders]);
  assert.equal((await python("for path in sys.argv[1:]: os.setxattr(path, 'user.backup', b'no')")).code, 0);
  for (const end of [3, 4, 8]) {
    await syncTo(end, store);
    const { stdout, stderr } = await python("print([os.getxattr(path, 'user.backup') for path in sys.argv[1:]])");
    assert.equal(stdout, "[b'no', b'no']\n", stderr);
  }
});

test("a user's own views.sql is kept, and a user's folder gets no view", async () => {
  const store = await syncTo(2);
  const views = join(store, "views.sql");
  writeNotes(join(store, "execution"));
  await syncTo(4, store);
  assert.doesNotMatch(fs.readFileSync(views, "utf8"), /exports/);
  fs.writeFileSync(views, "SELECT 'mine';\n");
  assert.match((await runSuccessfully(["migrate", "--store", store])).stderr, /views\.sql is not chainkeep's/);
  assert.equal(fs.readFileSync(views, "utf8"), "SELECT 'mine';\n");
});

for (const folder of ["execution", "execution/raw_blocks"]) {
  test(`${folder} as a symbolic link is refused before any change, by doctor too`, async () => {
    const store = await syncTo(2);
    const elsewhere = join(scratchDirectory(), "moved");
    fs.renameSync(join(store, folder), elsewhere);
    fs.symlinkSync(elsewhere, join(store, folder));
    const contents = () => [fs.readdirSync(store, { recursive: true }).sort(), fingerprint(elsewhere)];
    const before = contents();
    const reason = new RegExp(`${folder} is a symbolic link, and must be a plain folder`);

    assertFailed(await trySyncRpc(await serveExecution(madeUp), { store }), reason);
    const doctor = await runChainkeep(["doctor", "--store", store]);
    assert.equal(doctor.code, 1);
    assert.match(doctor.stdout, reason);
    assert.deepEqual(contents(), before);
    assert.equal(fs.readlinkSync(join(store, folder)), elsewhere);
  });
}

for (const [folder, reason] of [
  ["execution", /execution is a mount point/],
  ["execution/logs", /logs is a mount point/],
  [".chainkeep", /must be on one file system/],
] as const) {
  test(`${folder} as a mount point is refused before any change, by doctor too`, { skip: !hasNamespaces }, async () => {
    const store = await syncTo(2);
    const before = fingerprint(store);
    const script = 'mount --bind "$0" "$0" && exec "$@"';
    const mounted = (...args: string[]) =>
      runProgram("unshare", ["-rm", "sh", "-c", script, join(store, folder), CHAINKEEP, ...args]);
    assertFailed(await mounted("sync", ...rpcArguments(await serveExecution(madeUp), { store })), reason);
    assert.match((await mounted("doctor", "--store", store)).stdout, reason);
    assert.deepEqual(fingerprint(store), before);
  });
}

test("the whole store may be a symbolic link", async () => {
  const store = join(scratchDirectory(), "link");
  fs.symlinkSync(await syncTo(2), store);
  await assertHoldsChain(await syncTo(12, store), madeUp);
});
