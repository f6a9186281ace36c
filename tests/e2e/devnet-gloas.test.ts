// The devnet's Gloas chain: it must be valid, and hold the cases that tests rely on.

import "../../tools/devnet/preset.ts";

import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { createBlockHeader, genRequestsRoot, genTransactionsTrieRoot, genWithdrawalsTrieRoot } from "@ethereumjs/block";
import { Common, Hardfork, Mainnet } from "@ethereumjs/common";
import { getClient } from "@lodestar/api";
import { BUILDER_INDEX_FLAG, SLOTS_PER_EPOCH } from "@lodestar/params";
import {
  type CachedBeaconStateGloas,
  DataAvailabilityStatus,
  ExecutionPayloadStatus,
  stateTransition,
} from "@lodestar/state-transition";
import { ssz } from "@lodestar/types";
import { keccak256, maxUint64, sha256 } from "viem";
import { startDevnet } from "../../tools/devnet/devnet.ts";
import { expectedTables } from "./support/oracle.ts";
import { column, hex, type Row, type Value } from "./support/rows.ts";

const devnet = await startDevnet({ gloas: true });
after(() => devnet.close());

const { chain } = devnet;
const GLOAS_SLOT = chain.config.GLOAS_FORK_EPOCH * SLOTS_PER_EPOCH;
const { beacon } = getClient({ baseUrl: devnet.url }, { config: chain.config });
const blocks = await expectedTables(devnet);

const withheldSlots = (bids: Row[] = []): Value[] =>
  column(
    bids.filter((bid) => bid.payload_status === "withheld"),
    "slot",
  );

const envelopeStatus = async (slot: number) =>
  (await fetch(`${devnet.url}/eth/v1/beacon/execution_payload_envelopes/${slot}`)).status;

describe("Gloas", () => {
  test("is valid as served, and each payload has the withdrawals that the state expects", async () => {
    let { state } = chain.atOrBefore(GLOAS_SLOT - 1);
    for (const { slot, payload } of devnet.blocks.filter((block) => block.payload)) {
      state = stateTransition(state, (await beacon.getBlockV2({ blockId: slot })).value(), {
        verifySignatures: true,
        dontTransferCache: true,
        executionPayloadStatus: ExecutionPayloadStatus.valid,
        dataAvailabilityStatus: DataAvailabilityStatus.Available,
      });
      const expected = (state as CachedBeaconStateGloas).payloadExpectedWithdrawals.toValue();
      assert.ok(payload && ssz.gloas.Withdrawals.equals(payload.envelope.message.payload.withdrawals, expected));
    }
    assert.equal(state.slot, devnet.headSlot);
    assert.ok(devnet.finalizedSlot >= GLOAS_SLOT + 4 * SLOTS_PER_EPOCH);
  });

  test("has block hashes that ethereumjs arrives at too", async () => {
    const common = new Common({ chain: Mainnet, hardfork: Hardfork.Osaka, eips: [7843, 7928] });
    // Between them, these hold every kind of request.
    for (const blockId of [129, 137, 161]) {
      const { payload, executionRequests, parentBeaconBlockRoot } = (
        await beacon.getSignedExecutionPayloadEnvelope({ blockId })
      ).value().message;
      const requests = Object.entries(ssz.gloas.ExecutionRequests.fields)
        .map(([kind, codec], type) => ({
          type,
          bytes: Uint8Array.of(type, ...codec.serialize(executionRequests[kind as never])),
        }))
        .filter(({ bytes }) => bytes.length > 1);
      const withdrawals = payload.withdrawals.map(({ index, validatorIndex, address, amount }) => ({
        raw: () => [index, validatorIndex, address, amount],
      }));
      const header = createBlockHeader(
        {
          ...payload,
          coinbase: payload.feeRecipient,
          transactionsTrie: await genTransactionsTrieRoot(
            payload.transactions.map((bytes) => ({ serialize: () => bytes })) as never,
          ),
          receiptTrie: payload.receiptsRoot,
          number: payload.blockNumber,
          mixHash: payload.prevRandao,
          withdrawalsRoot: await genWithdrawalsTrieRoot(withdrawals as never),
          parentBeaconBlockRoot,
          requestsHash: genRequestsRoot(requests as never, (bytes) => sha256(bytes, "bytes")),
          blockAccessListHash: keccak256(payload.blockAccessList),
        },
        { common, skipConsensusFormatValidation: true },
      );
      assert.equal(hex(header.hash()), blocks.execution_payload_bids.find(({ slot }) => slot === blockId)?.block_hash);
    }
  });

  test("loses payloads, serves only the revealed one of them, and links the rest", async () => {
    const lost = withheldSlots(blocks.execution_payload_bids);
    assert.deepEqual(lost, [143, 147, 148, 157, 169]);
    const statuses = await Promise.all(lost.map((slot) => envelopeStatus(slot)));
    assert.deepEqual(statuses, [404, 404, 404, 200, 404]);
    const payloads = blocks.execution_payloads;
    assert.deepEqual(column(payloads, "parent_hash").slice(1), column(payloads, "block_hash").slice(0, -1));
    assert.deepEqual(
      column(payloads, "block_number"),
      payloads.map((_, index) => index + 1),
    );
  });

  test("has bids of both kinds, withdrawals of both builders, and a vote for a full block from a missed slot", () => {
    assert.deepEqual(new Set(column(blocks.execution_payload_bids, "builder_index")), new Set([maxUint64, 0]));
    for (const builder of [0, 1])
      assert.ok(column(blocks.withdrawals, "validator_index").includes(BUILDER_INDEX_FLAG + builder));
    assert.ok(blocks.attestations.some((row) => row.attestation_slot === 138 && row.committee_index === 1));
  });

  test("lets new blocks and reorgs decide the fate of a payload", async () => {
    const startSlot = devnet.headSlot;
    const lost = async (): Promise<Value[]> =>
      withheldSlots((await expectedTables(devnet, { startSlot, upTo: "head" })).execution_payload_bids);
    const reward = async (): Promise<number> => (await beacon.getBlockRewards({ blockId: startSlot + 2 })).status;

    await devnet.addSlot({ withholdsPayload: true });
    await devnet.addSlot();
    assert.deepEqual([await lost(), await reward()], [[startSlot + 1], 200]);
    await devnet.reorg({ depth: 2, missedSlots: 2, skipsParentPayload: true });
    assert.deepEqual([await lost(), await reward()], [[startSlot], 404]);
    await devnet.reorg({ depth: 2 });
    assert.deepEqual([await lost(), await reward()], [[], 200]);
  });
});
