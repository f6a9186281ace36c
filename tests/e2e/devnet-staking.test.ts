// The devnet's states, rewards, duties and sidecars: they must be valid, and hold the cases tests rely on.

import "../../tools/devnet/preset.ts";

import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { getClient, WireFormat } from "@lodestar/api";
import { KZG_COMMITMENT_SUBTREE_INDEX0, KZG_COMMITMENTS_SUBTREE_INDEX, SLOTS_PER_EPOCH } from "@lodestar/params";
import { type fulu, ssz } from "@lodestar/types";
import { verifyMerkleBranch } from "@lodestar/utils";
import { type Devnet, startDevnet } from "../../tools/devnet/devnet.ts";
import { expectedTables } from "./support/oracle.ts";
import { column, hex, type Row } from "./support/rows.ts";
import { expectedStakingTables } from "./support/staking/oracle.ts";
import { assertAgreesWithParticipation } from "./support/staking/participation.ts";
import { isStartSlotOfEpoch } from "./support/staking/validators.ts";

const devnet = await startDevnet({ gloas: true });
after(() => devnet.close());

const { chain } = devnet;
const GLOAS_SLOT = chain.config.GLOAS_FORK_EPOCH * SLOTS_PER_EPOCH;
const { beacon, debug, validator } = getClient({ baseUrl: devnet.url }, { config: chain.config });
const blocks = await expectedTables(devnet);
const staking = await expectedStakingTables(devnet, { snapshots: isStartSlotOfEpoch });

/** Lodestar's SSZ form of a reward is unsigned, and so garbles penalties. */
const AS_JSON = { responseWireFormat: WireFormat.json };

const at = (rows: Row[], slot: number): Row[] => rows.filter((row) => row.slot === slot);
const blockAt = (slot: number) => chain.bySlot(slot) ?? assert.fail(`the devnet missed slot ${slot}`);

async function status(path: string, { url }: Devnet = devnet): Promise<number> {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: "[]" };
  return (await fetch(`${url}/eth/v1/${path}`, /rewards\/(attestations|sync)/.test(path) ? post : {})).status;
}

describe("the oracle", () => {
  test("has rows for every table, and for those of staking before Gloas", () => {
    for (const [table, rows] of Object.entries(blocks)) assert.ok(rows.length > 0, table);
    for (const [table, rows] of Object.entries(staking)) assert.ok(Number(rows[0]?.slot) < GLOAS_SLOT, table);
  });

  test("agrees with the participation flags, on votes that are absent, late or wrong", () => {
    const duties = staking.attestation_duties;
    assertAgreesWithParticipation(devnet, duties);
    for (const name of ["included", "target_correct", "head_correct"])
      assert.ok(column(duties, name).includes(false), name);
    assert.ok(column(duties, "inclusion_delay").includes(4));
    const allRight = duties.map((duty) => ({ ...duty, head_correct: true }));
    assert.throws(() => assertAgreesWithParticipation(devnet, allRight), /the flags of validator/);
  });

  test("has changes of every field, new validators, and equal entries in a queue", () => {
    const changes = staking.validator_changes;
    assert.equal(
      new Set(
        column(
          changes.filter((row) => row.old_value !== null),
          "field",
        ),
      ).size,
      4,
    );
    assert.ok(column(changes, "old_value").includes(null));
    const entries = staking.pending_deposits.map(({ position: _, ...entry }) => JSON.stringify(entry));
    assert.ok(new Set(entries).size < entries.length);
  });

  test("narrows to validators by index and key, and takes snapshots at the end of a day", async () => {
    const pubkey = String(staking.validators[7]?.pubkey);
    const narrowed = await expectedStakingTables(devnet, { startSlot: 96, endSlot: 104, validators: [3, pubkey] });
    assert.deepEqual(column(narrowed.validators, "slot"), [99, 99]);
    assert.deepEqual(column(narrowed.attestation_rewards, "validator_index"), [3, 7]);
  });
});

