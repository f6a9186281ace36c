// The expected rows of the blobs and columns of a slot whose payload became canonical.

import { hash } from "node:crypto";
import { ForkSeq } from "@lodestar/params";
import type { Slot } from "@lodestar/types";
import { commitmentToVersionedHash } from "viem";
import type { Chain, ChainBlock } from "../../../../tools/devnet/chain.ts";
import { blobOf, blobSidecars, columnSidecars, commitmentsOf } from "../../../../tools/devnet/sidecars.ts";
import { executionContents } from "../oracle-contents.ts";
import type { SlotRows } from "../oracle-slots.ts";
import { hex, type Row } from "../rows.ts";

export type BlobRoute = "blobs" | "blob_sidecars";

const listHash = (items: Uint8Array[]): string => hash("sha256", JSON.stringify(items.map(hex)));

function blobRows(block: ChainBlock, route: BlobRoute): Row[] {
  // The older route ends with Fulu.
  const proofs =
    route === "blob_sidecars" && !block.payload ? blobSidecars(block).map(({ kzgProof }) => hex(kzgProof)) : [];
  return commitmentsOf(block).map((commitment, index) => ({
    blob_index: index,
    kzg_commitment: hex(commitment),
    kzg_proof: proofs[index] ?? null,
    blob_size: blobOf(commitment).length,
    blob_hash: commitmentToVersionedHash({ commitment, to: "hex" }),
  }));
}

function columnRows(block: ChainBlock): Row[] {
  const { slot, signed, state } = block;
  const commitments = commitmentsOf(block);
  return columnSidecars(block).map(({ index, column, kzgProofs }) => ({
    column_index: index,
    column_cells: column.length,
    column_bytes: Buffer.concat(column).length,
    kzg_commitments_count: commitments.length,
    kzg_proofs_count: kzgProofs.length,
    signed_block_slot: slot,
    proposer_index: signed.message.proposerIndex,
    body_root: hex(state.latestBlockHeader.bodyRoot),
    column_hash: listHash(column),
    commitments_hash: listHash(commitments),
    proofs_hash: listHash(kzgProofs),
  }));
}

export function sidecarRows(chain: Chain, slot: Slot, route: BlobRoute): SlotRows {
  const block = chain.bySlot(slot);
  if (!block || !executionContents(chain, block).blobKzgCommitments) return {};
  return {
    blob_sidecars: blobRows(block, route),
    data_column_sidecars: chain.config.getForkSeq(slot) >= ForkSeq.fulu ? columnRows(block) : [],
  };
}
