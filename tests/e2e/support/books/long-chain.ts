// Two weeks of 29 slots a day, in which all that can move a balance does, often at midnight.

import "../../../../tools/devnet/preset.ts";

import { EPOCHS_PER_ETH1_VOTING_PERIOD, FULL_EXIT_REQUEST_AMOUNT, SLOTS_PER_EPOCH } from "@lodestar/params";
import type { electra, phase0, Slot } from "@lodestar/types";
import { CONTRACT, depositContract, GWEI_PER_ETHER, signDeposit } from "../../../../tools/devnet/deposits.ts";
import type { DevnetOptions } from "../../../../tools/devnet/devnet.ts";
import { BIDDING_BUILDER, builderDeposit } from "../../../../tools/devnet/gloas/builders.ts";
import { consolidationRequest, withdrawalRequest } from "../../../../tools/devnet/requests.ts";
import { type Events, timetable } from "../../../../tools/devnet/timetable.ts";
import type { Range } from "../commands.ts";

/** Day n begins at slot 29n + 1, so that midnight falls at each place in an epoch. */
export const SECONDS_PER_SLOT = 2980;

export const DAYS: Range = [1, 15];

const deposit = (validator: number, ether: number) => signDeposit(validator, ether * GWEI_PER_ETHER);
const badlySigned = (validator: number, ether: number) => ({
  ...deposit(validator, ether),
  signature: deposit(0, ether).signature,
});

/** What the proposers of a voting period agree on. Its seventeenth block has a majority, and takes the deposits. */
const VOTED_DEPOSITS = new Map<number, phase0.DepositData[]>([
  [1, [deposit(5, 2), badlySigned(146, 7), deposit(146, 32), deposit(146, 1), badlySigned(900, 32)]],
  [4, [badlySigned(6, 3), deposit(12, 1), badlySigned(147, 5)]],
  // Electra's start finds 147 not yet active, and 21 is paying its second penalty.
  [8, [deposit(147, 32), deposit(21, 2)]],
  [9, [deposit(7, 4)]],
]);

const received = CONTRACT.deposits.map(({ data }) => data);
const CONTRACTS = new Map(
  [...VOTED_DEPOSITS].map(([period, deposits]) => {
    received.push(...deposits);
    return [period, depositContract(received)];
  }),
);

const requested = (...deposits: phase0.DepositData[]): electra.DepositRequest[] =>
  deposits.map((data) => ({ ...data, index: BigInt(received.push(data) - 1) }));
const compounding = (validator: number) => consolidationRequest(validator, validator);

// biome-ignore format: one line an event reads as a timetable
const EVENTS = new Map<Slot, Events>([
  // A second penalty comes 32 epochs after its slashing: those of the first three before Electra, or as it starts.
  [5, { proposerSlashings: [20] }],
  [10, { proposerSlashings: [21] }],
  [18, { proposerSlashings: [22] }],
  // Altair
  [30, { attesterSlashings: [[[30, 31, 32], [31, 32, 33]]] }],
  [38, { mistakenVote: "head" }],
  [40, { exits: [12] }],
  [43, "missed"],
  // Bellatrix, from 56
  [58, { proposerSlashings: [23] }],
  [62, { attesterSlashings: [[[34], [34]]] }],
  [87, "missed"],
  // Capella, from 88
  [88, "missed"],
  [92, { blsChanges: [41, 43] }],
  [100, { proposerSlashings: [24], mistakenVote: "target" }],
  // Deneb, from 128
  [133, { exits: [14] }],
  [140, { attesterSlashings: [[[36], [36]]] }],
  // Electra, from 280
  [282, { requests: { consolidations: [compounding(50)], deposits: requested(deposit(50, 8), badlySigned(148, 3), deposit(148, 32)) } }],
  [285, { requests: { consolidations: [consolidationRequest(54, 50)] } }],
  [290, { requests: { consolidations: [compounding(56), consolidationRequest(58, 50)] } }],
  [294, { requests: { withdrawals: [withdrawalRequest(52, BigInt(FULL_EXIT_REQUEST_AMOUNT))] } }],
  [300, { requests: { consolidations: [consolidationRequest(62, 50)], deposits: requested(deposit(52, 2), deposit(54, 1)) } }],
  [310, { proposerSlashings: [62] }],
  [319, "missed"],
  [320, "missed"],
  // Fulu, from 328
  [335, { requests: { withdrawals: [withdrawalRequest(50, 1_500_000_000n)], deposits: requested(deposit(3, 1), deposit(3, 1)) } }],
  [342, { attesterSlashings: [[[56, 70], [56, 70]]] }],
  [348, { requests: { consolidations: [compounding(60)], deposits: requested(badlySigned(149, 32)) } }],
  // Gloas, from 368
  [369, { requests: { builderDeposits: [builderDeposit(BIDDING_BUILDER, 1000)], consolidations: [consolidationRequest(66, 60)] } }],
  [377, { requests: { consolidations: [compounding(64)], deposits: requested(deposit(9, 2), deposit(149, 32)) } }],
  [385, { withholdsPayload: true }],
  [386, { withholdsPayload: true }],
  [390, { proposerSlashings: [26], exits: [16] }],
  [395, { requests: { deposits: requested(deposit(11, 1)) } }],
  [396, { skipsParentPayload: true }],
  [406, { withholdsPayload: true, requests: { consolidations: [compounding(68)], deposits: requested(deposit(13, 1)) } }],
  [434, { withholdsPayload: true }],
  [435, { withholdsPayload: true }],
  [436, "missed"],
]);

function eventsAt(slot: Slot): Events | undefined {
  const events = EVENTS.get(slot);
  const contract = CONTRACTS.get(Math.floor(slot / (EPOCHS_PER_ETH1_VOTING_PERIOD * SLOTS_PER_EPOCH)));
  return contract && events !== "missed"
    ? { ...events, eth1Vote: contract.eth1Data, deposits: contract.deposits }
    : events;
}

export const LONG_CHAIN: DevnetOptions = {
  secondsPerSlot: SECONDS_PER_SLOT,
  headSlot: 467,
  scenario: timetable(eventsAt),
  settings: {
    ALTAIR_FORK_EPOCH: 1,
    BELLATRIX_FORK_EPOCH: 7,
    CAPELLA_FORK_EPOCH: 11,
    DENEB_FORK_EPOCH: 16,
    ELECTRA_FORK_EPOCH: 35,
    FULU_FORK_EPOCH: 41,
    GLOAS_FORK_EPOCH: 46,
    BLOB_SCHEDULE: [],
  },
};
