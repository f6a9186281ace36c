// An Electra block of mainnet's shape, with true roots. Its BLS signatures are arbitrary bytes.

import { ssz } from "@lodestar/types";
import { toHex } from "viem";
import { account } from "./accounts.ts";
import { Dice } from "./dice.ts";
import { FIRST_BLOCK, makeWithdrawals } from "./execution-block.ts";
import { BASE_FEE, makeTransactions } from "./transactions.ts";

export const FIRST_SLOT = 12_000_000;
export const SLOTS_PER_EPOCH = 32;
const TRANSACTIONS = 200;
const ATTESTATIONS = 5;
const BLOBS = 4;
const AGGREGATION_BYTES = 2048;

export interface BeaconBlock {
  root: string;
  header: { message: Record<string, string>; signature: string };
  /** The whole reply. */
  json: Buffer;
}

export interface PayloadPlan {
  transactions: number;
  hash: string;
  parentHash: string;
}

const payloadHash = (position: number): string => new Dice(`payload ${position}`).hex(32);

const usualPayload = (position: number): PayloadPlan => ({
  transactions: TRANSACTIONS,
  hash: payloadHash(position),
  parentHash: payloadHash(position - 1),
});

function makeAttestation(dice: Dice, slot: number): object {
  const epoch = Math.floor(slot / SLOTS_PER_EPOCH);
  const checkpoint = (age: number) => ({ epoch: String(epoch - age), root: dice.hex(32) });
  return {
    aggregation_bits: `0x${dice.digits(AGGREGATION_BYTES).replace(/[^0]/g, "f")}01`,
    data: {
      slot: String(slot),
      index: "0",
      beacon_block_root: dice.hex(32),
      source: checkpoint(1),
      target: checkpoint(0),
    },
    signature: dice.hex(96),
    committee_bits: dice.hex(8),
  };
}

function makePayload(dice: Dice, position: number, time: number, plan: PayloadPlan): object {
  const transactions = makeTransactions(position, plan.transactions);
  return {
    parent_hash: plan.parentHash,
    fee_recipient: `0x${account(dice.below(8)).address}`,
    state_root: dice.hex(32),
    receipts_root: dice.hex(32),
    logs_bloom: dice.hex(256),
    prev_randao: dice.hex(32),
    block_number: String(FIRST_BLOCK + position),
    gas_limit: "36000000",
    gas_used: String(transactions.reduce((sum, { gas }) => sum + gas, 0)),
    timestamp: String(time),
    extra_data: "0x",
    base_fee_per_gas: String(BASE_FEE),
    block_hash: plan.hash,
    transactions: transactions.map(({ encoded }) => `0x${encoded}`),
    withdrawals: makeWithdrawals(position).map(({ index, validatorIndex, address, amount }) => ({
      index: String(index),
      validator_index: String(validatorIndex),
      address: `0x${address}`,
      amount: String(amount),
    })),
    blob_gas_used: "0",
    excess_blob_gas: "0",
  };
}

/** `position` counts blocks, and `slot` the missed slots too. */
export function makeBeaconBlock(
  position: number,
  slot: number,
  time: number,
  parent?: BeaconBlock,
  payload = usualPayload(position),
): BeaconBlock {
  const dice = new Dice(`slot ${slot}`);
  const body = {
    randao_reveal: dice.hex(96),
    eth1_data: { deposit_root: dice.hex(32), deposit_count: "2000000", block_hash: dice.hex(32) },
    graffiti: toHex("chainkeep", { size: 32 }),
    proposer_slashings: [],
    attester_slashings: [],
    attestations: Array.from({ length: ATTESTATIONS }, (_, age) => makeAttestation(dice, slot - 1 - age)),
    deposits: [],
    voluntary_exits: [],
    sync_aggregate: { sync_committee_bits: dice.hex(64), sync_committee_signature: dice.hex(96) },
    execution_payload: makePayload(dice, position, time, payload),
    bls_to_execution_changes: [],
    blob_kzg_commitments: Array.from({ length: BLOBS }, () => dice.hex(48)),
    execution_requests: { deposits: [], withdrawals: [], consolidations: [] },
  };
  const fields = {
    slot: String(slot),
    proposer_index: String(dice.below(1_000_000)),
    parent_root: parent?.root ?? dice.hex(32),
    state_root: dice.hex(32),
  };
  const [Body, Header] = [ssz.electra.BeaconBlockBody, ssz.phase0.BeaconBlockHeader];
  const message = { ...fields, body_root: toHex(Body.hashTreeRoot(Body.fromJson(body))) };
  const signature = dice.hex(96);
  const data = { message: { ...fields, body }, signature };
  return {
    root: toHex(Header.hashTreeRoot(Header.fromJson(message))),
    header: { message, signature },
    json: Buffer.from(JSON.stringify({ version: "electra", execution_optimistic: false, finalized: true, data })),
  };
}
