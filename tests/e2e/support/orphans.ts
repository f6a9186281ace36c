// Valid blocks that lost to the canonical chain, and a node that serves them as if they had won.

import "../../../tools/devnet/preset.ts";

import assert from "node:assert/strict";
import { signedBlockToSignedHeader } from "@lodestar/state-transition";
import { ssz } from "@lodestar/types";
import type { ChainBlock } from "../../../tools/devnet/chain.ts";
import { proposeBlock } from "../../../tools/devnet/proposer.ts";
import { jsonReply, type Rule } from "../../../tools/devnet/proxy.ts";
import { hex } from "./rows.ts";
import { blockOrHeader, idsOf, subjectOf } from "./rules.ts";

const GRAFFITI = Buffer.alloc(32, "orphan");

/** A block in each of `slots`, each on the one before. They carry no payload, so they must precede the merge. */
export async function orphanedBranch(parent: ChainBlock, slots: readonly number[]): Promise<ChainBlock[]> {
  const branch: ChainBlock[] = [];
  for (const slot of slots) {
    const plan = { slot, graffiti: GRAFFITI, deposits: [], executionLayer: undefined };
    branch.push((await proposeBlock(branch.at(-1) ?? parent, plan)) ?? assert.fail(`nobody may propose at ${slot}`));
  }
  return branch;
}

export function servingAsFinalized(orphans: readonly ChainBlock[]): Rule {
  return (request, forward) => {
    const orphan = orphans.find((candidate) => blockOrHeader(idsOf(candidate))(request));
    if (!orphan) return forward();
    const { slot, root, signed, state } = orphan;
    const header = ssz.phase0.SignedBeaconBlockHeader.toJson(signedBlockToSignedHeader(state.config, signed));
    const data =
      subjectOf(request).resource === "headers"
        ? { root: hex(root), canonical: true, header }
        : state.config.getForkTypes(slot).SignedBeaconBlock.toJson(signed);
    return jsonReply(200, {
      version: state.config.getForkName(slot),
      execution_optimistic: false,
      finalized: true,
      data,
    });
  };
}
