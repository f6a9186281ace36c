// Transactions that move ether inside the EVM in every way, for any node that runs Prague.

import {
  type Address,
  encodeErrorResult,
  getContractAddress,
  type Hex,
  parseAbi,
  parseEther,
  parseGwei,
  size,
  type TransactionSerializable,
  toHex,
} from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { CREATED, call, code, create, log, op, push, returning, reverting } from "./assembler.ts";
import { hexFromLabel } from "./bytes.ts";
import { CHAIN_ID } from "./network.ts";

export const CALLER = privateKeyToAccount(hexFromLabel("caller", 32));
export const CALLER_FUNDS = parseEther("100000");

/** A call passes on 63/64 of its gas, so the deepest frame gets a ten-millionth of this. */
export const DEEP_GAS = 500_000_000_000n;
export const PAYING_DEPTH = 1000;

const DELEGATOR = privateKeyToAccount(hexFromLabel("delegator", 32));
const PAYEE = push(hexFromLabel("payee", 20));
const FEES = { chainId: CHAIN_ID, maxFeePerGas: parseGwei("20"), maxPriorityFeePerGas: parseGwei("1") };
const TOO_MUCH = 10n ** 30n;
const ERRORS = parseAbi(["error Error(string)", "error Panic(uint256)"]);

const DEPTH_LEFT = op("CALLDATALOAD", 0);
const PAY_ORIGIN = call(op("ORIGIN"), { value: 1, gas: 0 });
const skippingIf = (condition: Hex, steps: Hex): Hex =>
  code(op("JUMPI", size(op("JUMPI", 1, condition)) + size(steps), condition), steps, op("JUMPDEST"));

/** Each is deployed with some ether, in this order. */
const CONTRACTS = {
  payer: code(log(1), call(PAYEE, { value: 3 }), log(2)),
  refuser: code(
    log(3),
    call(PAYEE, { value: 5 }),
    reverting(encodeErrorResult({ abi: ERRORS, args: ["no"], errorName: "Error" })),
  ),
  panicker: reverting(encodeErrorResult({ abi: ERRORS, errorName: "Panic", args: [0x11n] })),
  leaver: op("SELFDESTRUCT", PAYEE),
  hoarder: op("SELFDESTRUCT", op("ADDRESS")),
  // Calls itself until the protocol refuses, and pays on the way.
  diver: code(
    skippingIf(DEPTH_LEFT, PAY_ORIGIN),
    op("MSTORE", 0, op("SUB", DEPTH_LEFT, 1)),
    op("CALL", op("GAS"), op("ADDRESS"), 0, 0, 32, 0, 0),
  ),
};

const addressOf = (name: keyof typeof CONTRACTS): Address =>
  getContractAddress({ from: CALLER.address, nonce: BigInt(Object.keys(CONTRACTS).indexOf(name)) });
const at = (name: keyof typeof CONTRACTS): Hex => push(addressOf(name));
const running = (runtime: Hex): Hex => code(create(returning(runtime), { value: 20 }), call(CREATED, { value: 2 }));

/** Each runs as the init code of a transaction that brings ether. */
const SCRIPTS: Record<string, Hex> = {
  "each kind of call": code(
    log(4),
    call(at("payer"), { value: 7 }),
    call(at("payer"), { by: "DELEGATECALL" }),
    log(5),
    call(at("payer"), { by: "CALLCODE", value: 11 }),
    call(at("payer"), { by: "STATICCALL" }),
  ),
  "reverts inside a success": code(
    call(at("refuser"), { value: 13 }),
    call(at("panicker"), { value: 1 }),
    running(code(call(at("payer"), { value: 1 }), call(at("leaver")), reverting())),
    call(PAYEE, { value: 17 }),
  ),
  halts: code(...[op("INVALID"), op("JUMP", 0), op("POP"), op("MSTORE", 2n ** 30n, 1)].map(running)),
  "a revert of everything": code(call(at("payer"), { value: 19 }), create("0x", { value: 1 }), reverting()),
  creations: code(
    create(code(create(returning("0x00"), { value: 1 }), returning("0x0000")), { value: 23 }),
    create(reverting(), { value: 29 }),
    create(returning("0x00"), { value: 31, salt: 1 }),
  ),
  "a collision": running(code(create("0x", { value: 1, salt: 2 }), create("0x", { value: 1, salt: 2 }))),
  "a self-destruct of an old contract": call(at("leaver"), { value: 37 }),
  "self-destructs of new contracts": code(
    create(CONTRACTS.leaver, { value: 43 }),
    call(CREATED, { value: 47 }),
    create(CONTRACTS.hoarder, { value: 53 }),
    running(CONTRACTS.hoarder),
    running(CONTRACTS.leaver),
    call(CREATED, { value: 59 }),
  ),
  "a self-destruct by borrowed code": call(at("leaver"), { by: "DELEGATECALL" }),
  precompiles: code(
    call(2, { by: "STATICCALL", data: "0x61" }),
    call(4, { data: "0x62" }),
    log(6),
    call(4, { value: 61, data: "0x63" }),
    call(9, { value: 67, data: "0x64" }),
    call(at("payer")),
  ),
  "calls that never start": code(
    call(PAYEE, { value: TOO_MUCH }),
    create("0x", { value: TOO_MUCH }),
    log(7),
    call(at("payer")),
    create("0x", { value: 71 }),
  ),
};

/**
 * The signed transactions of five blocks, whose limit must be over `DEEP_GAS`. `CALLER` must be new. In the last block,
 * an old contract self-destructs to itself.
 */
export async function callTraffic(): Promise<Hex[][]> {
  const authorization = await DELEGATOR.signAuthorization({ chainId: CHAIN_ID, address: addressOf("payer"), nonce: 0 });
  const blocks = [
    Object.values(CONTRACTS).map((runtime) => ({ data: returning(runtime), value: 1000n })),
    Object.values(SCRIPTS).map((data) => ({ data, value: parseEther("1") })),
    [
      { to: DELEGATOR.address, value: 73n, authorizationList: [authorization] },
      { data: call(push(DELEGATOR.address), { value: 79 }), value: 100n },
      { to: addressOf("refuser"), value: 83n },
      { to: toHex(4, { size: 20 }), value: 89n },
      { to: toHex(2, { size: 20 }) },
    ],
    [{ to: addressOf("diver"), data: toHex(PAYING_DEPTH, { size: 32 }), gas: DEEP_GAS }],
    [{ data: call(at("hoarder"), { value: 41 }), value: 100n }],
  ];
  let nonce = 0;
  const sign = (fields: object): Promise<Hex> =>
    CALLER.signTransaction({ ...FEES, gas: 1_500_000n, nonce: nonce++, ...fields } as TransactionSerializable);
  return Promise.all(blocks.map((transactions) => Promise.all(transactions.map(sign))));
}
