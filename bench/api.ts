// How fast the API finds a block or a transaction in a large store, and whether it bears a crowd: `node bench/api.ts`.

import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { type Server, send, startServer } from "../tests/e2e/support/api/server.ts";
import { eventually } from "../tests/e2e/support/follow-waiting.ts";
import { LOOK_UPS, runCrowd, type Sample, timeLookUps } from "./api/look-ups.ts";
import { type BenchStore, fill, openStores, settle, syncArguments, TRANSACTIONS_PER_BLOCK } from "./api/stores.ts";
import { FIRST_BLOCK } from "./chain/execution-block.ts";
import { keccak } from "./chain/keccak.ts";
import { makeTransactions } from "./chain/transactions.ts";
import { count, parsedOrExit } from "./flags.ts";
import { describeMachine } from "./machine.ts";
import { median } from "./median.ts";
import { type ExecutionNode, serveExecutionChain } from "./nodes/execution-node.ts";

const USAGE = "usage: node bench/api.ts [--transactions N] [--look-ups N] [--seconds N] [--keep FOLDER]";
const CLIENTS = 64;
const BLOCK_EVERY_MS = 1000;
const ERRORS_SHOWN = 5;
const LOG_SHOWN = 1000;

const { blocks, lookUps, seconds, keep } = parsedOrExit(USAGE, () => {
  const { values } = parseArgs({
    options: {
      transactions: { type: "string", default: "2000000" },
      "look-ups": { type: "string", default: "1000" },
      seconds: { type: "string", default: "30" },
      keep: { type: "string" },
    },
  });
  return {
    blocks: Math.ceil(count("transactions", values.transactions) / TRANSACTIONS_PER_BLOCK),
    lookUps: count("look-ups", values["look-ups"]),
    seconds: count("seconds", values.seconds),
    keep: values.keep,
  };
});

/** From the generator, so that a reply is checked against something other than the store. */
function anyTransaction(): Sample {
  const [position, index] = [randomInt(blocks), randomInt(TRANSACTIONS_PER_BLOCK)];
  const { encoded, from } = makeTransactions(position, TRANSACTIONS_PER_BLOCK)[index] ?? assert.fail();
  return { block: FIRST_BLOCK + position, index, hash: `0x${keccak(encoded)}`, from: `0x${from}` };
}

async function withServer<Result>(args: string[], work: (server: Server) => Promise<Result>): Promise<Result> {
  const server = await startServer(args);
  try {
    return await work(server);
  } finally {
    const { code, stderr } = await server.stop();
    if (code !== 0) console.error(`bench: chainkeep ended with ${code ?? "a signal"}:\n${stderr.slice(-LOG_SHOWN)}`);
  }
}

async function newestBlock(server: Server): Promise<number> {
  return JSON.parse(String((await send(server, "/v1/execution/blocks/latest")).bytes)).data?.block_number;
}

const line = (...cells: (string | number)[]) => `| ${cells.join(" | ")} |`;
const ms = (time = Number.NaN) => `${time.toFixed(1)} ms`;
const spread = (sorted: number[]) =>
  [median(sorted), sorted[Math.ceil(0.95 * sorted.length) - 1], sorted.at(-1)].map((time) => ms(time));

/** Each kind of look-up gets a new server, so that its first is cold. */
async function lookUpLines({ name, store }: BenchStore, samples: Sample[]): Promise<string[]> {
  const lines: string[] = [];
  for (const [title, kind] of Object.entries(LOOK_UPS)) {
    const timing = await withServer(["serve", "--store", store], ({ url }) => timeLookUps(url, kind, samples));
    lines.push(line(name, title, timing.sortedMs.length, ...spread(timing.sortedMs), ms(timing.firstMs), 0));
  }
  return lines;
}

function crowdLine(node: ExecutionNode, { name, store }: BenchStore, samples: Sample[]): Promise<string> {
  return withServer([...syncArguments(node, store), "--follow", "--serve"], async (server) => {
    const untilAtHead = () => eventually(async () => assert.equal(await newestBlock(server), node.grow(0)));
    await untilAtHead();
    const before = node.grow(0);
    const growing = setInterval(() => node.grow(1), BLOCK_EVERY_MS);
    const { sortedMs, errors } = await runCrowd(server.url, CLIENTS, seconds, samples);
    clearInterval(growing);
    const stored = (await newestBlock(server)) - before;
    await untilAtHead();
    for (const error of errors.slice(0, ERRORS_SHOWN)) console.error(`bench: ${name}: ${error}`);
    if (errors.length > 0) process.exitCode = 1;
    const title = `${CLIENTS} clients, mixed routes, while ${stored} blocks were stored`;
    return line(name, title, sortedMs.length + errors.length, ...spread(sortedMs), "", errors.length);
  });
}

/** A kept store has also the blocks that an earlier crowd saw arrive, and the node must not be behind it. */
async function blocksIn({ store }: BenchStore): Promise<number> {
  const newest = await withServer(["serve", "--store", store], newestBlock).catch(() => undefined);
  return newest === undefined ? 0 : newest + 1 - FIRST_BLOCK;
}

async function step<Result>(what: string, work: () => Result | Promise<Result>): Promise<Result> {
  console.error(`bench: ${what}`);
  const started = performance.now();
  const result = await work();
  console.error(`bench: that took ${((performance.now() - started) / 1000).toFixed(0)} s`);
  return result;
}

await using cleanup = new AsyncDisposableStack();
const folder = keep ? resolve(keep) : mkdtempSync(join(tmpdir(), "chainkeep-bench-"));
if (!keep) cleanup.defer(() => rmSync(folder, { recursive: true }));
const { stores, postgres } = cleanup.use(await openStores(folder));

const length = Math.max(blocks, ...(await Promise.all(stores.map(blocksIn))));
const node = await step(`making ${length} blocks`, () =>
  serveExecutionChain({ blocks: length, transactionsPerBlock: TRANSACTIONS_PER_BLOCK }),
);
cleanup.defer(() => node.close());
await step("filling the stores", () => fill(node, stores));
await step("letting PostgreSQL settle", () => settle(postgres));
const samples = await step("choosing transactions", () => Array.from({ length: lookUps + 1 }, anyTransaction));

const lines: string[] = [];
for (const store of stores) lines.push(...(await step(`${store.name}: look-ups`, () => lookUpLines(store, samples))));
for (const store of stores) lines.push(await step(`${store.name}: the crowd`, () => crowdLine(node, store, samples)));

const transactions = (length * TRANSACTIONS_PER_BLOCK).toLocaleString("en");
console.log(`${transactions} transactions in ${length.toLocaleString("en")} blocks, on ${describeMachine()}.\n`);
console.log(line("Store", "Request", "Count", "Median", "95th percentile", "Worst", "First, cold", "Errors"));
console.log(["|---|---|---:|---:|---:|---:|---:|---:|", ...lines].join("\n"));
