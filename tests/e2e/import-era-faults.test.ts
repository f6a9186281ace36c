// Files of execution blocks that are cut, damaged or foreign.

import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import type { EntryType, EraFile } from "../../tools/era/e2store.ts";
import { type BlockParts, era1File, ereFile } from "../../tools/era/execution-files.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import { assertFailed, FAILURE, type Range, slotsIn } from "./support/commands.ts";
import {
  assertWarnedOnce,
  folderWith,
  type Import,
  importFiles,
  tryImport,
  warningsOf,
} from "./support/era/commands.ts";
import {
  cutIn,
  flippedIn,
  HUGE,
  renamed,
  withHugeChunk,
  withHugeEntry,
  withIndexWord,
  withOtherRoot,
} from "./support/era/damage.ts";
import { partsOf, SEPOLIA_ID } from "./support/era/execution.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { syncChain, syncRpc } from "./support/execution/commands.ts";
import { signed, TOKEN } from "./support/execution/entries.ts";
import { type ExecutionChain, makeChain } from "./support/execution/made-up-chain.ts";
import { asksForWholeBlock, serveExecution } from "./support/execution/node.ts";
import { sized } from "./support/execution/rlp-node.ts";
import { column } from "./support/rows.ts";
import { readExecutionTables } from "./support/tables.ts";

interface Format {
  write(network: string, blocks: BlockParts[]): EraFile;
  receipts: EntryType;
  index: EntryType;
}

const FORMATS: Record<string, Format> = {
  era1: { write: era1File, receipts: "receipts", index: "blockIndex" },
  ere: { write: ereFile, receipts: "slimReceipts", index: "componentIndex" },
};

const BLOCKS_PER_FILE = 3;

/** Which of a file's blocks are imported, and which one its warning names. */
interface Outcome {
  kept: number[];
  named?: number;
}

const NONE: Outcome = { kept: [] };
const ALL_BUT_SECOND: Outcome = { kept: [0, 2], named: 1 };
const UP_TO_THIRD: Outcome = { kept: [0, 1], named: 2 };

interface Source {
  file: EraFile;
  blocks: BlockParts[];
  /** The same numbers, of a chain with another id. */
  foreign: BlockParts[];
}

type Fault = [what: string, outcome: Outcome, reason: RegExp, spoil: (source: Source) => EraFile];

function faultsOf(format: Format): Fault[] {
  const { write, receipts, index } = format;
  const withPartOfFirst = (blocks: BlockParts[], part: keyof BlockParts) =>
    write("sepolia", blocks.with(1, { ...blocks[1], [part]: blocks[0][part] }));
  // biome-ignore format: one line a fault reads as a table
  const faults: Fault[] = [
    ["a flipped bit in a header", ALL_BUT_SECOND, /Snappy frame/, ({ file }) => flippedIn(file, ["header", 1])],
    ["a flipped bit in a body", ALL_BUT_SECOND, /Snappy frame/, ({ file }) => flippedIn(file, ["body", 1])],
    ["a flipped bit in receipts", ALL_BUT_SECOND, /Snappy frame/, ({ file }) => flippedIn(file, [receipts, 1])],
    ["another block's body", ALL_BUT_SECOND, /transactions/, ({ blocks }) => withPartOfFirst(blocks, "body")],
    ["another block's receipts", ALL_BUT_SECOND, /receipts/, ({ blocks }) => withPartOfFirst(blocks, "receiptList")],
    ["a header that unpacks to 4 GiB", ALL_BUT_SECOND, /Snappy frame has a wrong size/, ({ file }) => withHugeChunk(file, ["header", 1])],
    ["a cut in its last receipts", UP_TO_THIRD, /cut/, ({ file }) => cutIn(file, [receipts, 2])],
    ["an entry of 4 GiB", UP_TO_THIRD, /cut/, ({ file }) => withHugeEntry(file, [receipts, 2])],
    ["a cut in its index", { kept: [0, 1, 2] }, /cut/, ({ file }) => cutIn(file, [index])],
    ["an offset that is off by one", NONE, /index/, ({ file }) => withIndexWord(file, [index], 2, (old) => old + 1n)],
    ["a huge offset", NONE, /index/, ({ file }) => withIndexWord(file, [index], 1, HUGE)],
    ["a huge count", NONE, /index/, ({ file }) => withIndexWord(file, [index], -1, HUGE)],
    ["an index that starts a block late", NONE, /index/, ({ file }) => withIndexWord(file, [index], 0, (old) => old + 1n)],
    ["an index that starts at a huge number", NONE, /index/, ({ file }) => withIndexWord(file, [index], 0, HUGE)],
    ["a wrong accumulator", NONE, /accumulator/, ({ file }) => flippedIn(file, ["accumulator"])],
    ["a wrong total difficulty", NONE, /accumulator|difficulty/, ({ file }) => flippedIn(file, ["totalDifficulty", 1])],
    ["another root in its name", NONE, /name/, ({ file }) => withOtherRoot(file)],
    ["another network in its name", NONE, /mainnet|network/, ({ file }) => renamed(file, "sepolia", "mainnet")],
    ["transactions of another chain", NONE, /chain/, ({ foreign }) => write("sepolia", foreign)],
    ["no bytes", NONE, /it is empty/, ({ file }) => ({ ...file, bytes: Buffer.alloc(0) })],
    ["the bytes of a web page", NONE, /does not begin as an era file/, ({ file }) => ({ ...file, bytes: Buffer.from("<html>Not found</html>") })],
  ];
  const noReceipts: Fault = [
    "no receipts",
    NONE,
    /receipts/,
    ({ blocks }) => ereFile("sepolia", blocks, { receipts: false }),
  ];
  return format === FORMATS.ere ? [...faults, noReceipts] : faults;
}

