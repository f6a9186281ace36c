// The columns and tables that came with Gloas.

import type { gloas } from "@lodestar/types";
import { keccak256 } from "viem";
import type { ChainBlock } from "../../../tools/devnet/chain.ts";
import type { ExecutionContents } from "./oracle-contents.ts";
import { type SlotRows, uint64 } from "./oracle-slots.ts";
import { hex, integer, type Row } from "./rows.ts";

function bidRow({ message: bid, signature }: gloas.SignedExecutionPayloadBid, isCanonical: boolean): Row {
  return {
    payload_status: isCanonical ? "canonical" : "withheld",
    parent_block_hash: hex(bid.parentBlockHash),
    parent_block_root: hex(bid.parentBlockRoot),
    block_hash: hex(bid.blockHash),
    prev_randao: hex(bid.prevRandao),
    fee_recipient: hex(bid.feeRecipient),
    gas_limit: integer(bid.gasLimit),
    builder_index: uint64(bid.builderIndex),
    value: bid.value,
    execution_payment: integer(bid.executionPayment),
    blob_kzg_commitments: bid.blobKzgCommitments.map(hex),
    execution_requests_root: hex(bid.executionRequestsRoot),
    signature: hex(signature),
  };
}

function payloadAttestationRow({ aggregationBits, data, signature }: gloas.PayloadAttestation, index: number): Row {
  return {
    attestation_index: index,
    aggregation_bits: hex(aggregationBits.uint8Array),
    beacon_block_root: hex(data.beaconBlockRoot),
    attestation_slot: data.slot,
    payload_present: data.payloadPresent,
    blob_data_available: data.blobDataAvailable,
    signature: hex(signature),
  };
}

function builderRequestRows({ builderDeposits, builderExits }: gloas.ExecutionRequests): SlotRows {
  return {
    builder_deposit_requests: builderDeposits.map((request, index) => ({
      request_index: index,
      pubkey: hex(request.pubkey),
      withdrawal_credentials: hex(request.withdrawalCredentials),
      amount: request.amount,
      signature: hex(request.signature),
    })),
    builder_exit_requests: builderExits.map((request, index) => ({
      request_index: index,
      source_address: hex(request.sourceAddress),
      pubkey: hex(request.pubkey),
    })),
  };
}

/** Takes the rows of a block of any fork. */
export function withGloasRows(rows: SlotRows, { signed }: ChainBlock, contents: ExecutionContents): SlotRows {
  const { body } = signed.message;
  const { executionPayload: payload, executionRequests: requests } = contents;
  const payloadColumns = {
    slot_number: payload?.slotNumber ?? null,
    block_access_list_hash: payload?.blockAccessList ? keccak256(payload.blockAccessList) : null,
  };
  return {
    ...rows,
    execution_payloads: rows.execution_payloads?.map((row) => ({ ...row, ...payloadColumns })) ?? [],
    ...("signedExecutionPayloadBid" in body && {
      execution_payload_bids: [bidRow(body.signedExecutionPayloadBid, payload !== undefined)],
      payload_attestations: body.payloadAttestations.map(payloadAttestationRow),
    }),
    ...(requests && "builderDeposits" in requests && builderRequestRows(requests)),
  };
}
