// A Cancun header with true roots, and the JSON in which a node tells a block and its receipts.

import { account } from "./accounts.ts";
import { Dice } from "./dice.ts";
import { bloomOf, listRoot, quantity, rlpBytes, rlpInteger, rlpList } from "./encoding.ts";
import { keccak } from "./keccak.ts";
import { BASE_FEE, CHAIN_ID, MAX_FEE, type Transaction, TYPE } from "./transactions.ts";

export const FIRST_BLOCK = 20_000_000;
const FIRST_TIME = 1_717_281_407;
const SECONDS_PER_BLOCK = 12;
const WITHDRAWALS = 16;
const SUCCESS = 1;

export type Header = Record<string, string> & { number: string; hash: string };

export const bloomOfAll = (transactions: readonly Transaction[]): string =>
  bloomOf(([] as number[]).concat(...transactions.flatMap(({ logs }) => logs.map(({ bloomBits }) => bloomBits))));

export function makeWithdrawals(position: number) {
  const dice = new Dice(`withdrawals ${position}`);
  return Array.from({ length: WITHDRAWALS }, (_, index) => ({
    index: position * WITHDRAWALS + index,
    validatorIndex: dice.below(1_000_000),
    address: account(index).address,
    amount: dice.below(20_000_000),
  }));
}

function encodeReceipt(transaction: Transaction, cumulativeGas: number): string {
  const logs = transaction.logs.map(({ address, topics, data }) =>
    rlpList([rlpBytes(address), rlpList(topics.map(rlpBytes)), rlpBytes(data)]),
  );
  const fields = [rlpInteger(SUCCESS), rlpInteger(cumulativeGas), rlpBytes(bloomOfAll([transaction])), rlpList(logs)];
  return rlpInteger(TYPE) + rlpList(fields);
}

export function encodeReceipts(transactions: readonly Transaction[], gasBefore = 0): string[] {
  let gasUsed = gasBefore;
  return transactions.map((transaction) => {
    gasUsed += transaction.gas;
    return encodeReceipt(transaction, gasUsed);
  });
}

export const gasOf = (transactions: readonly Transaction[]): number =>
  transactions.reduce((sum, { gas }) => sum + gas, 0);

export const bytesOf = (transactions: readonly Transaction[]): number =>
  transactions.reduce((sum, { encoded }) => sum + encoded.length / 2, 0);

/** What a header says of its block's transactions. */
export interface BodySummary {
  transactionsRoot: string;
  receiptsRoot: string;
  logsBloom: string;
  gasUsed: number;
  bytes: number;
}

export function summaryOf(transactions: readonly Transaction[]): BodySummary {
  return {
    transactionsRoot: listRoot(transactions.map(({ encoded }) => encoded)),
    receiptsRoot: listRoot(encodeReceipts(transactions)),
    logsBloom: bloomOfAll(transactions),
    gasUsed: gasOf(transactions),
    bytes: bytesOf(transactions),
  };
}

export function makeHeader(position: number, transactions: readonly Transaction[], parent?: Header): Header {
  return headerOver(summaryOf(transactions), position, parent);
}

export function headerOver(body: BodySummary, position: number, parent?: Header): Header {
  return sealBlock(body, position, parent).header;
}

/** `encoded` is the header's RLP, and `withdrawals` has that of each withdrawal. */
export function sealBlock(
  body: BodySummary,
  position: number,
  parent?: Header,
): { header: Header; encoded: string; withdrawals: string[] } {
  const { transactionsRoot, receiptsRoot, logsBloom, gasUsed } = body;
  const dice = new Dice(`header ${position}`);
  const withdrawals = makeWithdrawals(position).map(({ index, validatorIndex, address, amount }) =>
    rlpList([rlpInteger(index), rlpInteger(validatorIndex), rlpBytes(address), rlpInteger(amount)]),
  );
  // In the order in which they are hashed.
  const fields = Object.entries({
    parentHash: parent?.hash.slice(2) ?? dice.digits(32),
    sha3Uncles: keccak(rlpList([])),
    miner: account(dice.below(8)).address,
    stateRoot: dice.digits(32),
    transactionsRoot,
    receiptsRoot,
    logsBloom,
    difficulty: 0,
    number: FIRST_BLOCK + position,
    gasLimit: Math.max(30_000_000, gasUsed),
    gasUsed,
    timestamp: FIRST_TIME + SECONDS_PER_BLOCK * position,
    extraData: "",
    mixHash: dice.digits(32),
    nonce: "00".repeat(8),
    baseFeePerGas: BASE_FEE,
    withdrawalsRoot: listRoot(withdrawals),
    blobGasUsed: 0,
    excessBlobGas: 0,
    parentBeaconBlockRoot: dice.digits(32),
  });
  const encoded = rlpList(fields.map(([, value]) => (typeof value === "number" ? rlpInteger(value) : rlpBytes(value))));
  const header = {
    ...Object.fromEntries(fields.map(([name, it]) => [name, typeof it === "number" ? quantity(it) : `0x${it}`])),
    hash: `0x${keccak(encoded)}`,
    number: quantity(FIRST_BLOCK + position),
    size: quantity(body.bytes + encoded.length / 2),
  };
  return { header, encoded, withdrawals };
}

export function blockJson(header: Header, body: readonly Transaction[]) {
  const { hash: blockHash, number: blockNumber } = header;
  let [gasUsed, logIndex] = [0, 0];
  const pairs = body.map((it, index) => {
    const [transactionHash, transactionIndex] = [`0x${keccak(it.encoded)}`, quantity(index)];
    const [type, from, to, gasPrice] = [quantity(TYPE), `0x${it.from}`, `0x${it.to}`, quantity(BASE_FEE + it.tip)];
    gasUsed += it.gas;
    const transaction = {
      blockHash,
      blockNumber,
      hash: transactionHash,
      transactionIndex,
      type,
      from,
      to,
      gasPrice,
      chainId: quantity(CHAIN_ID),
      nonce: quantity(it.nonce),
      gas: quantity(it.gas),
      maxFeePerGas: quantity(MAX_FEE),
      maxPriorityFeePerGas: quantity(it.tip),
      value: quantity(it.value),
      input: `0x${it.input}`,
      accessList: [],
      v: quantity(it.yParity),
      yParity: quantity(it.yParity),
      r: quantity(it.r),
      s: quantity(it.s),
    };
    const logs = it.logs.map(({ address, topics, data }) => ({
      address: `0x${address}`,
      topics: topics.map((topic) => `0x${topic}`),
      data: `0x${data}`,
      blockHash,
      blockNumber,
      transactionHash,
      transactionIndex,
      logIndex: quantity(logIndex++),
      removed: false,
    }));
    const receipt = {
      blockHash,
      blockNumber,
      transactionHash,
      transactionIndex,
      type,
      from,
      to,
      contractAddress: null,
      status: quantity(SUCCESS),
      gasUsed: quantity(it.gas),
      cumulativeGasUsed: quantity(gasUsed),
      effectiveGasPrice: gasPrice,
      logsBloom: `0x${bloomOfAll([it])}`,
      logs,
    };
    return { transaction, receipt };
  });
  const withdrawals = makeWithdrawals(Number(blockNumber) - FIRST_BLOCK).map((it) => ({
    index: quantity(it.index),
    validatorIndex: quantity(it.validatorIndex),
    address: `0x${it.address}`,
    amount: quantity(it.amount),
  }));
  const transactions = pairs.map(({ transaction }) => transaction);
  return {
    block: { ...header, totalDifficulty: "0x0", uncles: [], withdrawals, transactions },
    receipts: pairs.map(({ receipt }) => receipt),
  };
}
