// What real beacon nodes have been seen to do. Each quirk's id starts the name of its tests.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { jsonReply, type Rule } from "../../tools/devnet/proxy.ts";
import { runChainkeep, runSuccessfully } from "./support/chainkeep.ts";
import { assertFailed, FAILURE, type Range, slotsIn, sync, trySync, WIRES, within } from "./support/commands.ts";
import { query, tableSource } from "./support/duckdb.ts";
import { orphanedBranch, servingAsFinalized } from "./support/orphans.ts";
import { timestamp } from "./support/rows.ts";
import { answeringWith, anyBlock, block, blockOrHeader, changingSpec, hiding, idsOf, when } from "./support/rules.ts";
import { proxyTo } from "./support/servers.ts";
import { readTable, readTables } from "./support/tables.ts";
import { startTestbed } from "./support/testbed.ts";

const { devnet, finalizedRange, assertHolds, assertWhole, blockAt } = await startTestbed();

/** Three chunks, in which slot 21 is missed. */
const RANGE: Range = [10, 30];
const IN_CHUNKS = { ...within(RANGE), "chunk-size": 8 };

describe("a 404 for a block that exists", () => {
  const places = {
    "the first slot of the range": 10,
    "the last slot of a chunk": 15,
    "the first slot of a chunk": 16,
    "the middle of a chunk": 18,
    "the slot after a missed one": 22,
    "the last slot of the range": 29,
  };
  for (const [place, slot] of Object.entries(places)) {
    test(`by slot, at ${place}: the block is found by its root`, async () => {
      await assertHolds(await sync(await proxyTo(devnet, hiding([slot])), IN_CHUNKS), RANGE);
    });

    test(`by slot and by root, at ${place}: the run fails and the slot stays uncovered`, async () => {
      const result = await trySync(await proxyTo(devnet, hiding(idsOf(blockAt(slot)))), IN_CHUNKS);
      assertFailed(result, slot === RANGE[0] ? /no blocks before slot 11/ : /failed: .*is unknown to the node/);
      assert.ok(!(await assertWhole(result.store)).includes(slot));
    });
  }

  test("with no block after it: the trailing slots stay uncovered", async () => {
    const laterBlocks = devnet.blocks.filter(({ slot }) => slot > 20).flatMap(idsOf);
    const lagging = when(blockOrHeader(["head", "finalized"]), answeringWith(20), hiding(laterBlocks));
    const result = await trySync(await proxyTo(devnet, lagging), IN_CHUNKS);
    assertFailed(result, /no blocks after slot 20 yet/);
    await assertHolds(result.store, [10, 21]);
  });
});

test("a missed slot that is answered with the block before it is still missed", async () => {
  const repeating = when(blockOrHeader([42, 43, 44]), answeringWith(41));
  const store = await sync(await proxyTo(devnet, repeating), { ...within([40, 48]), "chunk-size": 4 });
  await assertHolds(store, [40, 48]);
});

describe("an orphan that is served by slot as finalized is not stored", () => {
  const branches = {
    "in place of a block inside a chunk": { parent: 17, slots: [18] },
    "in a missed slot": { parent: 20, slots: [21] },
    "in the last slot of a chunk": { parent: 22, slots: [23] },
    "just past a chunk's end, as the child of its last block": { parent: 23, slots: [24] },
    "just past the range's end, passing over its last block": { parent: 28, slots: [30] },
    "with a child, inside a chunk": { parent: 17, slots: [18, 19] },
    "with a child, across the edge of two chunks": { parent: 22, slots: [23, 24] },
  };
  for (const [place, { parent, slots }] of Object.entries(branches)) {
    test(place, async () => {
      const node = await proxyTo(devnet, servingAsFinalized(await orphanedBranch(blockAt(parent), slots)));
      await assertHolds(await sync(node, IN_CHUNKS), RANGE);
    });
  }
});

for (const code of [500, 400]) {
  describe(`HTTP ${code} for a block whose payload cannot be rebuilt`, () => {
    const failing = when(block(idsOf(blockAt(18))), () => jsonReply(code, { code, message: "payload is missing" }));
    const cause = new RegExp(`slot 18 .*HTTP ${code} .*payload is missing`);

    test("fails its chunk, with slot and cause, until a later run heals it", async () => {
      const { store, ...result } = await trySync(await proxyTo(devnet, failing), IN_CHUNKS);
      assertFailed(result, cause);
      await assertHolds(store, [10, 16], [24, 30]);
      const [chunk] = await query(`FROM ${tableSource(store, "load_state_chunks")} WHERE status = 'failed'`);
      assert.equal(chunk?.chunk_id, "blocks_16_23");
      assert.match(String(chunk.error_message), cause);
      const status = await runChainkeep(["status", "--store", store]);
      assert.equal(status.code, FAILURE);
      assert.match(status.stdout, new RegExp(`slots 16 to 23: failed: .*${cause.source}`));

      await assertHolds(await sync(devnet, { ...IN_CHUNKS, store }), RANGE);
      await runSuccessfully(["status", "--store", store]);
    });

    test("is made up for by a second node, whichever is asked first", async () => {
      const node = await proxyTo(devnet, failing);
      await assertHolds(await sync([node, devnet], IN_CHUNKS), RANGE);
      await assertHolds(await sync([devnet, node], IN_CHUNKS), RANGE);
    });
  });
}

