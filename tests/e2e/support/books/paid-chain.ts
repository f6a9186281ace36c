// A short joined chain whose blocks pay their proposers in each way, and what viem makes of its receipts.

import "../../../../tools/devnet/preset.ts";

import { after } from "node:test";
import type { bellatrix, Slot } from "@lodestar/types";
import { createPublicClient, type Hex, http, parseEther, toHex } from "viem";
import { feeRecipientOn } from "../../../../tools/devnet/anvil.ts";
import { hexFromLabel } from "../../../../tools/devnet/bytes.ts";
import { type JoinedDevnet, startDevnet } from "../../../../tools/devnet/devnet.ts";
import { consolidationRequest, depositRequest } from "../../../../tools/devnet/requests.ts";
import { type Events, timetable } from "../../../../tools/devnet/timetable.ts";
import type { TrafficOptions } from "../../../../tools/devnet/traffic.ts";
import { type Range, slotsIn } from "../commands.ts";

/** Slots 25 to 37, 38 to 49 and 50 to 61. */
export const DAYS: Range = [2, 5];

const PROPOSERS_ADDRESS = hexFromLabel("a proposer's address", 20);

const isBuilders = (slot: Slot): boolean => slot % 4 === 1;
const isTipped = (slot: Slot): boolean => slot % 4 === 2;
const transferIn = (slot: Slot): bigint => parseEther("0.05") + BigInt(slot);

function trafficAt(slot: Slot): TrafficOptions {
  const value = transferIn(slot);
  if (isBuilders(slot)) return { byBuilder: true, closingTransfer: { to: PROPOSERS_ADDRESS, value } };
  return isTipped(slot) ? { closingTransfer: { to: feeRecipientOn(0), value } } : {};
}

const EVENTS = new Map<Slot, Events>([
  [28, { proposerSlashings: [20] }],
  [31, "missed"],
  [40, { requests: { deposits: [depositRequest(0, 3, 2)] } }],
  [49, { requests: { consolidations: [consolidationRequest(50, 50)] } }],
]);

/** Until the end of the test file. */
export async function keepPaidChain(): Promise<JoinedDevnet> {
  const devnet = await startDevnet({
    joined: true,
    secondsPerSlot: 7000,
    headSlot: 99,
    trafficAt,
    scenario: timetable((slot) => EVENTS.get(slot)),
    settings: {
      ALTAIR_FORK_EPOCH: 1,
      BELLATRIX_FORK_EPOCH: 2,
      CAPELLA_FORK_EPOCH: 3,
      DENEB_FORK_EPOCH: 4,
      ELECTRA_FORK_EPOCH: 5,
    },
  });
  after(() => devnet.close());
  return devnet;
}

export interface Payment {
  slot: Slot;
  proposer_index: number;
  block_number: number;
  block_hash: Hex;
  priority_fees: bigint;
  fee_recipient: Hex;
  method: "own_block" | "builder_transfer";
  payment: bigint;
  payment_recipient: Hex;
  /** What was sent straight to the fee recipient of an own block. */
  tip: bigint;
}

export function expectedPayments({ chain, rpc }: JoinedDevnet, slots: Range): Promise<Payment[]> {
  const client = createPublicClient({ transport: http(rpc, { timeout: 60_000 }) });
  const blocks = slotsIn(slots).flatMap((slot) => chain.bySlot(slot) ?? []);
  return Promise.all(
    blocks.map(async ({ slot, signed: { message } }) => {
      const blockHash = toHex((message.body as bellatrix.BeaconBlockBody).executionPayload.blockHash);
      const { number, miner, baseFeePerGas, transactions } = await client.getBlock({ blockHash });
      const receipts = await Promise.all(transactions.map((hash) => client.getTransactionReceipt({ hash })));
      const fees = receipts.reduce(
        (sum, paid) => sum + paid.gasUsed * (paid.effectiveGasPrice - (baseFeePerGas ?? 0n)),
        0n,
      );
      // Some blocks are left empty, whatever their slot.
      const transfer = transactions.length > 0 ? transferIn(slot) : 0n;
      return {
        slot,
        proposer_index: message.proposerIndex,
        block_number: Number(number),
        block_hash: blockHash,
        priority_fees: fees,
        fee_recipient: miner,
        ...(isBuilders(slot) && transfer > 0n
          ? { method: "builder_transfer" as const, payment: transfer, payment_recipient: PROPOSERS_ADDRESS }
          : { method: "own_block" as const, payment: fees, payment_recipient: miner }),
        tip: isTipped(slot) ? transfer : 0n,
      };
    }),
  );
}
