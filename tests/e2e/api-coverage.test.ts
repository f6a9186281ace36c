// What a reply says of a store that has only part of a chain, and how much one reply may hold.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, test } from "node:test";
import { serveExecutionChain } from "../../bench/nodes/execution-node.ts";
import { startPostgres } from "../../tools/databases/postgres.ts";
import { type Json, pagesOf, rowsOf, serveStore } from "./support/api/client.ts";
import { asOracleRows } from "./support/api/forms.ts";
import { type Range, slotsIn, sync, within } from "./support/commands.ts";
import { syncRpc, withinBlocks } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { serveExecution } from "./support/execution/node.ts";
import { eventually } from "./support/follow-waiting.ts";
import { assertSameRows, hex } from "./support/rows.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { keepDevnet } from "./support/staking/nodes.ts";
import { expectedStakingTables } from "./support/staking/oracle.ts";
import { keep, SIDE_BY_SIDE } from "./support/store-servers.ts";
import { newStoreIn, partsOf, schemaName } from "./support/stores.ts";
import { select, sourceOf } from "./support/tables.ts";

const MISSED_SLOT = 5;
const SLOTS = "/v1/tables/consensus/slots";
const MIB = 2 ** 20;

const [devnet, postgres] = await Promise.all([keepDevnet({ headSlot: 59 }), keep(startPostgres())]);

const ranges = (...all: Range[]) => all.map(([start, end]) => ({ start, end }));
const slotsOf = (rows: Json[]) => rows.map(({ slot }) => slot);