describe("--wire ssz falls back to JSON", () => {
  const withoutSsz: Record<string, Rule> = {
    "when the node refuses with 406": when(
      ({ headers }) => /octet-stream/.test(headers.accept ?? ""),
      () => jsonReply(406, { code: 406, message: "not acceptable" }),
    ),
    "when the node sends JSON regardless": ({ path }, forward) => forward(path, { accept: "application/json" }),
  };
  for (const [situation, rule] of Object.entries(withoutSsz)) {
    test(situation, async () => {
      const node = await proxyTo(devnet, rule);
      const store = await sync(node, { ...IN_CHUNKS, wire: "ssz" });
      await assertHolds(store, RANGE);
      assert.match(node.requests.find(anyBlock)?.headers.accept ?? "", /octet-stream;q=.*json;q=/);
      const encodings = await query(`SELECT DISTINCT encoding FROM ${tableSource(store, "raw_blocks")}`);
      assert.deepEqual(encodings, [{ encoding: "json" }]);
    });
  }
});

for (const wire of WIRES) {
  test(`with no version in the reply, the fork comes from the slot, over ${wire}`, async () => {
    const unversioned = when(anyBlock, async (_, forward) => {
      const { status, headers, body } = await forward();
      return wire === "json"
        ? jsonReply(status, { ...JSON.parse(String(body)), version: undefined })
        : { status, headers: { ...headers, "eth-consensus-version": undefined }, body };
    });
    await assertHolds(await sync(await proxyTo(devnet, unversioned), { wire }), finalizedRange);
  });
}

async function syncWithSpec(changes: Record<string, unknown>): Promise<string> {
  return sync(await proxyTo(devnet, changingSpec(changes)), within(RANGE));
}

test("arrays and other JSON values in the configuration are kept as JSON", async () => {
  const values = { BLOB_SCHEDULE: [{ EPOCH: "14" }], GAS_LIMIT_SCHEDULE: [], NESTED: { ON: true }, COUNT: 7 };
  const specs = await readTable(await syncWithSpec(values), "specs");
  for (const [name, value] of Object.entries(values)) {
    assert.equal(specs.find((row) => row.parameter_name === name)?.parameter_value, JSON.stringify(value));
  }
});

describe("a slot's length", () => {
  const timings = {
    "is SLOT_DURATION_MS when SECONDS_PER_SLOT is gone": { SLOT_DURATION_MS: "5000", SECONDS_PER_SLOT: undefined },
    "is SLOT_DURATION_MS when the two disagree": { SLOT_DURATION_MS: "5000", SECONDS_PER_SLOT: "12" },
    "is SECONDS_PER_SLOT on an older node": { SLOT_DURATION_MS: undefined, SECONDS_PER_SLOT: "5" },
  };
  for (const [situation, timing] of Object.entries(timings)) {
    test(situation, async () => {
      const { slots, time_helpers } = await readTables(await syncWithSpec(timing), ["slots", "time_helpers"]);
      const { genesisTime } = devnet.chain.genesis.state;
      assert.equal(time_helpers[0]?.seconds_per_slot, 5);
      assert.deepEqual(
        slots.map((row) => row.slot_timestamp),
        slotsIn(RANGE).map((slot) => timestamp(genesisTime + 5 * slot)),
      );
    });
  }

  test("is never assumed", async () => {
    const node = await proxyTo(devnet, changingSpec({ SLOT_DURATION_MS: undefined, SECONDS_PER_SLOT: undefined }));
    assertFailed(await trySync(node), /neither SLOT_DURATION_MS nor SECONDS_PER_SLOT/);
  });
});

describe("a fork never comes", () => {
  const schedules = {
    "at epoch 2^64-1": { FULU_FORK_EPOCH: String(2n ** 64n - 1n) },
    "at an epoch whose first slot would wrap round to 0": { FULU_FORK_EPOCH: String(2n ** 61n) },
    "when its keys are missing": { FULU_FORK_EPOCH: undefined, FULU_FORK_VERSION: undefined, BLOB_SCHEDULE: undefined },
  };
  for (const [situation, schedule] of Object.entries(schedules)) {
    test(situation, async () => {
      const store = await syncWithSpec(schedule);
      await assertHolds(store, RANGE);
      const { stdout } = await runSuccessfully(["fork", "info", "--slot", "12M", "--store", store]);
      assert.match(stdout, /^fork +electra$/m);
    });
  }
});

test("an unknown fork stops the loader at its first slot, and what is before it is stored", async () => {
  const node = await proxyTo(devnet, changingSpec({ NOVA_FORK_EPOCH: "14", NOVA_FORK_VERSION: "0x09000001" }));
  const result = await trySync(node);
  assertFailed(result, /^(?=.*nova)(?=.*slot 112)/);
  await assertHolds(result.store, [0, 112]);
});
