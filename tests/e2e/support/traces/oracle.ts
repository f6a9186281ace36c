// The rows that docs/traces.md promises for a block's traces.

import assert from "node:assert/strict";
import { decodeErrorResult, type Hex, keccak256 } from "viem";
import type { BlockJson, BlockWithReceipts } from "../../../../tools/devnet/json-rpc.ts";
import { addressOf, amountOf, integerOf } from "../execution/quantities.ts";
import { amount, type Row, timestamp } from "../rows.ts";
import { ANY_CREATION, asTrees, type Frame, type Traces } from "./frames.ts";

export const TRACE_TABLES = ["traces", "native_transfers", "contracts"] as const;

export type TraceTables = Record<(typeof TRACE_TABLES)[number], Row[]>;

export interface TracedBlock extends BlockWithReceipts {
  traces: Traces;
}

const REVERTED = "execution reverted";
const NEVER_STARTED = /^(insufficient balance for transfer|CallTooDeep|max call depth exceeded)$/i;

/** Each wording that the recordings and the live nodes have. */
const ERROR_WORDS: [RegExp, string][] = [
  [/^(execution reverted|Reverted)$/, REVERTED],
  [/write protection$|^StateChangeDuringStaticCall$/, "write protection"],
  [/out of gas/i, "out of gas"],
  [/^invalid opcode|^Bad instruction$|^InvalidFEOpcode$/, "invalid opcode"],
  [/^(invalid|Bad) jump|^InvalidJump$/, "invalid jump"],
  [/^stack underflow|^StackUnderflow$/, "stack underflow"],
  [/^contract address collision$|^CreateCollision$/, "address collision"],
];

const isCreation = ({ type }: Frame): boolean => type.startsWith("CREATE");
const sentBy = (frame: Frame): bigint => (/^(DELEGATECALL|CALLCODE)$/.test(frame.type) ? 0n : BigInt(frame.value ?? 0));

function callsPrecompile({ type, to }: Frame): boolean {
  const number = BigInt(to ?? 0);
  return type.includes("CALL") && ((number >= 1n && number <= 0x11n) || number === 0x100n);
}

const isKept = (frame: Frame): boolean =>
  !NEVER_STARTED.test(frame.error ?? "") && !(callsPrecompile(frame) && sentBy(frame) === 0n);

function errorOf(frame: Frame): string | null {
  const { error } = frame;
  if (!error) return null;
  if (callsPrecompile(frame)) return "precompile failed";
  return ERROR_WORDS.find(([words]) => words.test(error))?.[1] ?? error;
}

function reasonIn(data: Hex): string | null {
  try {
    const { errorName, args = [] } = decodeErrorResult({ data });
    return errorName === "Error" ? String(args[0]) : `panic 0x${(args[0] as bigint).toString(16).padStart(2, "0")}`;
  } catch {
    return null;
  }
}

function frameColumns(frame: Frame): Row {
  const error = errorOf(frame);
  const hasHalted = error !== null && error !== REVERTED;
  const isDestruct = frame.type === "SELFDESTRUCT";
  const output = hasHalted || frame.output === undefined ? "0x" : frame.output;
  return {
    trace_type: isDestruct ? "selfdestruct" : isCreation(frame) ? "create" : "call",
    call_type: isDestruct || frame.type === ANY_CREATION ? null : frame.type.toLowerCase(),
    from_address: addressOf(frame.from),
    to_address: isCreation(frame) && error ? null : addressOf(frame.to),
    ...amountOf("value", frame.type === "DELEGATECALL" ? 0 : (frame.value ?? 0)),
    gas: isDestruct ? 0 : integerOf(frame.gas),
    gas_used: isDestruct ? 0 : integerOf(hasHalted ? frame.gas : frame.gasUsed),
    input: frame.input ?? "0x",
    output,
    error,
    revert_reason: error === REVERTED && output ? reasonIn(output) : null,
  };
}

function frameRows(frame: Frame, path: number[] = [], isUndone = false, rows: Row[] = []): Row[] {
  const reverted = isUndone || Boolean(frame.error);
  rows.push({ trace_index: rows.length, trace_address: path, ...frameColumns(frame), reverted });
  for (const [position, call] of (frame.calls ?? []).filter(isKept).entries()) {
    frameRows(call, [...path, position], reverted, rows);
  }
  return rows;
}

/** From Cancun on, a self-destruct destroys only a contract that the same transaction made. Amsterdam burns nothing. */
function transferRows(effective: Row[], block: BlockJson): Row[] {
  const [isCancun, burns] = [Boolean(block.parentBeaconBlockRoot), !block.blockAccessListHash];
  const moves: Row[] = [];
  const destroyed = new Map<string, { frame: Row; held: bigint }>();
  const move = (
    { trace_index = null }: Row,
    transfer_type: string,
    from: string,
    to: string | null,
    wei: bigint,
  ): void => {
    const parties = { from_address: from, to_address: to };
    if (wei > 0n) moves.push({ trace_index, transfer_type, ...parties, ...amount("value", wei) });
  };
  const credit = (address: string, wei: bigint): void => {
    const remains = destroyed.get(address);
    if (remains) remains.held += wei;
  };
  const created = new Set(effective.filter((row) => row.trace_type === "create").map((row) => row.to_address));
  for (const frame of effective.filter(({ call_type }) => call_type !== "callcode")) {
    const [type, from, to] = [String(frame.trace_type), String(frame.from_address), String(frame.to_address)];
    const wei = BigInt(String(frame.value));
    const destroys = type === "selfdestruct" && burns && (!isCancun || created.has(from));
    if (type !== "selfdestruct" || to !== from) move(frame, type, from, to, wei);
    else if (destroys) move(frame, "burn", from, null, wei);
    credit(from, -wei);
    credit(to, wei);
    if (destroys) destroyed.set(from, { frame, held: 0n });
  }
  for (const [address, { frame, held }] of [...destroyed].sort()) move(frame, "burn", address, null, held);
  return moves.map((row, transfer_index) => ({ ...row, transfer_index }));
}

function contractRows(effective: Row[], deployer: string | null): Row[] {
  return effective
    .filter(({ trace_type }) => trace_type === "create")
    .map(({ trace_index = null, from_address = null, to_address = null, output = null }) => ({
      trace_index,
      contract_address: to_address,
      deployer,
      factory: trace_index === 0 ? null : from_address,
      code: output,
      code_hash: keccak256(output as Hex),
    }));
}

export function traceTablesOf(blocks: readonly TracedBlock[]): TraceTables {
  const tables: TraceTables = { traces: [], native_transfers: [], contracts: [] };
  for (const { block, receipts, traces } of blocks) {
    for (const [index, { result }] of asTrees(traces).entries()) {
      const { hash, from, gas } = block.transactions[index] ?? assert.fail("a tree has no transaction");
      const frames = frameRows({ ...result, type: isCreation(result) ? "CREATE" : result.type });
      Object.assign(frames[0] ?? {}, { gas: integerOf(gas), gas_used: integerOf(receipts[index]?.gasUsed) });
      const effective = frames.filter(({ reverted }) => !reverted);
      const placed = (row: Row): Row => ({
        block_number: Number(block.number),
        block_timestamp: timestamp(Number(block.timestamp)),
        block_hash: block.hash,
        transaction_index: index,
        transaction_hash: hash,
        ...row,
      });
      tables.traces.push(...frames.map(placed));
      tables.native_transfers.push(...transferRows(effective, block).map(placed));
      tables.contracts.push(...contractRows(effective, addressOf(from)).map(placed));
    }
  }
  return tables;
}
