// The other tests are only as good as the devnet: it must be valid, repeatable, and hold every case they rely on.

import "../../tools/devnet/preset.ts";

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { after, describe, test } from "node:test";
import { SLOTS_PER_EPOCH, SYNC_COMMITTEE_SIZE } from "@lodestar/params";
import { DataAvailabilityStatus, ExecutionPayloadStatus, stateTransition } from "@lodestar/state-transition";
import { SHORT_HEAD_SLOT, startDevnet } from "../../tools/devnet/devnet.ts";
import { expectedTables } from "./support/oracle.ts";
import { BLOCK_TABLES, hex, type Row, type Value } from "./support/rows.ts";

const devnet = await startDevnet();
after(() => devnet.close());

const { chain } = devnet;
const { config } = chain.genesis.state;
const finalized = await expectedTables(devnet);

const distinct = (rows: Row[], column: string): Value[] => [...new Set(rows.map((row) => row[column] ?? null))];

async function getData(url: string) {
  const reply = await fetch(url);
  assert.equal(reply.status, 200, url);
  return (await reply.json()).data;
}

describe("the chain", () => {
  test("is valid as served, with every signature and state root checked", async () => {
    let { state } = chain.genesis;
    for (const { slot } of devnet.blocks.slice(1)) {
      const headers = { accept: "application/octet-stream" };
      const reply = await fetch(`${devnet.url}/eth/v2/beacon/blocks/${slot}`, { headers });
      state = stateTransition(state, config.getForkTypes(slot).SignedBeaconBlock.deserialize(await reply.bytes()), {
        verifySignatures: true,
        dontTransferCache: true,
        executionPayloadStatus: ExecutionPayloadStatus.valid,
        dataAvailabilityStatus: DataAvailabilityStatus.Available,
      });
    }
    assert.equal(hex(state.hashTreeRoot()), hex(chain.head.signed.message.stateRoot));
  });

  test("is the same in another process, which serves until SIGTERM", async (t) => {
    const main = resolve(import.meta.dirname, "../../tools/devnet/main.ts");
    const child = spawn(process.execPath, [main], { stdio: ["ignore", "pipe", "inherit"] });
    t.after(() => child.kill("SIGKILL"));
    const { value: line } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
    assert.ok(line, "the devnet ended before it was ready");

    const head = await getData(`${JSON.parse(line).url}/eth/v1/beacon/blocks/head/root`);
    assert.equal(head.root, hex(chain.head.root));
    child.kill("SIGTERM");
    assert.deepEqual(await once(child, "exit"), [0, null]);
  });

  test("finalizes two epochs behind its head", () => {
    assert.equal(devnet.finalizedSlot / SLOTS_PER_EPOCH, Math.floor(devnet.headSlot / SLOTS_PER_EPOCH) - 2);
  });

  test("can be short and of another network", async (t) => {
    const other = await startDevnet({ network: 1, headSlot: SHORT_HEAD_SLOT });
    t.after(() => other.close());
    assert.equal(other.finalizedSlot, 2 * SLOTS_PER_EPOCH);
    const { genesis_validators_root } = await getData(`${other.url}/eth/v1/beacon/genesis`);
    assert.match(genesis_validators_root, /^0x[0-9a-f]{64}$/);
    assert.notEqual(genesis_validators_root, hex(chain.genesis.state.genesisValidatorsRoot));
  });
});

