// The two dialects of a trace, and the way from each to the other.

import type { Hex } from "viem";

export interface FrameLog {
  address: Hex;
  topics: Hex[];
  data: Hex;
  position?: Hex;
}

/** As `callTracer` gives it. */
export interface Frame {
  type: string;
  from: Hex;
  to?: Hex;
  value?: Hex;
  gas?: Hex;
  gasUsed?: Hex;
  input?: Hex;
  /** Null where `trace_block` gave no result. */
  output?: Hex | null;
  error?: string;
  calls?: Frame[];
  logs?: FrameLog[];
}

export interface Tree {
  txHash?: Hex;
  result: Frame;
}

/** A self-destruct has `address` in place of `from`. */
interface Action extends Partial<Record<"from" | "to" | "value" | "gas" | "input" | "init", Hex>> {
  callType?: string;
  creationMethod?: string;
  address?: Hex;
  refundAddress?: Hex;
  balance?: Hex;
}

/** As `trace_block` gives it. */
export interface FlatFrame {
  type: string;
  action: Action;
  result?: Partial<Record<"gasUsed" | "output" | "address" | "code", Hex>> | null;
  error?: string | null;
  subtraces: number;
  traceAddress: number[];
  blockHash?: Hex;
  transactionHash?: Hex;
  transactionPosition?: number;
}

export type Traces = Tree[] | FlatFrame[];

/** The type of a creation that `trace_block` does not tell from the other kind. */
export const ANY_CREATION = "CREATE?";

export const isFlat = (traces: Traces): traces is FlatFrame[] => traces.some((entry) => "action" in entry);

function asFrame({ type, action, result, error }: FlatFrame): Frame {
  if (type === "suicide") {
    return { type: "SELFDESTRUCT", from: action.address as Hex, to: action.refundAddress, value: action.balance };
  }
  const { from, value, gas } = action;
  const common = { from: from as Hex, value, gas, gasUsed: result?.gasUsed, error: error ?? undefined };
  if (type === "create") {
    const kind = action.creationMethod?.toUpperCase() ?? ANY_CREATION;
    const output = result ? (result.code ?? result.output) : null;
    return { ...common, type: kind, to: result?.address, input: action.init, output };
  }
  const kind = String(action.callType).toUpperCase();
  return { ...common, type: kind, to: action.to, input: action.input, output: result ? result.output : null };
}

/** Rewards belong to no transaction, and are left out. */
export function asTrees(traces: Traces): Tree[] {
  if (!isFlat(traces)) return traces;
  const trees: Tree[] = [];
  const open: Frame[] = [];
  for (const flat of traces.filter(({ type }) => type !== "reward")) {
    const frame = asFrame(flat);
    const depth = flat.traceAddress.length;
    const caller = open[depth - 1];
    if (caller) caller.calls = [...(caller.calls ?? []), frame];
    else trees.push({ txHash: flat.transactionHash, result: frame });
    open[depth] = frame;
  }
  return trees;
}

/** A frame and all below it, in the order that they start. */
export function framesOf(top: Frame, found: Frame[] = []): Frame[] {
  found.push(top);
  for (const call of top.calls ?? []) framesOf(call, found);
  return found;
}

function flatFrames(frame: Frame, traceAddress: number[]): FlatFrame[] {
  const { type, from, to, value, gas, gasUsed, input, output, error, calls = [] } = frame;
  const kind = type.toLowerCase();
  const parts = type.startsWith("CREATE")
    ? {
        type: "create",
        action: { from, value, gas, init: input, creationMethod: kind },
        result: { gasUsed, address: to, code: output ?? "0x" },
      }
    : {
        type: "call",
        action: { from, to, value, gas, input, callType: kind },
        result: { gasUsed, output: output ?? "0x" },
      };
  const flat = { ...parts, error: error && "Reverted", subtraces: calls.length, traceAddress } as FlatFrame;
  return [flat, ...calls.flatMap((call, position) => flatFrames(call, [...traceAddress, position]))];
}

/** For trees of calls and creations, whose only error is a revert. */
export function flattened(trees: Tree[], blockHash: Hex): FlatFrame[] {
  return trees.flatMap(({ txHash, result }, transactionPosition) =>
    flatFrames(result, []).map((frame) => ({ ...frame, blockHash, transactionHash: txHash, transactionPosition })),
  );
}