describe("the routes", () => {
  test("give the validators of a missed slot, by slot or state root, and by index or key", async () => {
    const { validators } = await expectedStakingTables(devnet, { startSlot: 99, endSlot: 100, validators: [3, 7] });
    const validatorIds = [3, String(validators[1]?.pubkey), 9999];
    for (const stateId of [99, hex(chain.stateAt(99).hashTreeRoot())]) {
      for (const route of [beacon.getStateValidators, beacon.postStateValidators]) {
        const served = (await route({ stateId, validatorIds })).value();
        assert.deepEqual(
          served.map(({ balance }) => balance),
          column(validators, "balance"),
        );
      }
    }
    assert.equal(await status(`beacon/states/head/validators?id=${[...Array(65).keys()]}`), 414);
  });

  test("give the oracle's duties, rewards and queues, in Fulu and in Gloas", async () => {
    for (const slot of [104, GLOAS_SLOT + 2 * SLOTS_PER_EPOCH]) {
      const [stateId, blockId, epoch] = [slot, slot, slot / SLOTS_PER_EPOCH];
      const agree = (served: unknown[], rows: Row[], name: string): void =>
        assert.deepEqual(served, column(at(rows, slot), name), name);

      const proposers = (await validator.getProposerDuties({ epoch })).value().map((duty) => duty.validatorIndex);
      assert.deepEqual(
        proposers,
        column(
          blocks.slots.filter((row) => row.epoch === epoch),
          "proposer_index",
        ),
      );
      const committees = (await beacon.getEpochCommittees({ stateId: slot - 1, epoch, slot })).value();
      agree(
        committees.map(({ validators }) => validators),
        staking.committees,
        "validators",
      );
      agree(
        [(await beacon.getEpochSyncCommittees({ stateId, epoch })).value().validators],
        staking.sync_committees,
        "validators",
      );

      agree([(await beacon.getBlockRewards({ blockId })).value().total], staking.rewards, "total");
      const signers = (await beacon.getSyncCommitteeRewards({ blockId }, AS_JSON))
        .value()
        .toSorted((a, b) => a.validatorIndex - b.validatorIndex);
      agree(
        signers.map(({ reward }) => reward),
        staking.sync_committee_rewards,
        "reward",
      );
      const { totalRewards } = (await beacon.getAttestationsRewards({ epoch }, AS_JSON)).value();
      agree(
        totalRewards.map(({ target }) => target),
        staking.attestation_rewards,
        "target",
      );

      const deposits = (await beacon.getPendingDeposits({ stateId })).value();
      agree(
        deposits.map(({ amount }) => amount),
        staking.pending_deposits,
        "amount",
      );
      const withdrawals = (await beacon.getPendingPartialWithdrawals({ stateId })).value();
      agree(
        withdrawals.map(({ amount }) => Number(amount)),
        staking.pending_partial_withdrawals,
        "amount",
      );
      const consolidations = (await beacon.getPendingConsolidations({ stateId })).value();
      agree(
        consolidations.map(({ sourceIndex }) => sourceIndex),
        staking.pending_consolidations,
        "source_index",
      );
    }
  });

  test("refuse what a fork lacks, and rewards that are not settled", async () => {
    for (const kind of ["blocks", "sync_committee", "attestations"])
      assert.equal(await status(`beacon/rewards/${kind}/1`), 500);
    for (const path of ["states/1/sync_committees", "states/70/pending_deposits", "blobs/1"])
      assert.equal(await status(`beacon/${path}`), 400);
    const { epoch } = chain.head.state.epochCtx;
    assert.equal(await status(`beacon/rewards/attestations/${epoch - 2}`), 200);
    assert.equal(await status(`beacon/rewards/attestations/${epoch - 1}`), 404);
  });

  test("prove blobs and columns against the block", async () => {
    const blockId = 101;
    const { bodyRoot } = blockAt(blockId).state.latestBlockHeader;
    const proves = (leaf: Uint8Array, proof: Uint8Array[], index: number): boolean =>
      verifyMerkleBranch(leaf, proof, proof.length, index, bodyRoot);

    const sidecars = (await beacon.getBlobSidecars({ blockId })).value();
    assert.equal(sidecars.length, 2);
    assert.deepEqual(
      (await beacon.getBlobs({ blockId })).value().map(hex),
      sidecars.map(({ blob }) => hex(blob)),
    );
    for (const { index, kzgCommitment, kzgCommitmentInclusionProof: proof } of sidecars) {
      assert.ok(
        proves(ssz.deneb.KZGCommitment.hashTreeRoot(kzgCommitment), proof, KZG_COMMITMENT_SUBTREE_INDEX0 + index),
      );
    }

    const columns = (await debug.getDebugDataColumnSidecars({ blockId })).value() as fulu.DataColumnSidecar[];
    assert.deepEqual(
      columns.map(({ index }) => index),
      [87, 3, 127, 40],
    );
    for (const { kzgCommitments, kzgCommitmentsInclusionProof: proof } of columns) {
      assert.ok(
        proves(ssz.deneb.BlobKzgCommitments.hashTreeRoot(kzgCommitments), proof, KZG_COMMITMENTS_SUBTREE_INDEX),
      );
    }
    assert.equal((await debug.getDebugDataColumnSidecars({ blockId: 137, indices: [3, 4] })).value().length, 1);
  });

  test("forget old states when told to", async (t) => {
    const pruned = await startDevnet({ headSlot: 41, keepStates: 8 });
    t.after(() => pruned.close());
    const lastPrunedAndFirstKept = {
      "beacon/states/{}/validators": [32, 33],
      "beacon/rewards/blocks/{}": [32, 33],
      "beacon/rewards/sync_committee/{}": [32, 33],
      "beacon/rewards/attestations/{}": [2, 3],
      "validator/duties/proposer/{}": [3, 4],
    };
    for (const [path, ids] of Object.entries(lastPrunedAndFirstKept)) {
      assert.deepEqual(
        await Promise.all(ids.map((id) => status(path.replace("{}", String(id)), pruned))),
        [404, 200],
        path,
      );
    }
  });
});
