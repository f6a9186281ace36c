// Every verb works with few open files, on a Parquet store that has more than that in each table.

import assert from "node:assert/strict";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { pagesOf, rowsOf, startApi } from "./support/api/client.ts";
import { pathOf } from "./support/api/forms.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import { type Flags, type Node, type Range, slotsIn } from "./support/commands.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { rpcArguments, syncRpc } from "./support/execution/commands.ts";
import { transfers } from "./support/execution/entries.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { serveMoving } from "./support/execution/moving-node.ts";
import { asksForHead } from "./support/follow-gateway.ts";
import { untilFileEndsAt } from "./support/follow-store.ts";
import { eventually } from "./support/follow-waiting.ts";
import { startWorkload } from "./support/operating/workload.ts";
import { copyOf } from "./support/repair/testbed.ts";
import { column } from "./support/rows.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { proxyTo } from "./support/servers.ts";
import { rangesOfFiles } from "./support/store-files.ts";
import { FULL_SIZE } from "./support/store-servers.ts";
import { readExecutionTables } from "./support/tables.ts";

const FILES = FULL_SIZE ? 5000 : 300;
const TABLES = ["raw_blocks", "blocks", "transactions", "logs"];
const LIMITED = {
  openFiles: 256,
  env: { METRICS_ENABLED: "false", MERGE_AT: "100" },
  ...(FULL_SIZE && { timeoutMs: 3_600_000 }),
};

/** Its last block is the one that finalizes the others. */
const chain = await makeChain(CHAIN_IDS.unknown, [0, FILES + 1], async (number) => ({
  entries: (await transfers(number)).slice(0, 1),
}));
const hashes = chain.blocks.slice(0, FILES).map(({ block }) => block.hash);

const unfinalizedNode = () => serveMoving(chain, { head: FILES - 1, finalized: 0 });
const run = (store: string, ...verb: string[]) => runSuccessfully([...verb, "--store", store], LIMITED);
const startFollower = (node: Node, flags: Flags) =>
  startWorkload(["sync", ...rpcArguments(node, { ...flags, follow: true, "poll-ms": 5 })], LIMITED);
const filesIn = (store: string, table: string) => rangesOfFiles(store, table, "execution").size;

describe(`with ${LIMITED.openFiles} open files, and ${FILES} files a table,`, () => {
  // A follower leaves a file for each block, and merges none while finality stalls.
  const unmerged = scratchDirectory();
  before(async () => {
    const node = await serveMoving(chain, { head: 0, finalized: 0 });
    await using follower = startFollower(node, { "start-block": 0, store: unmerged });
    await untilFileEndsAt(node, unmerged, 0);
    while (node.head < FILES - 1) await untilFileEndsAt(node, unmerged, ++node.head);
    await follower.stop();
    for (const table of TABLES) assert.equal(filesIn(unmerged, table), FILES);
  });

  test("status tells what is complete", async () => {
    assert.match((await run(unmerged, "status")).stdout, new RegExp(`100% +blocks 0 to ${FILES - 1} `));
  });

  test("verify --workers 17 finds all blocks sound", async () => {
    assert.match((await run(unmerged, "verify", "--workers", "17")).stdout, new RegExp(`: ${FILES} blocks are sound`));
  });

  test("maintain check finds no fault", async () => {
    assert.match((await run(unmerged, "maintain", "check")).stdout, /^no faults$/m);
  });

  test("serve gives all blocks, and finds one by its hash", async () => {
    const api = await startApi(["serve", "--store", unmerged], LIMITED);
    const pages = await pagesOf(api, pathOf("execution.blocks"), { limit: 10_000 });
    assert.deepEqual(column(rowsOf(pages), "block_hash"), hashes);
    assert.equal((await api.get(`/v1/execution/blocks/${hashes[1]}`)).data.block_number, 1);
  });

  test("snapshot links them all, and migrate takes over what it made", async () => {
    const snapshot = join(scratchDirectory(), "snapshot");
    await run(unmerged, "snapshot", snapshot);
    await run(snapshot, "migrate");
    assert.equal(filesIn(snapshot, "blocks"), FILES);
  });

  for (const verb of ["transform reprocess", "maintain fix --force"]) {
    test(`${verb} writes each block again`, async () => {
      const store = copyOf(unmerged);
      const node = verb.startsWith("maintain") ? ["--rpc", (await unfinalizedNode()).url] : [];
      await run(store, ...verb.split(" "), ...node);
      const { changes } = await readExecutionTables(store, ["changes"]);
      const replaced = changes.filter(({ kind }) => kind === "replaced");
      const ranges = replaced.map((row): Range => [Number(row.start_block), Number(row.end_block) + 1]);
      assert.deepEqual(slotsIn(...ranges.sort(([a], [b]) => a - b)), slotsIn([0, FILES]));
      await assertHoldsChain(store, chain, { ranges: [[0, FILES]] });
    });
  }

  async function assertAllFinalized(store: string): Promise<void> {
    const { checkpoints } = await readExecutionTables(store, ["checkpoints"]);
    assert.deepEqual(column(checkpoints, "finalized_block"), [FILES]);
    await assertHoldsChain(store, chain);
  }

  test("sync starts after all have been finalized", async () => {
    const node = await serveMoving(chain, { head: FILES, finalized: FILES });
    await assertAllFinalized(await syncRpc(node, { store: copyOf(unmerged) }, LIMITED));
  });

  // This one comes last, as it goes on with the store that the others read or copy.
  test("sync --follow sees all finalized at once, and merges them", async () => {
    const store = unmerged;
    const node = await unfinalizedNode();
    const gateway = await proxyTo(node);
    await using follower = startFollower(gateway, { store });
    await eventually(() => assert.ok(gateway.requests.filter(asksForHead).length > 3, follower.log()));
    node.head = node.finalized = FILES;
    const ended = follower.finished.then(() => assert.fail(follower.log()));
    await Promise.race([untilFileEndsAt(node, store, FILES), ended]);
    await eventually(() => {
      for (const table of TABLES) assert.ok(filesIn(store, table) <= FILES / 10, `${table}: ${follower.log()}`);
    });
    await follower.stop();
    assert.doesNotMatch(follower.log(), /open files/);
    await assertAllFinalized(store);
  });
});
