// A block's blobs and columns. Headers and inclusion proofs are real; blobs, cells and KZG proofs are made up.

import { Tree } from "@chainsafe/persistent-merkle-tree";
import {
  BYTES_PER_CELL,
  BYTES_PER_FIELD_ELEMENT,
  FIELD_ELEMENTS_PER_BLOB,
  KZG_COMMITMENT_GINDEX0,
  KZG_COMMITMENTS_GINDEX,
} from "@lodestar/params";
import { signedBlockToSignedHeader } from "@lodestar/state-transition";
import { type deneb, type fulu, type gloas, ssz } from "@lodestar/types";
import { toHex } from "viem";
import { bytesFromLabel } from "./bytes.ts";
import type { ChainBlock } from "./chain.ts";

/** A node keeps only a few columns, and gives them in any order. */
const CUSTODY_COLUMNS: readonly number[] = [87, 3, 127, 40];

const { fixedSize: PROOF_BYTES } = ssz.deneb.KZGProof;

export function commitmentsOf({ signed }: ChainBlock): deneb.KZGCommitment[] {
  const { body } = signed.message;
  if ("signedExecutionPayloadBid" in body) return body.signedExecutionPayloadBid.message.blobKzgCommitments;
  return "blobKzgCommitments" in body ? body.blobKzgCommitments : [];
}

export function blobOf(commitment: deneb.KZGCommitment): deneb.Blob {
  return bytesFromLabel(`blob of ${toHex(commitment)}`, FIELD_ELEMENTS_PER_BLOB * BYTES_PER_FIELD_ELEMENT);
}

function inclusionProof({ slot, signed, state }: ChainBlock, gindex: number): Uint8Array[] {
  const body = state.config.getForkTypes(slot).BeaconBlockBody.toView(signed.message.body);
  return new Tree(body.node).getSingleProof(BigInt(gindex));
}

/** From Deneb to Fulu: a later body has no commitments to prove. */
export function blobSidecars(block: ChainBlock): deneb.BlobSidecar[] {
  return commitmentsOf(block).map((kzgCommitment, index) => ({
    index,
    blob: blobOf(kzgCommitment),
    kzgCommitment,
    kzgProof: bytesFromLabel(`proof of ${toHex(kzgCommitment)}`, PROOF_BYTES),
    signedBlockHeader: signedBlockToSignedHeader(block.state.config, block.signed),
    kzgCommitmentInclusionProof: inclusionProof(block, KZG_COMMITMENT_GINDEX0 + index),
  }));
}

/** From Fulu. A block with no blobs has no columns. */
export function columnSidecars(block: ChainBlock): fulu.DataColumnSidecar[] | gloas.DataColumnSidecar[] {
  const kzgCommitments = commitmentsOf(block);
  if (kzgCommitments.length === 0) return [];
  const columns = CUSTODY_COLUMNS.map((index) => {
    const perBlob = (what: string, length: number): Uint8Array[] =>
      kzgCommitments.map((commitment) => bytesFromLabel(`${what} ${index} of ${toHex(commitment)}`, length));
    return { index, column: perBlob("cell", BYTES_PER_CELL), kzgProofs: perBlob("proof", PROOF_BYTES) };
  });
  if (block.payload) return columns.map((column) => ({ ...column, slot: block.slot, beaconBlockRoot: block.root }));

  const signedBlockHeader = signedBlockToSignedHeader(block.state.config, block.signed);
  const kzgCommitmentsInclusionProof = inclusionProof(block, KZG_COMMITMENTS_GINDEX);
  return columns.map((column) => ({ ...column, kzgCommitments, signedBlockHeader, kzgCommitmentsInclusionProof }));
}
