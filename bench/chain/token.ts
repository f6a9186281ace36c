// Blocks of mainnet's size in which one token is busy, cheap enough to make a week of them.
//
// A log names its block's hash, so every block needs true roots, though few are ever fetched whole. All blocks therefore
// share one body, in which the token's transactions replace one branch of the trie and use the same gas.

import { ACCOUNTS, type Account, account } from "./accounts.ts";
import { Dice } from "./dice.ts";
import { BRANCH_LENGTH, bloomBits, quantity, rootsOfVariants } from "./encoding.ts";
import {
  type BodySummary,
  bloomOfAll,
  bytesOf,
  encodeReceipts,
  gasOf,
  type Header,
  headerOver,
} from "./execution-block.ts";
import { keccak } from "./keccak.ts";
import { anyone, BASE_FEE, type Log, makeTransactions, signed, type Transaction } from "./transactions.ts";

const TRANSACTIONS = 180;
const BRANCHES = 7;
const TRANSFER_SELECTOR = "a9059cbb";

const ADDRESS = new Dice("token").digits(20);
const TOPIC = keccak(Buffer.from("Transfer(address,address,uint256)").toString("hex"));
const EVENT_BITS = [...bloomBits(ADDRESS), ...bloomBits(TOPIC)];

export const TOKEN = `0x${ADDRESS}`;
export const TRANSFER_TOPIC = `0x${TOPIC}`;

/** Half of the parties are busy accounts, and the others are never seen again. */
function party(dice: Dice): Pick<Account, "word" | "wordBits"> {
  if (dice.below(2)) return account(dice.skewedBelow(ACCOUNTS));
  const word = dice.digits(20).padStart(64, "0");
  return { word, wordBits: bloomBits(word) };
}

function makeTransfer(dice: Dice): Log {
  const [from, to] = [party(dice), party(dice)];
  return {
    address: ADDRESS,
    topics: [TOPIC, from.word, to.word],
    data: dice.digits(3 + dice.below(4)).padStart(64, "0"),
    bloomBits: EVENT_BITS.concat(from.wordBits, to.wordBits),
  };
}

/** It has 1.25 transfers on average. */
function makeCall(dice: Dice, nonce: number, gas: number): Transaction {
  const logs = Array.from({ length: dice.below(8) ? 1 : 2 + dice.below(3) }, () => makeTransfer(dice));
  const input = `${TRANSFER_SELECTOR}${logs[0]?.topics[2]}${logs[0]?.data}`;
  return signed(dice, anyone(dice), { to: ADDRESS, nonce, tip: dice.below(BASE_FEE / 2), gas, value: 0n, input, logs });
}

const bloomNumber = (transactions: readonly Transaction[]): bigint => BigInt(`0x${bloomOfAll(transactions)}`);

/** Where the token's transactions stand in a block, and what the rest of that block comes to. */
function placeAt(shared: readonly Transaction[], firstIndex: number) {
  const [before, others] = [shared.slice(0, firstIndex), shared.toSpliced(firstIndex, BRANCH_LENGTH)];
  return {
    firstIndex,
    replaced: shared.slice(firstIndex, firstIndex + BRANCH_LENGTH),
    gasBefore: gasOf(before),
    logsBefore: before.flatMap(({ logs }) => logs).length,
    otherBloom: bloomNumber(others),
    otherBytes: bytesOf(others),
  };
}

type Place = ReturnType<typeof placeAt>;

export interface TokenBlock {
  header: Header;
  /** The token's logs as `eth_getLogs` gives them, without the brackets around them. */
  logs: Buffer;
  transfers: number;
}

function renderLogs(header: Header, place: Place, calls: readonly Transaction[]): string[] {
  let logIndex = place.logsBefore;
  return calls.flatMap(({ encoded, logs }, index) => {
    const transactionHash = `0x${keccak(encoded)}`;
    return logs.map(({ topics, data }) =>
      JSON.stringify({
        address: TOKEN,
        topics: topics.map((topic) => `0x${topic}`),
        data: `0x${data}`,
        blockNumber: header.number,
        transactionHash,
        transactionIndex: quantity(place.firstIndex + index),
        blockHash: header.hash,
        blockTimestamp: header.timestamp,
        logIndex: quantity(logIndex++),
        removed: false,
      }),
    );
  });
}

export class TokenChain {
  readonly #shared = makeTransactions(0, TRANSACTIONS);
  readonly #transactionsRoot = rootsOfVariants(this.#shared.map(({ encoded }) => encoded));
  readonly #receiptsRoot = rootsOfVariants(encodeReceipts(this.#shared));
  readonly #places = Array.from({ length: BRANCHES }, (_, it) => placeAt(this.#shared, BRANCH_LENGTH * (it + 1)));

  block(position: number, parent?: Header): TokenBlock {
    const { place, calls } = this.#calls(position);
    const encoded = calls.map((call) => call.encoded);
    const body: BodySummary = {
      transactionsRoot: this.#transactionsRoot(place.firstIndex, encoded),
      receiptsRoot: this.#receiptsRoot(place.firstIndex, encodeReceipts(calls, place.gasBefore)),
      logsBloom: (place.otherBloom | bloomNumber(calls)).toString(16).padStart(512, "0"),
      gasUsed: gasOf(this.#shared),
      bytes: place.otherBytes + bytesOf(calls),
    };
    const header = headerOver(body, position, parent);
    const logs = renderLogs(header, place, calls);
    return { header, logs: Buffer.from(logs.join()), transfers: logs.length };
  }

  body(position: number): Transaction[] {
    const { place, calls } = this.#calls(position);
    return this.#shared.toSpliced(place.firstIndex, BRANCH_LENGTH, ...calls);
  }

  #calls(position: number): { place: Place; calls: Transaction[] } {
    const dice = new Dice(`token ${position}`);
    const place = this.#places[dice.below(BRANCHES)] as Place;
    return { place, calls: place.replaced.map(({ gas }, it) => makeCall(dice, position * BRANCH_LENGTH + it, gas)) };
  }
}
