// Imported blocks count as finalized only once they are known to be on a node's chain.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { ereFile } from "../../tools/era/execution-files.ts";
import { send, startServer } from "./support/api/server.ts";
import { runChainkeep } from "./support/chainkeep.ts";
import { assertFailed, type Flags, type Range, slotsIn } from "./support/commands.ts";
import { importFiles, tryImport, unlinkedIn } from "./support/era/commands.ts";
import { partsOf, SEPOLIA_ID } from "./support/era/execution.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { syncChain, syncRpc, trySyncRpc, withinBlocks } from "./support/execution/commands.ts";
import { TOKEN } from "./support/execution/entries.ts";
import { type ExecutionChain, makeChain } from "./support/execution/made-up-chain.ts";
import { asksForWholeBlock, refusal, serveExecution } from "./support/execution/node.ts";
import { sized } from "./support/execution/rlp-node.ts";
import { tryExport } from "./support/export/commands.ts";
import { manifestOf } from "./support/export/lake.ts";
import { succeedOn } from "./support/repair/findings.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { readExecutionTables } from "./support/tables.ts";

/** A node is asked what it has pruned only if its head is over 16 blocks beyond the store. */
const LENGTH = 22;
const IN_FILES: Range = [0, 4];
const AFTER_FILES: Range = [4, LENGTH];

const chain = sized(await makeChain(SEPOLIA_ID, [0, LENGTH]));
/** It has the same id and genesis. */
const rival = await makeChain(SEPOLIA_ID, [0, LENGTH], (number) => (number ? { header: { extraData: "0x01" } } : {}));

const filesOf = (source: ExecutionChain, range = IN_FILES) => [ereFile("sepolia", partsOf(source, range))];

/** As a real node, it keeps its genesis. */
function prunedBefore(oldest: number) {
  const expired = refusal(4444, "pruned history unavailable");
  return serveExecution(chain, { answer: ({ block = 0 }) => block > 0 && block < oldest && expired });
}

/** The hashes of the blocks that the API calls finalized. */
async function finalizedByApi(store: string): Promise<string[]> {
  const server = await startServer(["serve", "--store", store]);
  const get = async (path: string) => JSON.parse(String((await send(server, path)).bytes));
  const replies = await Promise.all(slotsIn([0, LENGTH]).map((number) => get(`/v1/execution/blocks/${number}`)));
  const page = await get("/v1/tables/execution/blocks?finalized=true");
  await server.stop();
  const hashes = replies.filter(({ finalized }) => finalized).map(({ data }) => data.block_hash);
  assert.deepEqual(
    page.data.map(({ block_hash }: { block_hash: string }) => block_hash),
    hashes,
    "a page and single blocks disagree",
  );
  return hashes;
}

const tryLake = (store: string, flags: Flags = {}) =>
  tryExport(store, "execution.blocks", { to: scratchDirectory(), format: "parquet", ...flags });

async function takenByLake(store: string, flags: Flags = {}): Promise<number[]> {
  const lake = scratchDirectory();
  const { code, stderr } = await tryLake(store, { to: lake, ...flags });
  assert.equal(code, 0, stderr);
  return slotsIn(...manifestOf(lake, "execution.blocks").files.map(({ start, end }): Range => [start, end]));
}

const NOT_FOR_A_LAKE = /blocks 0 to 3 of execution.blocks were imported/;

const hashesOf = (range: Range): string[] => chain.blocks.slice(...range).map(({ block }) => block.hash);

async function assertLinked(store: string): Promise<void> {
  assert.deepEqual(await unlinkedIn(store, "execution"), []);
  assert.deepEqual(await finalizedByApi(store), hashesOf([0, LENGTH]));
  await assertHoldsChain(store, chain);
}

