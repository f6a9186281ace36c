// What a block added to the execution chain: from its body, or from Gloas on from its envelope.

import type { bellatrix, deneb, electra, gloas } from "@lodestar/types";
import type { Chain, ChainBlock } from "../../../tools/devnet/chain.ts";
import { commitmentsOf } from "../../../tools/devnet/sidecars.ts";
import { hex } from "./rows.ts";

/** A payload of any fork: what came after Bellatrix may be absent. */
export type AnyPayload = bellatrix.ExecutionPayload & Partial<gloas.ExecutionPayload>;

export type AnyRequests = electra.ExecutionRequests | gloas.ExecutionRequests;

export interface ExecutionContents {
  executionPayload?: AnyPayload;
  blobKzgCommitments?: deneb.KZGCommitment[];
  executionRequests?: AnyRequests;
}

/** Empty for a Gloas block whose payload no child has built on. */
export function executionContents(chain: Chain, block: ChainBlock): ExecutionContents {
  if (!block.payload) return block.signed.message.body as ExecutionContents;
  const { payload, executionRequests } = block.payload.envelope.message;
  const childBody = chain.blocks.find(({ slot }) => slot > block.slot)?.signed.message.body;
  const childBid = (childBody as gloas.BeaconBlockBody | undefined)?.signedExecutionPayloadBid.message;
  if (!childBid || hex(childBid.parentBlockHash) !== hex(payload.blockHash)) return {};
  return { executionPayload: payload, blobKzgCommitments: commitmentsOf(block), executionRequests };
}
