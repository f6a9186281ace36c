// Traces that disagree with their block are never stored, and an honest endpoint supplies them.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { assertFailed } from "./support/commands.ts";
import { PATIENT, withinBlocks } from "./support/execution/commands.ts";
import { assertSameTables } from "./support/rows.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { readExecutionTables } from "./support/tables.ts";
import type { FlatFrame, Frame, Tree } from "./support/traces/frames.ts";
import { inFlatDialect, makeTracedChain, STRANGER } from "./support/traces/made-up-chain.ts";
import {
  asksForTraces,
  readTraceTables,
  serveLiarAndHonest,
  serveTraces,
  syncTraces,
  type TracedChain,
  trySyncTraces,
} from "./support/traces/node.ts";
import { TRACE_TABLES, traceTablesOf } from "./support/traces/oracle.ts";

/** Changes the honest traces in place, or gives others. `earlier` are those of the block before. */
type Lie<Told> = [reason: RegExp, tell: (honest: Told[], earlier: Told[]) => unknown];

const [CALL, CREATION, FAILURE] = [0, 2, 3];

const inTop = (index: number, what: string, change: Partial<Frame>): Lie<Tree> => [
  new RegExp(`top frame has another ${what} `),
  (trees) => Object.assign(trees[index].result, change, { calls: [] }),
];
const inLogs = (change: (logs: Required<Frame>["logs"]) => unknown): Lie<Tree> => [
  /logs/,
  (trees) => change(trees[CALL].result.logs ?? []),
];
const withoutHashes = (trees: Tree[]): Tree[] => trees.map(({ result }) => ({ result }));
const replace = <Item>(items: Item[], others: Item[]): unknown => items.splice(0, items.length, ...others);
const swapped = <Item>([first, second, ...rest]: Item[]): Item[] => [second, first, ...rest];
const OUT_OF_PLACE = /another tree in the place/;

const IN_EITHER: Record<string, Lie<Tree>> = {
  "no trees": [/no tree for transaction 0/, (trees) => trees.splice(0)],
  "a dropped first tree": [OUT_OF_PLACE, (trees) => trees.shift()],
  "a dropped last tree": [/no tree for transaction 3/, (trees) => trees.pop()],
  "a tree in place of the next": [OUT_OF_PLACE, (trees) => trees.copyWithin(1, 0, 1)],
  "a repeated last tree": [/more trees/, (trees) => trees.push(trees[FAILURE])],
  "two swapped trees": [OUT_OF_PLACE, (trees) => replace(trees, swapped(trees))],
  "another block's trees": [OUT_OF_PLACE, (trees, earlier) => replace(trees, earlier)],
  "another block's tree under the right hash": [
    /top frame has another/,
    (trees, earlier) => Object.assign(trees[CALL], { result: earlier[CALL].result }),
  ],
  "another type": inTop(CALL, "type", { type: "DELEGATECALL" }),
  "another sender": inTop(CALL, "sender", { from: STRANGER }),
  "another recipient": inTop(CALL, "recipient", { to: STRANGER }),
  "another created address": inTop(CREATION, "recipient", { to: STRANGER }),
  "another value": inTop(CALL, "value", { value: "0x1" }),
  "another input": inTop(CALL, "input", { input: "0xff" }),
  "more gas": inTop(CALL, "gas", { gas: "0xffffff" }),
  "a failure for a success": inTop(CALL, "outcome", { error: "execution reverted" }),
  "a success for a failure": inTop(FAILURE, "outcome", { error: undefined }),
  "an inner call from a stranger": [
    /not from the account/,
    (trees) => Object.assign(trees[CALL].result.calls?.[1] ?? {}, { from: STRANGER }),
  ],
  "an inner creation at another address": [
    /is no address that/,
    (trees) => Object.assign(trees[CREATION].result.calls?.[0] ?? {}, { to: STRANGER }),
  ],
};