describe("imported blocks", () => {
  test("are not finalized until a sync, which carries on from them", async () => {
    const { store } = await importFiles(filesOf(chain));
    assert.match(
      (await runChainkeep(["status", "--store", store])).stdout,
      /not linked to a node's chain yet: .*0 to 3/,
    );
    assert.deepEqual(await unlinkedIn(store, "execution"), [IN_FILES]);
    assert.deepEqual(await finalizedByApi(store), []);
    assertFailed(await tryLake(store), NOT_FOR_A_LAKE);

    const node = await serveExecution(chain);
    await syncRpc(node, { store });
    assert.deepEqual(
      new Set(node.calls.filter(asksForWholeBlock).map(({ block }) => block)),
      new Set(slotsIn(AFTER_FILES)),
    );
    await assertLinked(store);
    assert.deepEqual(await takenByLake(store), slotsIn([0, LENGTH]));
  });

  test("below a store's finalized blocks are not finalized, until more files join the two", async () => {
    const store = await syncChain(chain, { "start-block": 6 });
    await importFiles(filesOf(chain), { store });
    assert.deepEqual(await unlinkedIn(store, "execution"), [IN_FILES]);
    assert.deepEqual(await finalizedByApi(store), hashesOf([6, LENGTH]));
    assertFailed(await tryLake(store), NOT_FOR_A_LAKE);
    assert.deepEqual(await takenByLake(store, { "start-block": 6 }), slotsIn([6, LENGTH]));
    await importFiles(filesOf(chain, [4, 6]), { store });
    await assertLinked(store);
  });

  test("give events that are not finalized until the blocks are", async () => {
    const store = await syncChain(chain, { "start-block": 6 });
    await importFiles(filesOf(chain), { store });
    await succeedOn(store, "transform batch", { contract: `token=${TOKEN}`, abi: "erc20", event: "Transfer" });
    const toLake = () =>
      tryExport(store, "token_evt_transfer", { to: scratchDirectory(), format: "parquet", "end-block": 4 });
    assertFailed(await toLake(), /blocks 0 to 3 of execution.token_evt_transfer were imported/);
    await importFiles(filesOf(chain, [4, 6]), { store });
    assert.equal((await toLake()).code, 0);
  });

  test("take over a remembered --no-raw and say so, until --raw ends it", async () => {
    const { store } = await importFiles(filesOf(chain), { "no-raw": true });
    assert.match((await importFiles(filesOf(chain, [4, 6]), { store })).stderr, /last given --no-raw/);
    await importFiles(filesOf(chain, [6, 8]), { store, raw: true });
    const { raw_blocks } = await readExecutionTables(store, ["raw_blocks"]);
    assert.deepEqual(
      raw_blocks.map(({ block_number }) => Number(block_number)),
      [6, 7],
    );
  });

  test("are linked by a node that has pruned exactly those", async () => {
    const { store } = await importFiles(filesOf(chain));
    await syncRpc(await prunedBefore(IN_FILES[1]), { store });
    await assertLinked(store);
  });

  test("stay unlinked beside a node that has pruned more, whose message asks for more files", async () => {
    const { store } = await importFiles(filesOf(chain));
    assertFailed(
      await trySyncRpc(await prunedBefore(6), { store, ...withinBlocks([0, LENGTH]) }),
      /chainkeep import --from/,
    );
    assert.deepEqual(await unlinkedIn(store, "execution"), [IN_FILES]);
    assert.deepEqual(await finalizedByApi(store), hashesOf([6, LENGTH]));
    await importFiles(filesOf(chain, [4, 6]), { store });
    await assertLinked(store);
  });

  test("are not finalized beyond the head of a node that is behind them", async () => {
    const { store } = await importFiles(filesOf(chain, [0, LENGTH]));
    await trySyncRpc(await serveExecution({ ...chain, blocks: chain.blocks.slice(0, 4) }), { store });
    const beyond = hashesOf(AFTER_FILES);
    assert.deepEqual(
      (await finalizedByApi(store)).filter((hash) => beyond.includes(hash)),
      [],
    );
    await syncChain(chain, { store });
    await assertLinked(store);
  });
});

describe("files of another chain with the same id are never finalized", () => {
  async function assertNoRivalIsFinalized(store: string): Promise<string[]> {
    const finalized = await finalizedByApi(store);
    assert.deepEqual(
      finalized.filter((hash) => !hashesOf([0, LENGTH]).includes(hash)),
      [],
    );
    return finalized;
  }

  for (const [what, oldest] of Object.entries({ "has all blocks": 0, "has pruned exactly those": IN_FILES[1] })) {
    test(`by a sync from a node that ${what}`, async () => {
      const { store } = await importFiles(filesOf(rival));
      const { code, stderr } = await trySyncRpc(await prunedBefore(oldest), { store });
      const finalized = await assertNoRivalIsFinalized(store);
      // Exit 0 says that all is stored, so the files' blocks must have given way.
      if (code === 0) assert.deepEqual(finalized, hashesOf([oldest, LENGTH]), stderr);
    });
  }

  test("by an import just below finalized blocks", async () => {
    const store = await syncChain(chain, { "start-block": IN_FILES[1] });
    const { code, stderr } = await tryImport(filesOf(rival), { store });
    assert.equal(code, 1, stderr);
    assert.deepEqual(await assertNoRivalIsFinalized(store), hashesOf(AFTER_FILES));
  });

  test("by an import just above finalized blocks, nor do they replace those", async () => {
    const store = await syncChain(chain, withinBlocks(IN_FILES));
    const { code, stderr } = await tryImport(filesOf(rival, [0, LENGTH]), { store });
    assert.equal(code, 1, stderr);
    assert.deepEqual(await assertNoRivalIsFinalized(store), hashesOf(IN_FILES));
  });
});
