// One transaction's trace in each dialect, from the sender and to the recipient that the fuzzer's block has.

const address = (first: string): string => `0x${first.padEnd(40, "0")}`;
const [SENDER, CALLEE, CHILD] = [address("01"), address("02"), address("03")];
const REASON = `0x08c379a0${"20".padStart(64, "0")}${"2".padStart(64, "0")}${"6869".padEnd(64, "0")}`;

export function traceSeeds(): Buffer[] {
  const call = { from: SENDER, to: CALLEE, gas: "0x10", input: "0x01", value: "0x5" };
  const inner = { ...call, from: CALLEE, to: CHILD };
  const nested = {
    ...call,
    type: "CALL",
    calls: [
      { ...inner, type: "CREATE", output: "0xfe", calls: [{ ...inner, from: CHILD, type: "SELFDESTRUCT" }] },
      { ...inner, type: "DELEGATECALL", error: "execution reverted", output: REASON, revertReason: 'h"\\é' },
      { ...inner, type: "CALL", error: "out of gas", logs: [{ address: CHILD, topics: [], position: "0x0" }] },
    ],
  };
  const listed = [
    { action: { ...call, callType: "call" }, result: { gasUsed: "0x1" }, subtraces: 2, traceAddress: [], type: "call" },
    { action: { from: CALLEE, init: "0x" }, result: { address: CHILD }, traceAddress: [0], type: "create" },
    { action: { address: CALLEE, refundAddress: CHILD, balance: "0x5" }, traceAddress: [1], type: "suicide" },
    { action: { author: SENDER }, result: null, traceAddress: [], type: "reward" },
  ];
  return [{ result: [{ result: nested }] }, { result: listed }, { result: [{ error: "missing trie node" }] }].map(
    (reply) => Buffer.from(JSON.stringify({ jsonrpc: "2.0", id: 1, ...reply })),
  );
}
