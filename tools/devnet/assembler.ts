// Straight-line EVM code, so that traffic with inner calls needs no compiler.

import { concat, type Hex, pad, size, slice, toHex } from "viem";

const OPCODES = {
  STOP: 0x00,
  SUB: 0x03,
  ADDRESS: 0x30,
  ORIGIN: 0x32,
  CALLER: 0x33,
  CALLDATALOAD: 0x35,
  POP: 0x50,
  MSTORE: 0x52,
  SSTORE: 0x55,
  JUMP: 0x56,
  JUMPI: 0x57,
  GAS: 0x5a,
  JUMPDEST: 0x5b,
  TLOAD: 0x5c,
  TSTORE: 0x5d,
  LOG1: 0xa1,
  CREATE: 0xf0,
  CALL: 0xf1,
  CALLCODE: 0xf2,
  RETURN: 0xf3,
  DELEGATECALL: 0xf4,
  CREATE2: 0xf5,
  STATICCALL: 0xfa,
  REVERT: 0xfd,
  INVALID: 0xfe,
  SELFDESTRUCT: 0xff,
};

const PUSH0 = 0x5f;
const WORD = 32;

/** A constant, or code that leaves one word on the stack. */
export type Operand = number | bigint | Hex;

export function push(value: number | bigint | Hex): Hex {
  const bytes = pad(toHex(BigInt(value)), { size: size(toHex(BigInt(value))) });
  return concat([toHex(PUSH0 + size(bytes)), bytes]);
}

/** The operands are in the order of the Yellow Paper. */
export function op(name: keyof typeof OPCODES, ...operands: Operand[]): Hex {
  const pushed = operands.map((operand) => (typeof operand === "string" ? operand : push(operand)));
  return concat([...pushed.reverse(), toHex(OPCODES[name], { size: 1 })]);
}

export const code = (...steps: Hex[]): Hex => concat(["0x", ...steps]);

function inMemory(data: Hex): Hex {
  const offsets = Array.from({ length: Math.ceil(size(data) / WORD) }, (_, index) => index * WORD);
  return code(...offsets.map((at) => op("MSTORE", at, push(pad(slice(data, at, at + WORD), { dir: "right" })))));
}

/** As init code, it deploys `data`. */
export const returning = (data: Hex): Hex => code(inMemory(data), op("RETURN", 0, size(data)));

export const reverting = (data: Hex = "0x"): Hex => code(inMemory(data), op("REVERT", 0, size(data)));

export const log = (topic: number): Hex => op("LOG1", 0, 0, topic);

export interface CallOptions {
  by?: "CALL" | "CALLCODE" | "DELEGATECALL" | "STATICCALL";
  value?: Operand;
  data?: Hex;
  gas?: Operand;
}

/** The code goes on whether or not the call succeeds. */
export function call(to: Operand, { by = "CALL", value = 0, data = "0x", gas = 200_000 }: CallOptions = {}): Hex {
  const sent = by === "CALL" || by === "CALLCODE" ? [value] : [];
  return code(inMemory(data), op("POP", op(by, gas, to, ...sent, 0, size(data), 0, 0)));
}

/** The address that this contract's last `create` gave. */
export const CREATED = op("TLOAD", 0);

export function create(init: Hex, { value = 0, salt }: { value?: Operand; salt?: number } = {}): Hex {
  const address = salt ? op("CREATE2", value, 0, size(init), salt) : op("CREATE", value, 0, size(init));
  return code(inMemory(init), op("TSTORE", 0, address));
}
