// A transaction's calls as `callTracer` tells them, and the same in Parity's form.

export interface Frame {
  type: string;
  from: string;
  to: string;
  value?: string;
  gas: string;
  gasUsed: string;
  input: string;
  output?: string;
  error?: string;
  logs?: object[];
  calls?: Frame[];
}

/** What each of Parity's entries says of its block and its transaction. */
export interface Place {
  blockHash: string;
  blockNumber: number;
  transactionHash: string;
  transactionPosition: number;
}

const PARITY_ERRORS: Record<string, string> = { "execution reverted": "Reverted", "out of gas": "Out of gas" };
/** The blocks are older than the precompiles after the ninth. */
const PRECOMPILE = /^0x0{39}[1-9]$/;

/** Parity leaves out a call to a precompile that sends no ether, and so do chainkeep's tables. */
const keptCalls = ({ calls = [] }: Frame): Frame[] =>
  calls.filter(({ to, value = "0x0" }) => value !== "0x0" || !PRECOMPILE.test(to));

export const countFrames = (frame: Frame): number => keptCalls(frame).reduce((sum, it) => sum + countFrames(it), 1);

function parityMembers(frame: Frame): object {
  const { from, to, value = "0x0", gas, gasUsed, input, output = "0x" } = frame;
  const type = frame.type.toLowerCase();
  if (type === "selfdestruct") {
    return { type: "suicide", action: { address: from, refundAddress: to, balance: value }, result: null };
  }
  const error = frame.error && (PARITY_ERRORS[frame.error] ?? frame.error);
  const unlessHalted = (result: object): object | null => (error && error !== "Reverted" ? null : result);
  if (type.startsWith("create")) {
    const action = { from, creationMethod: type, gas, init: input, value };
    return { type: "create", action, error, result: unlessHalted({ address: to, code: output, gasUsed }) };
  }
  const action = { from, callType: type, gas, input, to, value };
  return { type: "call", action, error, result: unlessHalted({ gasUsed, output }) };
}

export function parityEntries(frame: Frame, place: Place, traceAddress: number[] = []): object[] {
  const calls = keptCalls(frame);
  return [
    Object.assign(parityMembers(frame), place, { subtraces: calls.length, traceAddress }),
    ...calls.flatMap((call, index) => parityEntries(call, place, [...traceAddress, index])),
  ];
}
