// `--wire` on the joined devnet: every fork, each layer's own wire, and a reorg.

import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { concat, toRlp } from "viem";
import { startDevnet } from "../../tools/devnet/devnet.ts";
import { scalar } from "../../tools/devnet/header.ts";
import { fetchBlock, rpcClient } from "../../tools/devnet/json-rpc.ts";
import { type Flags, slotsIn, sync, within } from "./support/commands.ts";
import { syncRpc } from "./support/execution/commands.ts";
import { expectedExecutionTables } from "./support/execution/oracle.ts";
import { rlpOf } from "./support/execution/rlp-blocks.ts";
import { numbersKeptAsRlp, RAW_BLOCK, RLP } from "./support/execution/rlp-node.ts";
import { executionChainAt } from "./support/follow-chains.ts";
import { follow } from "./support/follow-process.ts";
import { assertReaches, untilStored } from "./support/follow-store.ts";
import { succeedOn } from "./support/repair/findings.ts";
import { assertSameTables, column, EXECUTION_TABLES } from "./support/rows.ts";
import { proxyTo } from "./support/servers.ts";
import { readExecutionTables } from "./support/tables.ts";

/** Just into Fulu. */
const devnet = await startDevnet({ joined: true, headSlot: 101 });
after(() => devnet.close());
const rpc = { url: devnet.rpc };

test("RLP gives the rows of the node's JSON, through every fork and for every type of transaction", async () => {
  const expected = await expectedExecutionTables(devnet.rpc, { upTo: "head" });
  const endBlock = expected.blocks.length;
  const node = await proxyTo(rpc);
  const store = await syncRpc(node, { ...RLP, "end-block": endBlock });
  const tables = await readExecutionTables(store, [...EXECUTION_TABLES, "raw_blocks"]);
  assertSameTables(tables, expected);
  assert.deepEqual(numbersKeptAsRlp(tables.raw_blocks), slotsIn([0, endBlock]));
  for (const table of EXECUTION_TABLES) assert.notEqual(tables[table].length, 0, `there are no ${table}`);
  assert.deepEqual(new Set(column(tables.transactions, "transaction_type")), new Set([0, 1, 2, 3, 4]));

  // The devnet's blob fee rule is unknown, so one receipt of each block with blobs tells the price, which is kept.
  const withBlobs = tables.blocks.filter(({ blob_gas_used }) => blob_gas_used).map((row) => Number(row.block_number));
  const methods = node.requests.flatMap(({ body }) => [JSON.parse(String(body))].flat().map(({ method }) => method));
  assert.equal(methods.filter((method) => method === "eth_getTransactionReceipt").length, withBlobs.length);
  const fetched = await fetchBlock(rpcClient(devnet.rpc), withBlobs[0]);
  const price = fetched.receipts.find(({ blobGasPrice }) => blobGasPrice)?.blobGasPrice ?? assert.fail("no price");
  assert.equal(tables.raw_blocks[withBlobs[0]].receipts, concat([rlpOf(fetched).receiptList, toRlp(scalar(price))]));
  await succeedOn(store, "verify");
});

describe("the blocks of the two layers are asked for", () => {
  const CASES: [forms: string, flags: Flags][] = [
    ["json json", {}],
    ["ssz json", { wire: "ssz" }],
    ["json rlp", { wire: "rlp" }],
    ["ssz rlp", { wire: "ssz,rlp" }],
    ["ssz rlp", { "no-raw": true }],
    ["ssz rlp", { "no-raw": true, wire: "rlp" }],
    ["ssz json", { "no-raw": true, "skip-senders": true }],
    ["json json", { "no-raw": true, wire: "json" }],
  ];

  async function formsAsked(flags: Flags): Promise<{ forms: string; store: string }> {
    const [beacon, execution] = [await proxyTo(devnet), await proxyTo(rpc)];
    const store = await sync(beacon, { rpc: execution.url, ...within([48, 50]), workers: 1, ...flags });
    const blocks = beacon.requests.filter(({ path }) => /\/v2\/beacon\/blocks\/\d+$/.test(path));
    const bodies = execution.requests.map(({ body }) => String(body)).join();
    const asked = [
      ...new Set(blocks.map(({ headers }) => (headers.accept?.includes("octet-stream") ? "ssz" : "json"))),
      ...(bodies.includes(RAW_BLOCK) ? ["rlp"] : []),
      ...(bodies.includes(",true]") ? ["json"] : []),
    ];
    return { forms: asked.join(" "), store };
  }

  for (const [forms, flags] of CASES) {
    const given = Object.entries(flags).map(([name, value]) => (value === true ? `--${name}` : `--${name} ${value}`));
    test(`as ${forms.toUpperCase().replace(" ", " and ")} with ${given.join(" ") || "no flag"}`, async () => {
      assert.equal((await formsAsked(flags)).forms, forms);
    });
  }

  test("as SSZ and RLP by a store that remembers --no-raw, until --raw", async () => {
    const { store } = await formsAsked({ "no-raw": true });
    assert.equal((await formsAsked({ store, ...within([48, 52]) })).forms, "ssz rlp");
    assert.equal((await formsAsked({ store, ...within([48, 54]), raw: true })).forms, "json json");
  });
});

test("a follower takes new blocks and those of a reorg as RLP", async () => {
  const chain = executionChainAt(devnet.rpc);
  const start = (await chain.head(5)).position;
  const { store } = follow(chain, { ...RLP, "start-block": start });
  await untilStored(chain, store, await chain.head());
  await devnet.reorg({ depth: 2, length: 3 });
  const { raw_blocks, reorgs } = await assertReaches(chain, store, start);
  assert.notEqual(reorgs.length, 0);
  assert.deepEqual(numbersKeptAsRlp(raw_blocks), column(raw_blocks, "block_number"));
});
