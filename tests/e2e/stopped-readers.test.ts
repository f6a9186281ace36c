// Readers of a Parquet store take no lock, so they neither hold up a writer nor wait for one.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { serveStore } from "./support/api/client.ts";
import { pathOf } from "./support/api/forms.ts";
import { runSuccessfully, startChainkeep } from "./support/chainkeep.ts";
import { afterTest } from "./support/cleanup.ts";
import { assertWholeUpToCheckpoint } from "./support/execution/checks.ts";
import { syncChain, withinBlocks } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { addBlock, type MovingNode, serveMoving } from "./support/execution/moving-node.ts";
import { follow, startingAt } from "./support/follow-process.ts";
import { untilFileEndsAt } from "./support/follow-store.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { holdWritersLock } from "./support/writers-lock.ts";

const STOPS = 8;
const FIRST_HEAD = 2;
const LAST_HEAD = FIRST_HEAD + 1 + STOPS;

const chain = await makeChain(CHAIN_IDS.unknown, [0, LAST_HEAD + 1]);
const hashes = chain.blocks.map(({ block }) => block.hash);

/** It merges often, so that files vanish under the readers. */
async function startFollower() {
  const node = await serveMoving(chain, { head: FIRST_HEAD, finalized: 0 });
  const store = realpathSync(scratchDirectory());
  const { stop } = follow(node, { ...startingAt(node, 0), "poll-ms": 5, store }, { env: { MERGE_AT: "4" } });
  await untilFileEndsAt(node, store, node.head);
  await addBlock(node, store);
  return { node, store, stop };
}

/** Stops the process, which must then hold no lock. Gives whether it has anything of the store open. */
async function stopAndLook(pid: number, store: string): Promise<boolean> {
  let open: { path: string; info: string }[] = [];
  try {
    process.kill(pid, "SIGSTOP");
    while (!/^State:\s+T/m.test(readFileSync(`/proc/${pid}/status`, "utf8"))) await nextTurn();
    open = readdirSync(`/proc/${pid}/fd`).map((fd) => ({
      path: readlinkSync(`/proc/${pid}/fd/${fd}`),
      info: readFileSync(`/proc/${pid}/fdinfo/${fd}`, "utf8"),
    }));
  } catch {
    // It has ended, or one of its threads has just closed a file.
  }
  const ofStore = open.filter(({ path }) => path.startsWith(store));
  for (const { path, info } of ofStore) assert.doesNotMatch(info, /^lock:/m, `it holds a lock on ${path}`);
  return ofStore.length > 0;
}

/** The command runs in steps of a millisecond, and must succeed. Once it reads the store, blocks come between them. */
async function runInSteps(args: string[], node: MovingNode, store: string): Promise<void> {
  const { child, finished } = startChainkeep([...args, "--store", store]);
  afterTest(() => child.kill("SIGKILL"));
  let hasBegun = false;
  while (child.exitCode === null && child.signalCode === null) {
    if (await stopAndLook(Number(child.pid), store)) hasBegun = true;
    if (hasBegun && node.head < LAST_HEAD) await addBlock(node, store);
    child.kill("SIGCONT");
    await sleep(1);
  }
  const { code, stdout, stderr } = await finished;
  assert.equal(code, 0, stdout + stderr);
}

describe("a follower goes on committing while", { timeout: 300_000 }, () => {
  test("status is stopped", async () => {
    const { node, store, stop } = await startFollower();
    while (node.head < LAST_HEAD) await runInSteps(["status"], node, store);
    await stop();
  });

  test("snapshot is stopped, and the snapshot is whole all the same", async () => {
    const { node, store, stop } = await startFollower();
    while (node.head < LAST_HEAD) {
      const snapshot = join(scratchDirectory(), "snapshot");
      await runInSteps(["snapshot", snapshot], node, store);
      await assertWholeUpToCheckpoint(snapshot, chain);
    }
    await stop();
  });

  test("serve is stopped inside a request, and the reply is right all the same", async () => {
    const { node, store, stop } = await startFollower();
    const api = await serveStore(store);
    for (let round = 0; round < STOPS; round++) {
      const stored = node.head;
      let isAnswered = false;
      const reply = api.get(pathOf("execution.blocks"), { limit: 1000 }).finally(() => (isAnswered = true));
      // Each round has its block at a later step of the request.
      for (let step = 0; !isAnswered || node.head === stored; step++) {
        try {
          await stopAndLook(api.server.pid, store);
          if (step === 4 * round) await addBlock(node, store);
        } finally {
          process.kill(api.server.pid, "SIGCONT");
        }
        await nextTurn();
      }
      const served = (await reply).data.map(({ block_hash }: { block_hash: string }) => block_hash);
      assert.deepEqual(served, hashes.slice(0, Math.max(served.length, stored + 1)));
    }
    await stop();
  });
});

test("status and serve answer while a writer holds the lock", { timeout: 120_000 }, async () => {
  const store = await syncChain(chain, withinBlocks([0, 4]));
  await holdWritersLock(store);
  assert.match((await runSuccessfully(["status", "--store", store])).stdout, /100% +blocks 0 to 3 /);
  const api = await serveStore(store);
  assert.equal((await api.get("/v1/execution/blocks/latest")).data.block_hash, hashes[3]);
});