/** Neighbours differ in their number of transactions, and so in their receipts. */
async function chainSignedFor(chainId: number, range: Range): Promise<ExecutionChain> {
  const entry = (nonce: number) => signed({ type: "legacy", chainId, nonce, to: TOKEN, gasPrice: 9n });
  const entriesOf = (number: number) => Promise.all(slotsIn([2 * number, 2 * number + 1 + (number % 2)]).map(entry));
  return sized(
    await makeChain(chainId, range, async (number) => ({ fork: "Frontier", entries: await entriesOf(number) })),
  );
}

/** The files at both ends are sound, and each between them has one fault. */
const LENGTH = (faultsOf(FORMATS.ere).length + 2) * BLOCKS_PER_FILE;
const rangeOfFile = (place: number): Range => [place * BLOCKS_PER_FILE, (place + 1) * BLOCKS_PER_FILE];
const [chain, foreignChain] = [await chainSignedFor(SEPOLIA_ID, [0, LENGTH]), await chainSignedFor(1, [0, LENGTH])];

for (const [extension, format] of Object.entries(FORMATS)) {
  describe(`in a folder of .${extension} files`, () => {
    const cases = faultsOf(format).map(([what, outcome, reason, spoil], place) => {
      const range = rangeOfFile(place + 1);
      const blocks = partsOf(chain, range);
      const file = spoil({ file: format.write("sepolia", blocks), blocks, foreign: partsOf(foreignChain, range) });
      return { what, reason, range, file, ...outcome };
    });
    const soundRanges: Range[] = [rangeOfFile(0), [rangeOfFile(cases.length + 1)[0], LENGTH]];
    const sound = soundRanges.map((range) => format.write("sepolia", partsOf(chain, range)));
    let result: Import;
    let stored: number[];

    before(async () => {
      const node = await serveExecution(chain);
      const notes = { name: "checksums.txt", bytes: Buffer.from("not an era file") };
      result = await tryImport([...sound, ...cases.map(({ file }) => file), notes], { rpc: node.url });
      stored = column((await readExecutionTables(result.store, ["blocks"])).blocks, "block_number").map(Number);
    });

    for (const { what, reason, range, file, kept, named } of cases) {
      test(`one with ${what} is named, and gives ${kept.length} of its blocks`, () => {
        const place = named === undefined ? [] : [new RegExp(`block ${range[0] + named}\\b`)];
        assertWarnedOnce(result, file, reason, ...place);
        assert.deepEqual(
          stored.filter((number) => slotsIn(range).includes(number)),
          kept.map((offset) => range[0] + offset),
        );
      });
    }

    test("the sound ones are imported, and a sync fetches only what is left", async () => {
      assert.equal(result.code, FAILURE, result.stderr);
      assert.match(
        result.stdout,
        new RegExp(`^blocks: ${stored.length} of blocks 0 to ${LENGTH - 1} .*; left for sync: `),
      );
      assert.deepEqual(
        sound.flatMap((file) => warningsOf(result, file)),
        [],
      );
      assert.doesNotMatch(result.stderr, /checksums/);
      assert.deepEqual(
        slotsIn(...soundRanges).filter((number) => !stored.includes(number)),
        [],
      );

      const node = await serveExecution(chain);
      await syncRpc(node, { store: result.store });
      const fetched = new Set(node.calls.filter(asksForWholeBlock).map(({ block }) => block));
      assert.deepEqual(fetched, new Set(slotsIn([0, LENGTH]).filter((number) => !stored.includes(number))));
      await assertHoldsChain(result.store, chain);
      await runSuccessfully(["verify", "--store", result.store]);
    });
  });
}

describe("the network of files", () => {
  const short = { ...chain, blocks: chain.blocks.slice(0, 6) };
  const unnamed = era1File("unknown", partsOf(short, [0, 3]));

  test("with an unknown name comes from a node, and is asked for without one", async () => {
    assertFailed(await tryImport([unnamed]), /--rpc/);
    const { store } = await importFiles([unnamed], { rpc: (await serveExecution(short)).url });
    await assertHoldsChain(store, short, { ranges: [[0, 3]] });
  });

  test("comes from the store before their names", async () => {
    const store = await syncChain(short, { "start-block": 3 });
    const foreign = era1File("mainnet", partsOf(foreignChain, [6, 9]));
    const result = await tryImport([unnamed, foreign], { store });
    assert.equal(result.code, FAILURE, result.stderr);
    assertWarnedOnce(result, foreign, /mainnet|network/);
    await assertHoldsChain(store, short);
  });
});

test("a folder with no era files, or a path that is not there, is no success", async () => {
  const folder = folderWith([{ name: "notes.txt", bytes: Buffer.from("none") }]);
  for (const path of [folder, `${folder}/sepolia-00000-643a00f7.era1`]) {
    const { code, stderr } = await tryImport(path);
    assert.ok(code === 1 || code === 2, stderr);
    assert.ok(stderr.includes(path), stderr);
    assert.match(stderr, /no \.era1, \.ere or \.era file/);
  }
});
