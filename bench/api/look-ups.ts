// Times look-ups one after another, and counts the errors of many clients at once.

import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { Agent, get, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";

/** A transaction that the chain is known to have. */
export interface Sample {
  block: number;
  index: number;
  hash: string;
  from: string;
}

export interface Timing {
  /** Of the first request to a new server. The others leave it out. */
  firstMs: number;
  sortedMs: number[];
}

export interface Crowd {
  sortedMs: number[];
  errors: string[];
}

interface Data {
  block_number: number;
  transaction_hash: string;
  transactions: { transaction_hash: string }[];
}

/** Gives the time to the reply's last byte. */
async function timeReply(url: string, agent: Agent): Promise<{ ms: number; body: string }> {
  const started = performance.now();
  const reply = await new Promise<IncomingMessage>((resolve, reject) =>
    get(url, { agent }, resolve).on("error", reject),
  );
  const body = await text(reply);
  const ms = performance.now() - started;
  if (reply.statusCode !== 200) throw new Error(`${url}: ${reply.statusCode} ${body}`);
  return { ms, body };
}

export const LOOK_UPS = {
  "block by number": {
    path: ({ block }: Sample) => `/v1/execution/blocks/${block}`,
    hashIn: (data: Data, { index }: Sample) => data.transactions[index]?.transaction_hash,
  },
  "transaction by hash": {
    path: ({ hash }: Sample) => `/v1/execution/transactions/${hash}`,
    hashIn: (data: Data) => data.transaction_hash,
  },
};

export type LookUp = (typeof LOOK_UPS)[keyof typeof LOOK_UPS];

async function lookUp(url: string, agent: Agent, { path, hashIn }: LookUp, sample: Sample): Promise<number> {
  const { ms, body } = await timeReply(url + path(sample), agent);
  const { data } = JSON.parse(body) as { data: Data };
  assert.deepEqual([data.block_number, hashIn(data, sample)], [sample.block, sample.hash]);
  return ms;
}

export async function timeLookUps(url: string, kind: LookUp, samples: readonly Sample[]): Promise<Timing> {
  const agent = new Agent({ keepAlive: true });
  const times: number[] = [];
  for (const sample of samples) times.push(await lookUp(url, agent, kind, sample));
  agent.destroy();
  const [firstMs = Number.NaN, ...rest] = times;
  return { firstMs, sortedMs: rest.sort((a, b) => a - b) };
}

const OTHER_PATHS: ((sample: Sample) => string)[] = [
  () => "/v1/status",
  () => "/v1/changes?order=desc&limit=10",
  () => "/v1/execution/blocks/latest",
  ({ block }) => `/v1/execution/logs?start=${block}&end=${block + 10}`,
  ({ block, from }) => `/v1/execution/addresses/${from}/transactions?start=${block}&limit=10`,
  ({ from }) => `/v1/execution/addresses/${from}/transfers?order=desc&limit=10`,
  ({ block }) => `/v1/tables/execution/blocks?start=${block}&format=arrow`,
];

/** Each client keeps one connection, and asks again as soon as it has its answer. */
export async function runCrowd(
  url: string,
  clients: number,
  seconds: number,
  samples: readonly Sample[],
): Promise<Crowd> {
  const requests = [
    ...Object.values(LOOK_UPS).map((kind) => (agent: Agent, sample: Sample) => lookUp(url, agent, kind, sample)),
    ...OTHER_PATHS.map(
      (path) => async (agent: Agent, sample: Sample) => (await timeReply(url + path(sample), agent)).ms,
    ),
  ];
  const anyOf = <Item>(items: readonly Item[]): Item => items[randomInt(items.length)] ?? assert.fail();
  const end = performance.now() + seconds * 1000;
  const times: number[] = [];
  const errors: string[] = [];
  async function client(): Promise<void> {
    const agent = new Agent({ keepAlive: true });
    while (performance.now() < end) {
      try {
        times.push(await anyOf(requests)(agent, anyOf(samples)));
      } catch (error) {
        errors.push((error as Error).message);
      }
    }
    agent.destroy();
  }
  await Promise.all(Array.from({ length: clients }, client));
  return { sortedMs: times.sort((a, b) => a - b), errors };
}
