// Both layers in one store.

import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { startDevnet } from "../../tools/devnet/devnet.ts";
import { assertFailed, assertRefused, type Flags, sync, trySync, within } from "./support/commands.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { syncRpc, trySyncRpc, withinBlocks } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { serveExecution } from "./support/execution/node.ts";
import { expectedExecutionTables } from "./support/execution/oracle.ts";
import { expectedTables } from "./support/oracle.ts";
import { assertSameTables, type Row } from "./support/rows.ts";
import { fingerprint } from "./support/store-files.ts";
import { readExecutionTables, readTable, readTables } from "./support/tables.ts";

const devnet = await startDevnet({ joined: true });
after(() => devnet.close());
const bothLayers = { rpc: devnet.rpc };
const consensus = await expectedTables(devnet);
const execution = await expectedExecutionTables(devnet.rpc);
const payloads = consensus.execution_payloads;

test("the joined devnet gives both oracles' rows, all verified, and they join on block_hash", async () => {
  const store = await sync(devnet, bothLayers);
  const [beaconTables, executionTables] = await Promise.all([readTables(store), readExecutionTables(store)]);
  assertSameTables(beaconTables, consensus);
  assertSameTables(executionTables, execution);

  const keys = (rows: Row[]) => rows.map((row) => [row.block_hash, row.transaction_hash, row.withdrawal_index]);
  // The genesis block is in no payload.
  assert.deepEqual(keys(executionTables.blocks.slice(1)), keys(beaconTables.execution_payloads));
  for (const table of ["transactions", "withdrawals"] as const) {
    assert.notEqual(executionTables[table].length, 0);
    assert.deepEqual(keys(executionTables[table]), keys(beaconTables[table]));
  }
});

describe("both layers are bounded, from the first block and short of the second,", () => {
  const [from, to] = [payloads[5], payloads[20]];
  const [since, until] = [from, to].map(({ slot_timestamp }) => String(slot_timestamp));
  const between = (tables: Record<string, Row[]>, column: string) =>
    Object.fromEntries(
      Object.entries(tables).map(([table, rows]) => [
        table,
        rows.filter((row) => since <= String(row[column]) && String(row[column]) < until),
      ]),
    );
  const iso = (time: string) => time.replace(" ", "T").replace("+00", "Z");
  const slots = within([Number(from.slot), Number(to.slot)]);
  const BOUNDS: Record<string, Flags> = {
    "--since and --until": { since: iso(since), until: iso(until) },
    "slots alone": slots,
    "slots alone, when following": { ...slots, follow: true, metrics: "false" },
    "blocks alone": withinBlocks([Number(from.block_number), Number(to.block_number)]),
  };

  for (const [name, bounds] of Object.entries(BOUNDS)) {
    test(`by ${name}`, async () => {
      const store = await sync(devnet, { ...bothLayers, ...bounds });
      assertSameTables(await readTables(store), between(consensus, "slot_timestamp"));
      assertSameTables(await readExecutionTables(store), between(execution, "block_timestamp"));
    });
  }

  test("unless a layer has a bound of its own", async () => {
    const store = await sync(devnet, { ...bothLayers, ...slots, "start-block": 0 });
    assertSameTables(await readExecutionTables(store), execution);
  });
});

describe("an execution node of another network", async () => {
  const stranger = await makeChain(CHAIN_IDS.unknown, [0, execution.blocks.length], () => ({ entries: [] }));
  const contradiction = new RegExp(
    `payload for block 1 is ${payloads[0].block_hash}.* ${stranger.blocks[1].block.hash}`,
  );
  const firstPayloads = within([Number(payloads[0].slot), Number(payloads[8].slot)]);

  for (const [kind, id, reason] of [
    ["another chain id", CHAIN_IDS.mainnet, /different networks: .*chain id 1337, .*chain id 1$/],
    ["the same chain id", CHAIN_IDS.unknown, new RegExp(`different networks: .*${payloads.at(-1)?.block_hash}`)],
  ] as const) {
    test(`with ${kind} is refused beside the beacon node, and nothing is written`, async () => {
      const result = await trySync(devnet, { rpc: (await serveExecution({ ...stranger, id })).url });
      assertRefused(result, reason);
      assert.deepEqual(fingerprint(result.store), {});
    });
  }

  test("adds no block that contradicts a stored payload", async () => {
    const store = await sync(devnet, firstPayloads);
    assertFailed(await trySyncRpc(await serveExecution(stranger), { store, ...withinBlocks([1, 9]) }), contradiction);
    await assertHoldsChain(store, stranger, { ranges: [] });
  });

  test("whose blocks are stored keeps out the payloads that contradict them", async () => {
    const store = await syncRpc(await serveExecution(stranger), withinBlocks([1, 9]));
    assertFailed(await trySync(devnet, { store, ...firstPayloads }), contradiction);
    assert.deepEqual(await readTable(store, "execution_payloads"), []);
    await assertHoldsChain(store, stranger, { ranges: [[1, 9]] });
  });
});
