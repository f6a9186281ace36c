// A chain that geth itself builds, in blocks of mainnet's size that repeat no transaction, and its export to files.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Hex, pad, parseEther, parseGwei, toEventSelector, toHex } from "viem";
import { eventually } from "../../tests/e2e/support/follow-waiting.ts";
import { blockNumberAt, rpcClient } from "../../tools/devnet/json-rpc.ts";
import { callEmitting, LOG_EMITTER_CODE } from "../../tools/devnet/log-emitter.ts";
import { devGenesis } from "../../tools/interop/geth.ts";
import { cached } from "../cache.ts";
import { Dice } from "../chain/dice.ts";
import { runGeth, startGeth } from "./process.ts";

const TRANSACTIONS_PER_BLOCK = 180;
/** `geth --dev` finalizes each block whose number is a multiple of this. */
const EPOCH = 32;
/** With its default cache, geth reserves 2 GB of disk for logs. */
const SMALL_CACHE = "--cache=128";
const GAS_LIMIT = 60_000_000;
/** The account that `geth --dev` unlocks. */
const SENDER = "0x71562b71999873db5b286df957af199ec94617f7";
const EMITTER = `0x${"e1".repeat(20)}`;
const EVENTS = [
  { topic: toEventSelector("Transfer(address,address,uint256)"), words: 1 },
  { topic: toEventSelector("Swap(address,uint256,uint256,uint256,uint256,address)"), words: 4 },
];
const FEES = { gas: toHex(100_000), maxFeePerGas: toHex(parseGwei("20")), maxPriorityFeePerGas: toHex(parseGwei("1")) };

export interface GethChain {
  /** geth's data folder. Give geth a copy, as it writes to it. */
  data: string;
  /** What `geth export-history` wrote. */
  files: string;
}

function emitterCall(dice: Dice): Hex {
  const address = () => pad(`0x${dice.digits(20)}`);
  return callEmitting(
    EVENTS.map(({ topic, words }) => ({ topics: [topic, address(), address()], data: `0x${dice.digits(32 * words)}` })),
  );
}

/** The last nonce goes first, so that all become ready at once, which is when geth seals a block. */
async function sendTogether(url: string, transactions: readonly object[]): Promise<void> {
  const calls = transactions.map((it, id) => ({ jsonrpc: "2.0", id, method: "eth_sendTransaction", params: [it] }));
  const headers = { "content-type": "application/json" };
  const reply = await fetch(url, { method: "POST", headers, body: JSON.stringify(calls.reverse()) });
  const refusal = ((await reply.json()) as { error?: { message: string } }[]).find(({ error }) => error);
  if (refusal) throw new Error(`geth refused a transaction: ${refusal.error?.message}`);
}

/** Fills the blocks before `length`, and adds small ones until those are finalized. geth may seal an empty one too. */
async function grow(url: string, length: number): Promise<void> {
  const rpc = rpcClient(url);
  const dice = new Dice("geth");
  let nonce = 0;
  const call = () => ({ ...FEES, from: SENDER, to: EMITTER, nonce: toHex(nonce++), input: emitterCall(dice) });
  for (let head = 0; head < EPOCH * Math.ceil(length / EPOCH); head = await blockNumberAt(rpc, "latest")) {
    await sendTogether(url, Array.from({ length: head + 1 < length ? TRANSACTIONS_PER_BLOCK : 1 }, call));
    await eventually(async () => {
      assert.equal(Number(await rpc("eth_getTransactionCount", SENDER, "latest")), nonce, "geth sealed no block");
    });
  }
}

async function initialize(program: string, data: string): Promise<void> {
  const genesis = await devGenesis(program);
  const alloc = {
    ...genesis.alloc,
    [SENDER]: { balance: toHex(parseEther("1000000")) },
    [EMITTER]: { balance: "0x0", code: LOG_EMITTER_CODE },
  };
  const file = join(data, "genesis.json");
  mkdirSync(data);
  writeFileSync(file, JSON.stringify({ ...genesis, gasLimit: toHex(GAS_LIMIT), alloc }));
  await runGeth(program, [`--datadir=${data}`, SMALL_CACHE, "init", file]);
}

const partsOf = (folder: string): GethChain => ({ data: join(folder, "data"), files: join(folder, "files") });

/** The files hold the blocks from 0 to before `length`. */
export async function gethChain(program: string, length: number): Promise<GethChain> {
  const folder = await cached(`${basename(dirname(program))}-${length}-blocks`, async (empty) => {
    const { data, files } = partsOf(empty);
    await initialize(program, data);
    {
      const flags = [`--miner.gaslimit=${GAS_LIMIT}`, `--txpool.accountqueue=${TRANSACTIONS_PER_BLOCK}`];
      await using geth = await startGeth(program, data, [SMALL_CACHE, ...flags]);
      await grow(geth.url, length);
    }
    const exporting = ["export-history", "--era.format=ere", files, "0", String(length - 1)];
    await runGeth(program, [`--datadir=${data}`, SMALL_CACHE, ...exporting]);
  });
  return partsOf(folder);
}
