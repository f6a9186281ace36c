// A contract that logs a note in most blocks: rows that are cheap to make, and whose size a test chooses.

import { createHash } from "node:crypto";
import { encodeAbiParameters } from "viem";
import { type Range, slotsIn } from "../commands.ts";
import { type ChainPlan, LogChain } from "../events/chain.ts";
import type { Contracts } from "../events/contracts.ts";
import { addressOf, eventOf, selectorOf } from "../events/market.ts";
import type { Row } from "../rows.ts";

const NOTE = eventOf("Note(string note)");
const BOARD = addressOf("board");

export const NOTES = "execution.board_evt_note";
export const BOARD_CONTRACT: Contracts = { board: { address: BOARD, abi: [NOTE] } };

/** Nothing for a block with no note. */
export type NoteAt = (number: number) => string | undefined;

/** Text that does not compress, in all but every fifth block. Another `branch` has other notes. */
export function noise(bytes: number, branch = 0): NoteAt {
  return (number) =>
    number % 5 === 0
      ? undefined
      : createHash("shake128", { outputLength: bytes }).update(`${branch} ${number}`).digest("hex");
}

export function logsOf(noteAt: NoteAt): ChainPlan["logsAt"] {
  return (number) => {
    const note = noteAt(number);
    if (note === undefined) return [];
    const bytes = Buffer.from(note);
    const padded = bytes.toString("hex").padEnd(Math.ceil(bytes.length / 32) * 64, "0");
    const head = encodeAbiParameters([{ type: "uint256" }, { type: "uint256" }], [32n, BigInt(bytes.length)]);
    return [{ address: BOARD, topics: [selectorOf(NOTE)], data: `${head}${padded}` }];
  };
}

export function chainOf(noteAt: NoteAt, plan: Partial<ChainPlan> = {}): LogChain {
  return new LogChain({ logsAt: logsOf(noteAt), ...plan });
}

export function expectedNotes(noteAt: NoteAt, ...ranges: Range[]): Row[] {
  return slotsIn(...ranges).flatMap((block_number) => {
    const note = noteAt(block_number);
    return note === undefined ? [] : { block_number, note };
  });
}

export const notesIn = (rows: Row[]): Row[] => rows.map(({ block_number, note }) => ({ block_number, note }));