describe("a store", SIDE_BY_SIDE, () => {
  for (const [kind, store] of Object.entries({ parquet: scratchDirectory(), postgres: newStoreIn(postgres) })) {
    test(`${kind}: a gap is told apart from a missed slot and from nothing, until it is filled`, async () => {
      await sync(devnet, { store, ...within([2, 10]) });
      await sync(devnet, { store, ...within([20, 30]), "no-raw": true });
      const api = await serveStore(store);
      const rootInGap = hex(devnet.chain.bySlot(15)?.root ?? assert.fail());

      const { data: missed } = await api.get(`/v1/consensus/slots/${MISSED_SLOT}`);
      assert.deepEqual([missed.status, missed.block, missed.attestations], ["missed", null, []]);
      for (const slot of [1, 10, 19, 30]) await api.refusal(`/v1/consensus/slots/${slot}`, 404, "not_indexed");
      const { indexed } = await api.refusal(`/v1/consensus/slots/${rootInGap}`, 404, "not_found");
      assert.deepEqual(indexed, ranges([2, 10], [20, 30]));

      const whole = await api.get(SLOTS);
      assert.deepEqual(slotsOf(whole.data), slotsIn([2, 10], [20, 30]));
      assert.deepEqual([whole.range, ...whole.gaps], ranges([2, 30], [10, 20]));
      const inGap = await api.get(SLOTS, { start: 12, end: 14 });
      assert.deepEqual([inGap.data, inGap.gaps], [[], ranges([12, 14])]);
      for (const order of ["asc", "desc"]) {
        const pages = await pagesOf(api, SLOTS, { start: 0, end: 35, limit: 4, order });
        const gaps = pages.flatMap((page) => page.gaps).sort((a, b) => a.start - b.start);
        assert.deepEqual(gaps, ranges([0, 2], [10, 20], [30, 35]), order);
      }
      const raw = await api.get("/v1/tables/consensus/raw_blocks", { start: 2, end: 30 });
      assert.deepEqual(raw.gaps, ranges([10, 30]));
      for (const path of ["tables/consensus/validators", "consensus/validators/1/balances", "consensus/validators/999"])
        await api.refusal(`/v1/${path}`, 404, "not_indexed");

      await sync(devnet, { store, ...within([10, 20]) });
      assert.equal((await api.get(`/v1/consensus/slots/${rootInGap}`)).data.slot, 15);
      assert.deepEqual((await api.get(SLOTS)).gaps, []);
    });
  }

  test("narrowed by --validators has the chosen ones whole, and a gap for any other", async () => {
    const flags = { loaders: "blocks,validators", "validator-mode": "epoch" };
    const store = await sync(devnet, { ...flags, ...within([0, 16]) });
    await sync(devnet, { ...flags, ...within([16, 32]), store, validators: "3,4" });
    const api = await serveStore(store);
    const { validators } = await expectedStakingTables(devnet, { endSlot: 32, snapshots: [0, 8, 16, 24] });

    const chosen = await api.get("/v1/consensus/validators/3/balances");
    const expected = validators.filter((row) => row.validator_index === 3);
    assertSameRows(asOracleRows("consensus.validators", chosen.data), expected, "validators");
    assert.deepEqual([chosen.gaps, chosen.narrowed], [[], []]);

    const other = await api.get("/v1/consensus/validators/7/balances", { end: 32 });
    assert.deepEqual([slotsOf(other.data), other.gaps], [[0, 8], ranges([16, 32])]);
    assert.deepEqual(
      (await api.get("/v1/tables/consensus/validators", { start: 8, limit: 999 })).narrowed,
      ranges([16, 32]),
    );

    const { data } = await api.get("/v1/consensus/validators/7");
    assert.deepEqual([data.state, data.attestation_rewards], [null, null]);
    // The last snapshot is not of everyone, so it cannot tell that there is no such validator.
    await api.refusal("/v1/consensus/validators/9999", 404, "not_indexed");
  });

  test("of the execution layer alone, with far ranges, is looked through 100,000 blocks a page", async () => {
    const store = scratchDirectory();
    const stored: Range[] = [
      [0, 2],
      [250_000, 250_002],
    ];
    for (const range of stored)
      await syncRpc(await serveExecution(await makeChain(CHAIN_IDS.unknown, range)), { store, ...withinBlocks(range) });
    const api = await serveStore(store);
    await api.refusal("/v1/consensus/slots/0", 404, "not_indexed");
    assert.equal((await api.get("/v1/changes")).data[0].start_block, 0);

    const numbersOf = (pages: Json[]) => pages.map(({ data }) => data.map((row: Json) => row.block_number));
    const rising = await pagesOf(api, "/v1/tables/execution/blocks");
    assert.deepEqual(numbersOf(rising).flat(), slotsIn(...stored));
    assert.deepEqual(
      rising.map(({ range }) => range),
      ranges([0, 100_000], [100_000, 250_002]),
    );
    assert.deepEqual(
      rising.flatMap(({ gaps }) => gaps),
      ranges([2, 100_000], [100_000, 250_000]),
    );
    const falling = await pagesOf(api, "/v1/tables/execution/blocks", { order: "desc" });
    assert.deepEqual(numbersOf(falling).flat().toReversed(), slotsIn(...stored));
  });

  test("of large blocks gives pages of 100 rows, up to 10,000 rows or about 16 MiB, across row groups", async (context) => {
    const node = await serveExecutionChain({ blocks: 15, transactionsPerBlock: 400 });
    context.after(() => node.close());
    const store = await syncRpc(node, withinBlocks([node.start, node.start + 15]));
    const api = await serveStore(store);
    assert.equal((await api.get("/v1/execution/logs")).data.length, 100);

    const keyOf = (log: Json) => `${log.block_number} ${log.log_index}`;
    const source = sourceOf(store, "logs", "execution");
    const logs = await select(store, `SELECT block_number, log_index FROM ${source} ORDER BY ALL DESC`);
    const pages = await pagesOf(api, "/v1/execution/logs", { limit: 10_000, order: "desc" });
    assert.equal(pages[0].data.length, 10_000);
    assert.deepEqual(rowsOf(pages).map(keyOf), logs.map(keyOf));

    const raw = await pagesOf(api, "/v1/tables/execution/raw_blocks");
    const size = Object.values(raw[0].data).flatMap(Object.values).join("").length;
    assert.ok(raw.length > 1 && size > 16 * MIB && size < 19 * MIB, `${raw.length} pages, the first of ${size} bytes`);
    assert.equal(rowsOf(raw).length, 15);
  });

  test("that is slow gives 504, one that is down 503, and both recover", async (context) => {
    const server = await keep(startPostgres());
    const store = await sync(devnet, { store: newStoreIn(server), ...within([0, 4]) });
    const api = await serveStore(store);
    const path = "/v1/consensus/slots/1";
    const answer = await api.get(path);

    const psql = spawn("psql", ["--no-psqlrc", "--quiet", "--tuples-only", partsOf(store).location]);
    context.after(() => psql.kill());
    psql.stdin.write(`BEGIN; LOCK TABLE ${schemaName(store)}.attestations; SELECT 'locked';\n`);
    await once(psql.stdout, "data");
    await api.refusal(path, 504, "timeout");
    psql.stdin.end();
    assert.deepEqual(await api.get(path), answer);

    await server.kill();
    const { message } = await api.refusal(path, 503, "store_unavailable");
    assert.ok(!message.includes(new URL(server.url).port));
    await server.restart();
    assert.deepEqual(await eventually(() => api.get(path)), answer);
  });
});
