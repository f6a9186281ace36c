// The rows that Prysm's recorded replies must give, from the replies and from Lodestar, never from chainkeep.

import { hash } from "node:crypto";
import { SLOTS_PER_EPOCH } from "@lodestar/params";
import { type deneb, ssz } from "@lodestar/types";
import { commitmentToVersionedHash, type Hex, size } from "viem";
import { rowAt } from "../oracle-replies.ts";
import { hex, type Row } from "../rows.ts";
import { recordedBlock, recordedNetwork } from "./blocks.ts";
import { dataOf } from "./recordings.ts";

type Item = Record<string, string>;
type Tables = Record<string, Row[]>;

const rowsAt = (slot: number, items: readonly object[]): Row[] =>
  items.map((item) => rowAt(recordedNetwork(), slot, item));

const epochOf = (slot: number | string): number => Math.floor(Number(slot) / SLOTS_PER_EPOCH);

export const blockRewards = (file: string, slot: number): Row[] => rowsAt(slot, [dataOf(file)]);

/** Prysm has already added up the seats of each validator. */
export const syncCommitteeRewards = (file: string, slot: number): Row[] => rowsAt(slot, dataOf<Item[]>(file));

export function attestationRewards(file: string, epoch: number, only?: readonly number[]): Tables {
  const { total_rewards, ideal_rewards } = dataOf<Record<"total_rewards" | "ideal_rewards", Item[]>>(file);
  const rows = (items: Item[]) =>
    rowsAt(
      epoch * SLOTS_PER_EPOCH,
      items.map((item) => ({ epoch, inclusion_delay: null, ...item })),
    );
  return {
    attestation_rewards: rows(total_rewards.filter((item) => only?.includes(Number(item.validator_index)) ?? true)),
    ideal_attestation_rewards: rows(ideal_rewards),
  };
}

export function proposerDuties(file: string): Row[] {
  return dataOf<Item[]>(file).flatMap((duty) => rowsAt(Number(duty.slot), [{ ...duty, epoch: epochOf(duty.slot) }]));
}

export function committees(file: string): Row[] {
  return dataOf<Item[]>(file).flatMap(({ slot, index, validators }) =>
    rowsAt(Number(slot), [{ epoch: epochOf(slot), committee_index: index, validators }]),
  );
}

export function syncCommittees(file: string, slot: number): Row[] {
  const period = Math.floor(epochOf(slot) / Number(dataOf("spec.json").EPOCHS_PER_SYNC_COMMITTEE_PERIOD));
  return rowsAt(slot, [{ epoch: epochOf(slot), period, validators: dataOf(file).validators }]);
}

export function validators(file: string, slot: number): Row[] {
  const entries = dataOf<(Item & { validator: { slashed: boolean } })[]>(file);
  return rowsAt(
    slot,
    entries.map(({ index, validator, ...rest }) => ({
      validator_index: index,
      ...rest,
      ...validator,
      slashed: Number(validator.slashed),
    })),
  );
}

export function queue(file: string, slot: number): Row[] {
  return rowsAt(
    slot,
    dataOf<Item[]>(file).map(({ slot: deposit_slot, ...entry }, position) => ({
      position,
      ...entry,
      ...(deposit_slot && { deposit_slot }),
    })),
  );
}

/** From either route: one gives bare blobs, and the other sidecars. */
export function blobs(file: string, slot: number): Row[] {
  const { blobKzgCommitments } = recordedBlock(slot).signed.message.body as deneb.BeaconBlockBody;
  const items = dataOf<(Hex | { blob: Hex; kzg_proof: Hex })[]>(file);
  return rowsAt(
    slot,
    blobKzgCommitments.map((commitment, index) => {
      const item = items[index];
      const { blob, kzg_proof } = typeof item === "string" ? { blob: item, kzg_proof: null } : item;
      return {
        blob_index: index,
        kzg_commitment: hex(commitment),
        kzg_proof,
        blob_size: size(blob),
        blob_hash: commitmentToVersionedHash({ commitment, to: "hex" }),
      };
    }),
  );
}

export function columns(file: string, slot: number): Row[] {
  const listHash = (items: Uint8Array[]): string => hash("sha256", JSON.stringify(items.map(hex)));
  const sidecars = dataOf<unknown[]>(file).map((json) => ssz.fulu.DataColumnSidecar.fromJson(json));
  return rowsAt(
    slot,
    sidecars.map(({ index, column, kzgCommitments, kzgProofs, signedBlockHeader: { message } }) => ({
      column_index: index,
      column_cells: column.length,
      column_bytes: Buffer.concat(column).length,
      kzg_commitments_count: kzgCommitments.length,
      kzg_proofs_count: kzgProofs.length,
      signed_block_slot: message.slot,
      proposer_index: message.proposerIndex,
      body_root: hex(message.bodyRoot),
      column_hash: listHash(column),
      commitments_hash: listHash(kzgCommitments),
      proofs_hash: listHash(kzgProofs),
    })),
  );
}