describe("the finalized blocks", () => {
  test("pass through every fork, and start Bellatrix before the merge", () => {
    const forks = ["phase0", "altair", "bellatrix", "capella", "deneb", "electra", "fulu"];
    assert.deepEqual(distinct(finalized.blocks, "fork"), forks);
    const firstBellatrixBlock = finalized.blocks.find((row) => row.fork === "bellatrix");
    assert.ok(Number(firstBellatrixBlock?.slot) < Number(finalized.execution_payloads[0]?.slot));
  });

  test("give rows to every table but those of Gloas", () => {
    const emptyTables = BLOCK_TABLES.filter((table) => finalized[table].length === 0);
    assert.deepEqual(emptyTables, [
      "execution_payload_bids",
      "payload_attestations",
      "builder_deposit_requests",
      "builder_exit_requests",
    ]);
  });

  test("miss a run of slots, the start of an epoch, and both sides of slot 100", () => {
    const missed = finalized.slots.filter((row) => row.status === "missed").map((row) => Number(row.slot));
    assert.ok(missed.some((slot) => missed.includes(slot + 1) && missed.includes(slot + 2)));
    assert.ok(missed.some((slot) => slot % SLOTS_PER_EPOCH === 0));
    assert.ok(missed.includes(99) && missed.includes(100));
  });

  test("have partial participation", () => {
    assert.ok(finalized.sync_aggregates.some((row) => Number(row.participation_count) < SYNC_COMMITTEE_SIZE));
    const attestations = devnet.blocks.flatMap((block) => block.signed.message.body.attestations);
    assert.ok(attestations.some(({ aggregationBits }) => aggregationBits.toBoolArray().includes(false)));
  });

  test("have attestations over several committees", { skip: process.env.LODESTAR_PRESET !== "minimal" }, () => {
    assert.deepEqual(distinct(finalized.attestations, "committee_bits").slice(0, 3), [null, "0x05", "0x0a"]);
  });

  test("slash only the overlap of two sets of attesters", () => {
    const columns = ["att_1_validator_count", "att_2_validator_count", "total_slashed_validators"];
    const counts = finalized.attester_slashings.map((row) => columns.map((column) => row[column]));
    assert.deepEqual(counts, [
      [3, 4, 2],
      [2, 3, 1],
    ]);
  });

  test("hold transactions of every type and shape", () => {
    const { transactions } = finalized;
    assert.deepEqual(new Set(distinct(transactions, "transaction_type")), new Set([0, 1, 2, 3, 4, 0x7d]));
    const legacy = transactions.filter((row) => row.transaction_type === 0);
    assert.deepEqual(new Set(distinct(legacy, "chain_id")), new Set([null, config.DEPOSIT_CHAIN_ID]));
    const dynamic = transactions.filter((row) => row.transaction_type === 2);
    assert.ok(dynamic.some((row) => row.to_address === null));
    assert.ok(dynamic.some((row) => BigInt(String(row.value)) > 2n ** 64n));
    assert.ok(dynamic.some((row) => row.gas_price === row.max_fee_per_gas));
    assert.ok(dynamic.some((row) => row.gas_price !== row.max_fee_per_gas));
  });

  test("hold awkward graffiti", () => {
    const texts = distinct(finalized.blocks, "graffiti_text").map(String);
    assert.ok(texts.includes(""));
    for (const part of ["Lighthouse", "🦉", "\ufffd", "beforeafter", "<script>"]) {
      assert.ok(
        texts.some((text) => text.includes(part)),
        part,
      );
    }
  });
});

describe("the API", () => {
  test("finds a block by slot, root and name", async () => {
    const { genesis, finalized, head } = chain;
    const blocksById = { genesis, finalized, head, [head.slot]: head, [hex(finalized.root)]: finalized };
    for (const [id, { slot, root }] of Object.entries(blocksById)) {
      assert.equal((await getData(`${devnet.url}/eth/v2/beacon/blocks/${id}`)).message.slot, String(slot));
      assert.equal((await getData(`${devnet.url}/eth/v1/beacon/headers/${id}`)).root, hex(root));
    }
  });

  test("refuses missed slots, future slots, unserved routes and malformed ids", async () => {
    const status = async (path: string): Promise<number> => (await fetch(devnet.url + path)).status;
    assert.equal(await status("/eth/v2/beacon/blocks/99"), 404);
    assert.equal(await status(`/eth/v2/beacon/blocks/${devnet.headSlot + 1}`), 404);
    assert.equal(await status("/eth/v1/node/peers"), 404);
    assert.equal(await status("/eth/v2/beacon/blocks/newest"), 400);
  });

  test("describes the network and its progress", async () => {
    const get = (path: string) => getData(`${devnet.url}/eth/v1/${path}`);
    const spec = await get("config/spec");
    assert.deepEqual([spec.SECONDS_PER_SLOT, spec.SLOTS_PER_EPOCH], ["6", String(SLOTS_PER_EPOCH)]);
    assert.equal((await get("config/fork_schedule")).at(-1).epoch, String(2n ** 64n - 1n));
    assert.equal((await get("node/syncing")).head_slot, String(devnet.headSlot));
    assert.equal((await get("node/version")).version, "chainkeep-devnet");
    assert.equal((await get("beacon/states/head/finality_checkpoints")).finalized.root, hex(chain.finalized.root));
    assert.equal((await get("beacon/states/5/finality_checkpoints")).finalized.epoch, "0");
  });
});
