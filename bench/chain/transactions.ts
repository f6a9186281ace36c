// Distinct, signed EIP-1559 transactions with about mainnet's sizes: 400 bytes and 2.2 logs on average.

import { ACCOUNTS, type Account, account, sign } from "./accounts.ts";
import { Dice } from "./dice.ts";
import { bloomBits, rlpBytes, rlpInteger, rlpList } from "./encoding.ts";
import { keccak } from "./keccak.ts";

export const CHAIN_ID = 1;
export const BASE_FEE = 5_000_000_000;
export const MAX_FEE = 4 * BASE_FEE;
export const TYPE = 2;

const TRANSFER_GAS = 21_000;
const GAS_PER_LOG = 30_000;
const SELECTORS = ["a9059cbb", "095ea7b3", "3593564c", "7ff36ab5"];
const EVENTS = [
  { signature: "Transfer(address,address,uint256)", words: 1 },
  { signature: "Approval(address,address,uint256)", words: 1 },
  { signature: "Swap(address,uint256,uint256,uint256,uint256,address)", words: 4 },
].map(({ signature, words }) => {
  const topic = keccak(Buffer.from(signature).toString("hex"));
  return { topic, words, bits: bloomBits(topic) };
});

export interface Log {
  address: string;
  topics: string[];
  data: string;
  bloomBits: number[];
}

/** Bytes are hex digits without `0x`. */
export interface Transaction extends ReturnType<typeof sign> {
  from: string;
  to: string;
  nonce: number;
  tip: number;
  gas: number;
  value: bigint;
  input: string;
  encoded: string;
  logs: Log[];
}

export const anyone = (dice: Dice): Account => account(dice.below(ACCOUNTS));
const contract = (dice: Dice): Account => account(dice.skewedBelow(ACCOUNTS));

function abiWords(dice: Dice, count: number): string {
  let words = "";
  for (let index = 0; index < count; index++) {
    words += index % 3 === 1 ? contract(dice).word : dice.digits(1 + dice.below(12)).padStart(64, "0");
  }
  return words;
}

function makeLog(dice: Dice, sender: Account): Log {
  const [emitter, other, event] = [contract(dice), anyone(dice), EVENTS[Math.max(0, dice.below(5) - 2)]];
  if (!event) throw new Error("no such event");
  return {
    address: emitter.address,
    topics: [event.topic, sender.word, other.word],
    data: abiWords(dice, event.words),
    bloomBits: emitter.addressBits.concat(event.bits, sender.wordBits, other.wordBits),
  };
}

type Unsigned = Pick<Transaction, "to" | "nonce" | "tip" | "gas" | "value" | "input" | "logs">;

export function signed(dice: Dice, sender: Account, unsigned: Unsigned): Transaction {
  const { to, nonce, tip, gas, value, input, logs } = unsigned;
  const integers = [CHAIN_ID, nonce, tip, MAX_FEE, gas].map(rlpInteger);
  const fields = [...integers, rlpBytes(to), rlpInteger(value), rlpBytes(input), rlpList([])];
  const { yParity, r, s } = sign(keccak(rlpInteger(TYPE) + rlpList(fields)), sender, anyone(dice));
  const encoded = rlpInteger(TYPE) + rlpList([...fields, ...[yParity, r, s].map(rlpInteger)]);
  return { from: sender.address, to, nonce, tip, gas, value, input, yParity, r, s, encoded, logs };
}

function makeTransaction(dice: Dice, nonce: number): Transaction {
  const sender = anyone(dice);
  const isCall = dice.below(4) > 0;
  const logs = Array.from({ length: isCall ? 1 + dice.below(5) : 0 }, () => makeLog(dice, sender));
  const to = (isCall ? contract(dice) : anyone(dice)).address;
  const input = isCall ? SELECTORS[dice.below(SELECTORS.length)] + abiWords(dice, 2 + dice.below(20)) : "";
  const value = isCall ? 0n : BigInt(dice.hex(7));
  const tip = dice.below(BASE_FEE / 2);
  const gas = TRANSFER_GAS + GAS_PER_LOG * logs.length;
  return signed(dice, sender, { to, nonce, tip, gas, value, input, logs });
}

/** The transactions of the chain's `position`th block. Nonces count through the chain, so no two are alike. */
export function makeTransactions(position: number, count: number): Transaction[] {
  const dice = new Dice(`transactions ${position}`);
  return Array.from({ length: count }, (_, index) => makeTransaction(dice, position * count + index));
}
