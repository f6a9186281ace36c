// The expected rows of a block itself and of its consensus operations, without `slot` and `slot_timestamp`.

import { type altair, type capella, type electra, type phase0, ssz } from "@lodestar/types";
import type { ChainBlock } from "../../../tools/devnet/chain.ts";
import type { ExecutionContents } from "./oracle-contents.ts";
import { hex, integer, type Row } from "./rows.ts";

/** A body of any fork: what came after phase0 may be absent. */
export type AnyBody = phase0.BeaconBlockBody & Partial<Omit<electra.BeaconBlockBody, keyof phase0.BeaconBlockBody>>;

function graffitiText(graffiti: Uint8Array): string {
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(graffiti.filter((byte) => byte !== 0));
}

function participants(aggregate: altair.SyncAggregate | undefined): number {
  return aggregate?.syncCommitteeBits.getTrueBitIndexes().length ?? 0;
}

function prefixed(prefix: string, row: Row): Row {
  return Object.fromEntries(Object.entries(row).map(([column, value]) => [`${prefix}_${column}`, value]));
}

function blockRow({ slot, root, signed, state: { config } }: ChainBlock, contents: ExecutionContents): Row {
  const { message } = signed;
  const body = message.body as AnyBody;
  return {
    block_root: hex(root),
    proposer_index: message.proposerIndex,
    parent_root: hex(message.parentRoot),
    state_root: hex(message.stateRoot),
    body_root: hex(config.getForkTypes(slot).BeaconBlockBody.hashTreeRoot(message.body)),
    signature: hex(signed.signature),
    version: hex(config.getForkVersion(slot)),
    fork: config.getForkName(slot),
    randao_reveal: hex(body.randaoReveal),
    graffiti: hex(body.graffiti),
    graffiti_text: graffitiText(body.graffiti),
    eth1_deposit_root: hex(body.eth1Data.depositRoot),
    eth1_deposit_count: integer(body.eth1Data.depositCount),
    eth1_block_hash: hex(body.eth1Data.blockHash),
    sync_aggregate_participation: participants(body.syncAggregate),
    attestations_count: body.attestations.length,
    transactions_count: contents.executionPayload?.transactions.length ?? 0,
    withdrawals_count: contents.executionPayload?.withdrawals?.length ?? 0,
    blob_kzg_commitments_count: contents.blobKzgCommitments?.length ?? 0,
    execution_requests_count: Object.values(contents.executionRequests ?? {}).flat().length,
  };
}

function voteColumns(data: phase0.AttestationData | phase0.AttestationDataBigint): Row {
  return {
    committee_index: integer(data.index),
    beacon_block_root: hex(data.beaconBlockRoot),
    source_epoch: integer(data.source.epoch),
    source_root: hex(data.source.root),
    target_epoch: integer(data.target.epoch),
    target_root: hex(data.target.root),
  };
}

function attestationRow(attestation: phase0.Attestation | electra.Attestation, index: number): Row {
  return {
    attestation_index: index,
    aggregation_bits: hex(ssz.electra.AggregationBits.serialize(attestation.aggregationBits)),
    committee_bits: "committeeBits" in attestation ? hex(attestation.committeeBits.uint8Array) : null,
    signature: hex(attestation.signature),
    attestation_slot: attestation.data.slot,
    ...voteColumns(attestation.data),
  };
}

function depositRow({ data, proof }: phase0.Deposit, index: number): Row {
  return {
    deposit_index: index,
    pubkey: hex(data.pubkey),
    withdrawal_credentials: hex(data.withdrawalCredentials),
    amount: data.amount,
    signature: hex(data.signature),
    proof: proof.map(hex),
  };
}

function exitRow({ message, signature }: phase0.SignedVoluntaryExit, index: number): Row {
  return {
    exit_index: index,
    signature: hex(signature),
    epoch: message.epoch,
    validator_index: message.validatorIndex,
  };
}

function proposerSlashingRow({ signedHeader1, signedHeader2 }: phase0.ProposerSlashing, index: number): Row {
  const columns = ({ message, signature }: phase0.SignedBeaconBlockHeaderBigint): Row => ({
    slot: integer(message.slot),
    proposer_index: message.proposerIndex,
    parent_root: hex(message.parentRoot),
    state_root: hex(message.stateRoot),
    body_root: hex(message.bodyRoot),
    signature: hex(signature),
  });
  return {
    slashing_index: index,
    ...prefixed("header_1", columns(signedHeader1)),
    ...prefixed("header_2", columns(signedHeader2)),
  };
}

function attesterSlashingRow({ attestation1, attestation2 }: phase0.AttesterSlashing, index: number): Row {
  const columns = ({ attestingIndices, data, signature }: phase0.IndexedAttestationBigint): Row => ({
    slot: integer(data.slot),
    ...voteColumns(data),
    signature: hex(signature),
    attesting_indices: attestingIndices,
    validator_count: attestingIndices.length,
  });
  const inBoth = new Set(attestation1.attestingIndices).intersection(new Set(attestation2.attestingIndices));
  return {
    slashing_index: index,
    ...prefixed("att_1", columns(attestation1)),
    ...prefixed("att_2", columns(attestation2)),
    total_slashed_validators: inBoth.size,
  };
}

function syncAggregateRow(aggregate: altair.SyncAggregate): Row {
  return {
    sync_committee_bits: hex(aggregate.syncCommitteeBits.uint8Array),
    sync_committee_signature: hex(aggregate.syncCommitteeSignature),
    participation_count: participants(aggregate),
    participating_validators: participants(aggregate),
  };
}

function blsChangeRow({ message, signature }: capella.SignedBLSToExecutionChange, index: number): Row {
  return {
    change_index: index,
    signature: hex(signature),
    validator_index: message.validatorIndex,
    from_bls_pubkey: hex(message.fromBlsPubkey),
    to_execution_address: hex(message.toExecutionAddress),
  };
}

export function consensusRows(block: ChainBlock, contents: ExecutionContents): Record<string, Row[]> {
  const body = block.signed.message.body as AnyBody;
  return {
    blocks: [blockRow(block, contents)],
    attestations: body.attestations.map(attestationRow),
    deposits: body.deposits.map(depositRow),
    voluntary_exits: body.voluntaryExits.map(exitRow),
    proposer_slashings: body.proposerSlashings.map(proposerSlashingRow),
    attester_slashings: body.attesterSlashings.map(attesterSlashingRow),
    sync_aggregates: body.syncAggregate ? [syncAggregateRow(body.syncAggregate)] : [],
    bls_changes: body.blsToExecutionChanges?.map(blsChangeRow) ?? [],
  };
}
