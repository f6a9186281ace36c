// A token's transfers as decoded rows: from a node, against cryo, and from a store with no node.

import { scratchDirectory } from "../../tests/e2e/support/scratch.ts";
import { select, sourceOf } from "../../tests/e2e/support/tables.ts";
import { TOKEN, TRANSFER_TOPIC } from "../chain/token.ts";
import { timeSync } from "../contenders/chainkeep.ts";
import {
  decodeStoredLogs,
  reprocessEvents,
  syncEvents,
  tableOf,
  timeEventSync,
} from "../contenders/chainkeep-events.ts";
import { CRYO_VERSION, cryoEvents } from "../contenders/cryo.ts";
import type { Range } from "../nodes/node.ts";
import { serveTokenChain, type TokenNode, WINDOW } from "../nodes/token-node.ts";
import type { Options } from "../options.ts";
import { type Contender, type Result, race } from "../race.ts";
import { atMost, type Outcome, type Scenario } from "./scenario.ts";

/** The digits of a `uint256`, with `0x`. */
const WORD_LENGTH = 66;

function metered(node: TokenNode, contender: Contender): Contender {
  return {
    ...contender,
    async run() {
      node.takeTraffic();
      return { ...(await contender.run()), traffic: node.takeTraffic() };
    },
  };
}

/** Contenders that agree with each other could still all be short. */
function expectEvents({ name, runs }: Result, table: string, expected: number): void {
  const wrong = runs.find(({ rows }) => rows[table] !== expected);
  if (wrong) throw new Error(`${name} stored ${wrong.rows[table]} events of ${expected}`);
}

async function fromNode(node: TokenNode, options: Options): Promise<Outcome> {
  const range: Range = { layer: "execution", url: node.url, start: node.start, length: options.eventBlocks };
  const token = { name: "token", address: TOKEN };
  const settings = { ...options.cryoLogSettings, inner_request_size: WINDOW };
  const peer = await cryoEvents(range, token, settings);
  const synced = scratchDirectory();
  await timeEventSync(range, token, synced);
  const { ours, cryo, again } = await race(
    {
      ours: metered(node, syncEvents(range, token)),
      cryo: peer && metered(node, peer),
      again: reprocessEvents(range, token, synced),
    },
    options,
  );
  const events = [ours, cryo, again].filter((result) => result !== undefined);
  for (const result of events) expectEvents(result, tableOf(token), node.transfers);
  const downloadOf = ({ traffic }: Result): number => traffic?.bytes ?? Number.NaN;
  return {
    results: [],
    events,
    targets: [
      {
        work: "A token's transfers, decoded, to Parquet",
        aim: "at most cryo's CPU, and 1.2 times its download",
        ratios: cryo
          ? [
              atMost(1, ours.cpuSeconds / cryo.cpuSeconds, "of cryo's CPU"),
              atMost(1.2, downloadOf(ours) / downloadOf(cryo), "times its download"),
            ]
          : [],
      },
    ],
    notes: [
      `The node of a token's logs serves made-up transfers, with timestamps, for at most ${WINDOW} blocks a call.`,
      cryo
        ? `For events, cryo ${CRYO_VERSION}, from its wheel, with \`${JSON.stringify(settings)}\`.`
        : `cryo ${CRYO_VERSION} did not install.`,
    ],
  };
}

/** How many ERC-20 transfers each contract has logged, the busiest first. */
async function countTransfers(store: string): Promise<{ address: string; count: number }[]> {
  const rows = await select(
    store,
    `SELECT address, count(*) AS total FROM ${sourceOf(store, "logs", "execution")}
     WHERE topic0 = '${TRANSFER_TOPIC}' AND topic2 IS NOT NULL AND topic3 IS NULL AND length(data) >= ${WORD_LENGTH}
     GROUP BY address ORDER BY total DESC, address`,
  );
  return rows.map(({ address, total }) => ({ address: String(address), count: Number(total) }));
}

async function fromStoredBlocks(range: Range, options: Options): Promise<Result[]> {
  const store = scratchDirectory();
  await timeSync(range, ["--no-raw", "--skip-senders"], store);
  const counts = await countTransfers(store);
  const [top] = counts;
  if (!top) throw new Error("the blocks have no transfers");
  const [busiest, every] = [
    { name: "busiest", address: top.address },
    { name: "every", address: "any" },
  ];
  const { one, all } = await race(
    { one: decodeStoredLogs(range, busiest, store), all: decodeStoredLogs(range, every, store) },
    options,
  );
  const total = counts.reduce((sum, { count }) => sum + count, 0);
  expectEvents(one, tableOf(busiest), top.count);
  expectEvents(all, tableOf(every), total);
  return [one, all];
}

export const events: Scenario = async (nodes, options) => {
  console.error(`bench: starting a node with a token's logs in ${options.eventBlocks} blocks`);
  const node = await serveTokenChain(options.eventBlocks);
  const outcome = await fromNode(node, options).finally(() => node.close());
  const stored = await fromStoredBlocks(await nodes.range("execution", options.lengths.execution), options);
  return { ...outcome, events: [...(outcome.events ?? []), ...stored] };
};
