// Real blocks give the same rows from JSON and from RLP, where their recordings lie beside the checkout.

import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { queryAll, tableSource } from "./support/duckdb.ts";
import { loneBlock, namesOfLoneBlocks } from "./support/execution/blocks-only.ts";
import { syncRpc } from "./support/execution/commands.ts";
import { numberOf } from "./support/execution/made-up-chain.ts";
import {
  chainOf,
  gethChains,
  HAS_CLIENT_RECORDINGS,
  HAS_RECORDINGS,
  isMismeasured,
  type RecordedPair,
  recordedPairs,
} from "./support/execution/recordings.ts";
import { resealed, withSize } from "./support/execution/rlp-blocks.ts";
import { formsAskedOf, type RlpChain, serveRlp } from "./support/execution/rlp-node.ts";
import { EXECUTION_TABLES } from "./support/rows.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { FULL_SIZE } from "./support/store-servers.ts";

const NETWORKS = ["mainnet", "ropsten", "goerli", "gnosis"];

/** With AuRa's seal, and with delegations and blobs. The full size takes them all. */
const LONE_BLOCKS = {
  gnosis: { id: 100, few: ["20000000"] },
  mainnet: { id: 1, few: ["22431084"] },
  sepolia: { id: 11_155_111, few: [] },
};

/** Each chain gets a store of its own. Gives a pattern for all of them. */
async function storesFrom(chains: RlpChain[], wire: "json" | "rlp"): Promise<string> {
  const folder = scratchDirectory();
  for (const [index, chain] of chains.entries()) {
    const [node, number] = [await serveRlp(chain), numberOf(chain.blocks[0])];
    await syncRpc(node, { "start-block": number, wire, store: join(folder, String(index)), workers: 1 });
    assert.deepEqual(formsAskedOf(node), { json: [], rlp: [], [wire]: [number] });
  }
  return join(folder, "*");
}

/** The chains have one block each. */
async function assertEqualRows(chains: RlpChain[]): Promise<void> {
  const stores = [await storesFrom(chains, "json"), await storesFrom(chains, "rlp")];
  const differences = [...EXECUTION_TABLES, "rollup_fees"].map((table) => {
    const [json, rlp] = stores.map((store) => `FROM ${tableSource(store, table, "execution")}`);
    const only = (wire: string, rows: string) => `(SELECT '${table}, ${wire}' AS only_in, * FROM (${rows}) LIMIT 1)`;
    return `${only("json", `${json} EXCEPT ALL ${rlp}`)} UNION ALL ${only("rlp", `${rlp} EXCEPT ALL ${json}`)}`;
  });
  const count = (table: string, filter = "true") =>
    `(SELECT count(*) FROM ${tableSource(stores[1], table, "execution")} WHERE ${filter}) AS ${table}`;
  const [[counts], ...differing] = await queryAll([
    `SELECT ${count("blocks", "verified")}, ${count("transactions")}, ${count("logs")}`,
    ...differences,
  ]);
  assert.deepEqual(differing.flat(), []);
  const receipts = chains.flatMap(({ blocks }) => blocks[0].receipts);
  const logs = receipts.flatMap((receipt) => receipt.logs);
  assert.deepEqual(counts, { blocks: chains.length, transactions: receipts.length, logs: logs.length });
}

/** No recording has an uncle's header, so a block with uncles is sealed again without them. */
function encodable(pair: RecordedPair): RlpChain {
  const { id, blocks } = chainOf(pair);
  if (isMismeasured(pair)) return { id, blocks: blocks.map(withSize) };
  return { id, blocks: blocks.map((fetched) => (fetched.block.uncles?.length ? resealed(fetched, {}) : fetched)) };
}

describe("JSON and RLP give equal rows", { skip: !HAS_RECORDINGS && "there is no ../shared/chain-data" }, () => {
  test("of every recorded block of Ethereum's and Gnosis's networks", async () => {
    const pairs = recordedPairs().filter(({ network }) => NETWORKS.includes(network));
    assert.deepEqual(new Set(pairs.map(({ network }) => network)), new Set(NETWORKS));
    await assertEqualRows(pairs.map(encodable));
  });

  test("of blocks that were recorded without receipts, and are given made-up ones", async () => {
    const chains = Object.entries(LONE_BLOCKS).flatMap(([network, { id, few }]) =>
      (FULL_SIZE ? namesOfLoneBlocks(network) : few).map(async (name) => ({
        id,
        blocks: [await loneBlock(network, name)],
      })),
    );
    await assertEqualRows(await Promise.all(chains));
  });
});

describe("geth's blocks", { skip: !HAS_CLIENT_RECORDINGS && "there is no ../shared/client-recordings" }, () => {
  test("of Amsterdam give equal rows from JSON and RLP", async () => {
    await assertEqualRows(gethChains().flatMap(([name, chain]) => (name.includes("amsterdam") ? [chain] : [])));
  });
});
