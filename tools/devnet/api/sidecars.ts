// The routes for blobs and data columns.

import { ApiError } from "@lodestar/api/server";
import type { DataColumnSidecars } from "@lodestar/types";
import { commitmentToVersionedHash } from "viem";
import type { ChainBlock } from "../chain.ts";
import { blobOf, blobSidecars, columnSidecars, commitmentsOf } from "../sidecars.ts";
import { type Handlers, type Id, type Lookup, notFound } from "./lookup.ts";

/** Blobs travel with their payload, and are withheld with it. */
function blockWithData(lookup: Lookup, id: Id, firstFork: "deneb" | "fulu"): ChainBlock {
  const block = lookup.block(id);
  lookup.requireFork(firstFork, block.slot);
  if (block.payload?.revealed === false) notFound("blob data", id);
  return block;
}

function chosen<Sidecar extends { index: number }>(sidecars: readonly Sidecar[], indices?: number[]): Sidecar[] {
  return sidecars.filter(({ index }) => indices?.includes(index) ?? true);
}

export function blobHandlers(lookup: Lookup): Handlers<"beacon"> {
  return {
    async getBlobs({ blockId, versionedHashes }) {
      const block = blockWithData(lookup, blockId, "deneb");
      const commitments = commitmentsOf(block).filter(
        (commitment) => versionedHashes?.includes(commitmentToVersionedHash({ commitment, to: "hex" })) ?? true,
      );
      return { data: commitments.map(blobOf), meta: lookup.blockMeta(block) };
    },
    async getBlobSidecars({ blockId, indices }) {
      const block = blockWithData(lookup, blockId, "deneb");
      if (block.payload) throw new ApiError(400, "Unsupported fork: blob sidecars end with fulu");
      return { data: chosen(blobSidecars(block), indices), meta: lookup.blockMeta(block) };
    },
  };
}

export function columnHandlers(lookup: Lookup): Handlers<"debug"> {
  return {
    async getDebugDataColumnSidecars({ blockId, indices }) {
      const block = blockWithData(lookup, blockId, "fulu");
      const data = chosen<DataColumnSidecars[number]>(columnSidecars(block), indices) as DataColumnSidecars;
      return { data, meta: lookup.blockMeta(block) };
    },
  };
}