const IN_CALL_TRACER: Record<string, Lie<Tree>> = {
  "two swapped trees with no hashes": [/top frame/, (trees) => replace(trees, withoutHashes(swapped(trees)))],
  "another gas used": inTop(CALL, "gas used", { gasUsed: "0x5208" }),
  "a log with other data": inLogs((logs) => Object.assign(logs[0], { data: "0xff" })),
  "a log with another topic": inLogs((logs) => Object.assign(logs[0], { topics: logs[0].topics.toReversed() })),
  "a log of another address": inLogs((logs) => Object.assign(logs[0], { address: STRANGER })),
  "a dropped log": inLogs((logs) => logs.pop()),
  "one tree without its logs": inLogs((logs) => logs.splice(0)),
  "two swapped logs": inLogs((logs) =>
    replace(logs, [
      { ...logs[1], position: "0x0" },
      { ...logs[0], position: "0x1" },
    ]),
  ),
};

const MISSHAPEN = /subtraces|traceAddress|place|lacks|frames/;

const IN_TRACE_BLOCK: Record<string, Lie<FlatFrame>> = {
  "a dropped frame with a child": [MISSHAPEN, (frames) => frames.splice(1, 1)],
  "a dropped innermost frame": [MISSHAPEN, (frames) => frames.splice(2, 1)],
  "a dropped last frame of a tree": [MISSHAPEN, (frames) => frames.splice(3, 1)],
  "a dropped last frame of the block": [MISSHAPEN, (frames) => frames.pop()],
  "a repeated inner frame": [MISSHAPEN, (frames) => frames.splice(3, 0, frames[3])],
  "another block's hash": [
    /traces of the block/,
    (frames, [{ blockHash }]) => frames.map((frame) => Object.assign(frame, { blockHash })),
  ],
};

const [FIRST, LAST] = [1, 2];
const nested = await makeTracedChain(LAST + 1);
const flat = inFlatDialect(nested);

function lying<Told>(chain: TracedChain, tell: Lie<Told>[1]): TracedChain {
  const copy: TracedChain = JSON.parse(JSON.stringify(chain));
  tell(copy.blocks[LAST].traces as Told[], copy.blocks[FIRST].traces as Told[]);
  return copy;
}

const retold = <Told>(lies: Record<string, Lie<Told>>, chainOf: (tell: Lie<Told>[1]) => TracedChain) =>
  Object.entries(lies).map(([name, [reason, tell]]) => ({ name, reason, chain: chainOf(tell) }));

const DIALECTS = {
  callTracer: { honest: nested, liars: retold({ ...IN_EITHER, ...IN_CALL_TRACER }, (tell) => lying(nested, tell)) },
  trace_block: {
    honest: flat,
    liars: [
      ...retold(IN_EITHER, (tell) => inFlatDialect(lying(nested, tell))),
      ...retold(IN_TRACE_BLOCK, (tell) => lying(flat, tell)),
    ],
  },
};

for (const [dialect, { honest, liars }] of Object.entries(DIALECTS)) {
  describe(`from ${dialect}`, () => {
    const store = scratchDirectory();
    const flags = { ...withinBlocks([LAST, LAST + 1]), store };

    for (const { name, reason, chain } of liars) {
      test(`a reply with ${name} is refused`, async () => {
        assertFailed(await trySyncTraces(await serveTraces(chain), flags), reason);
      });
    }

    test("none of those left a row", async () => {
      const left = await readExecutionTables(store, [...TRACE_TABLES, "raw_traces"]);
      assert.deepEqual(Object.values(left).flat(), []);
    });

    test("an honest second endpoint heals that store, and new ones", async () => {
      const someLiars = liars.filter(({ name }) => /dropped last|another value|swapped logs/.test(name));
      for (const [index, { name, chain }] of someLiars.entries()) {
        const nodes = await serveLiarAndHonest(honest, LAST, chain.blocks[LAST].traces);
        const healed = await syncTraces(nodes, { ...flags, ...PATIENT, store: index === 0 ? store : undefined });
        assert.ok(
          nodes.every(({ calls }) => calls.some(asksForTraces)),
          `after ${name}, only one node was asked`,
        );
        assertSameTables(await readTraceTables(healed), traceTablesOf([nested.blocks[LAST]]));
      }
    });
  });
}
