// `--wire rlp` with nodes that lack RLP, get it wrong or have pruned it, and on chains for which it is not asked.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { concat, fromRlp, type Hex, toRlp, zeroHash } from "viem";
import { hexFromLabel } from "../../tools/devnet/bytes.ts";
import { jsonReply } from "../../tools/devnet/proxy.ts";
import { assertFailed, assertRefused, BAD_USAGE, type Flags, slotsIn } from "./support/commands.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { syncRpc, trySyncRpc, withinBlocks } from "./support/execution/commands.ts";
import { CHAIN_IDS } from "./support/execution/made-up-chain.ts";
import { type Answer, asksForWholeBlock, type Call, NULL, type Quirks, refusal } from "./support/execution/node.ts";
import { executionTablesOf } from "./support/execution/oracle.ts";
import { type RlpBlock, type RlpItem, resealed, rlpOf } from "./support/execution/rlp-blocks.ts";
import {
  asksForRlp,
  assertKeptAsRlp,
  formsAskedOf,
  makeRlpChain,
  numbersKeptAsRlp,
  RAW_BLOCK,
  RAW_RECEIPTS,
  RLP,
  type RlpChain,
  serveRlp,
} from "./support/execution/rlp-node.ts";
import { assertSameTables, EXECUTION_TABLES } from "./support/rows.ts";
import { proxyTo } from "./support/servers.ts";
import { readExecutionTables } from "./support/tables.ts";

const LENGTH = 32;
const ALL = slotsIn([0, LENGTH]);
const WORKERS = 2;
/** Three refusals are believed, another worker may be asking just then, and of eight chunks the fourth after them tries again. */
const MOST_WASTED = 3 + (WORKERS - 1) + 1;

const chain = await makeRlpChain([0, LENGTH]);

/** The store must hold the whole chain. Gives its raw rows. */
async function rawRowsOf(store: string, { blocks }: RlpChain = chain) {
  const tables = await readExecutionTables(store, [...EXECUTION_TABLES, "raw_blocks"]);
  assertSameTables(tables, await executionTablesOf(blocks));
  return tables.raw_blocks;
}

describe("JSON is asked, after a few calls in vain, of a node that answers the raw methods with", () => {
  const error = (id: number | null) => ({ jsonrpc: "2.0", id, ...refusal(-32000, "not allowed") });
  const REPLIES = {
    "HTTP 403": () => ({ status: 403, body: "Forbidden" }),
    "HTTP 500": () => jsonReply(500, error(null)),
    "an error of its own": () => undefined,
  };

  for (const [what, reply] of Object.entries(REPLIES)) {
    test(what, async () => {
      const honest = await serveRlp(chain, { answer: (call) => asksForRlp(call) && refusal(-32000, "not allowed") });
      const node = await proxyTo(honest, ({ body }, forward) => (body.includes("debug_") && reply()) || forward());
      const store = await syncRpc(node, { ...RLP, workers: WORKERS, "chunk-size": 4 });
      assert.deepEqual(numbersKeptAsRlp(await rawRowsOf(store)), []);
      const wasted = node.requests.flatMap(({ body }) => String(body).match(/debug_getRaw/g) ?? []).length;
      assert.ok(wasted >= 1 && wasted <= MOST_WASTED, `${wasted} calls were wasted`);
    });
  }

  test("the error for an unknown method", async () => {
    const node = await serveRlp(chain, { answer: (call) => asksForRlp(call) && refusal(-32601, "no such method") });
    const { code, stderr } = await trySyncRpc(node, { "no-raw": true, workers: WORKERS, "chunk-size": 4 });
    assert.equal(code, 0, stderr);
    assert.deepEqual(formsAskedOf(node), { json: ALL, rlp: [] });
    assert.ok(node.calls.filter(asksForRlp).length <= MOST_WASTED);
  });
});

test("a node that has raw receipts and no raw blocks is asked for JSON", async () => {
  const node = await serveRlp(chain, { answer: ({ method }) => method === RAW_BLOCK && refusal(-32601, "no method") });
  assert.deepEqual(numbersKeptAsRlp(await rawRowsOf(await syncRpc(node, RLP))), []);
});

describe("wrong RLP", () => {
  const [HEADER, TRANSACTIONS, UNCLES, WITHDRAWALS] = [0, 1, 2, 3];
  const [STATE_ROOT, VALUE, AMOUNT, STATUS, GAS, LOGS] = [3, 4, 3, 0, 1, 3];

  function replacedIn(item: RlpItem, [index, ...deeper]: number[], value?: RlpItem): RlpItem {
    const list = item as RlpItem[];
    const replacement = deeper.length > 0 ? replacedIn(list[index], deeper, value) : value;
    return list.toSpliced(index, 1, ...(replacement === undefined ? [] : [replacement]));
  }
  /** With no value, the item at `path` is left out. */
  const replaced = (rlp: Hex, path: number[], value?: RlpItem): Hex =>
    toRlp(replacedIn(fromRlp(rlp) as RlpItem, path, value));

  type Lie = (honest: RlpBlock) => { block?: unknown; receipts?: unknown };
  const inBlock =
    (path: number[], value?: RlpItem): Lie =>
    ({ block }) => ({ block: replaced(block, path, value) });
  const inReceipt =
    (path: number[], value?: RlpItem): Lie =>
    ({ receipts }) => ({ receipts: receipts.with(1, replaced(receipts[1], path, value)) });
  const anotherHeader = inBlock([HEADER, STATE_ROOT], hexFromLabel("another state", 32));
  const first = rlpOf(chain.blocks[0]);

  const LIES: Record<string, Lie> = {
    "a changed transaction": inBlock([TRANSACTIONS, 1, VALUE], "0x02"),
    "a missing transaction": inBlock([TRANSACTIONS, 2]),
    "an added uncle": inBlock([UNCLES, 0], fromRlp(first.header) as RlpItem),
    "a changed withdrawal": inBlock([WITHDRAWALS, 0, AMOUNT], "0x01"),
    "no list of withdrawals": inBlock([WITHDRAWALS]),
    "an item after the withdrawals": inBlock([WITHDRAWALS + 1], []),
    "bytes after the block": ({ block }) => ({ block: concat([block, "0x00"]) }),
    "a block that is cut short": ({ block }) => ({ block: block.slice(0, -2) }),
    "no bytes": () => ({ block: "0x" }),
    "text that is not hex": ({ block }) => ({ block: `${block.slice(0, -2)}zz` }),
    "an object for a block": () => ({ block: chain.blocks[0].block }),
    "a changed status": inReceipt([STATUS], "0x"),
    "changed gas": inReceipt([GAS], "0xea61"),
    "a missing log": inReceipt([LOGS, 0]),
    "a missing receipt": ({ receipts }) => ({ receipts: receipts.slice(0, -1) }),
    "an added receipt": ({ receipts }) => ({ receipts: [...receipts, receipts[0]] }),
    "bytes after a receipt": ({ receipts }) => ({ receipts: receipts.with(2, concat([receipts[2], "0x01"])) }),

    "another block's receipts": () => ({ receipts: first.receipts }),
    "another block": () => first,
  };

  function telling(lies: Map<number, Lie>, { blocks }: RlpChain = chain): (call: Call) => Answer | false {
    return (call) => {
      const [lie, fetched] = [lies.get(Number(call.block)), blocks[Number(call.block)]];
      const told = asksForRlp(call) && lie ? lie(rlpOf(fetched, fetched.uncles)) : {};
      const result = call.method === RAW_RECEIPTS ? told.receipts : told.block;
      return result !== undefined && { result };
    };
  }

  for (const [what, lie] of Object.entries(LIES)) {
    test(`with ${what} is not stored, and only that block is fetched as JSON`, async () => {
      const node = await serveRlp(chain, { answer: telling(new Map([[2, lie]])) });
      const store = await syncRpc(node, { ...RLP, ...withinBlocks([1, 4]), workers: 1 });
      assert.deepEqual(formsAskedOf(node), { rlp: [1, 2, 3], json: [2] });
      const { raw_blocks } = await readExecutionTables(store, ["raw_blocks"]);
      assert.deepEqual(numbersKeptAsRlp(raw_blocks), [1, 3]);
    });
  }

  test("fails the run if the node's JSON is wrong too", async () => {
    const { block } = chain.blocks[2];
    const wrongRlp = telling(new Map([[2, LIES["a changed withdrawal"]]]));
    const node = await serveRlp(chain, {
      answer: (call) =>
        wrongRlp(call) || (call.block === 2 && asksForWholeBlock(call) && { result: { ...block, withdrawals: [] } }),
    });
    const run = await trySyncRpc(node, { ...RLP, strict: true, ...withinBlocks([0, 4]) });
    assertFailed(run, /block 2\b.*withdrawals/);
    await assertHoldsChain(run.store, chain, { ranges: [] });
  });

  // Such a block is sound in itself, as RLP does not tell the hash that a block should have.
  for (const [where, number] of Object.entries({
    "inside a chunk": 1,
    "at a chunk's end": 3,
    "at the range's end": 7,
  })) {
    test(`with a changed header ${where} is not stored`, async () => {
      const node = await serveRlp(chain, { answer: telling(new Map([[number, anotherHeader]])) });
      const store = await syncRpc(node, { ...RLP, ...withinBlocks([0, 8]), "chunk-size": 4, workers: 1 });
      await assertHoldsChain(store, chain, { ranges: [[0, 8]] });
    });
  }

  test("with a changed header at the node's head is not stored", async () => {
    const short = { ...chain, blocks: chain.blocks.slice(0, 4) };
    const node = await serveRlp(short, { answer: telling(new Map([[3, anotherHeader]])) });
    await assertHoldsChain(await syncRpc(node, RLP), short);
  });

  test("with a changed or a missing uncle is not stored, and the right uncles are", async () => {
    const { id, blocks: plain } = await makeRlpChain([0, 4], CHAIN_IDS.unknown, { fork: "London" });
    const uncles = ["first", "second"].map((name) => ({ ...plain[0].block, miner: hexFromLabel(name, 20) }));
    const told: RlpChain = { id, blocks: [] };
    for (const fetched of plain) {
      told.blocks.push(resealed(fetched, { parentHash: told.blocks.at(-1)?.block.hash ?? zeroHash }, uncles));
    }
    const lies = new Map([
      [2, inBlock([UNCLES, 1, STATE_ROOT], zeroHash)],
      [3, inBlock([UNCLES, 1])],
    ]);
    const raw = await rawRowsOf(await syncRpc(await serveRlp(told, { answer: telling(lies, told) }), RLP), told);
    assertKeptAsRlp(raw, told.blocks.slice(0, 2));
  });
});

describe("--wire rlp", () => {
  const STRANGE_ID = 987_654;
  const CASES: [what: string, id: number, form: "json" | "rlp", flags?: Flags][] = [
    ["an OP rollup", CHAIN_IDS.base, "json", { strict: true }],
    ["Arbitrum", CHAIN_IDS.arbitrum, "json"],
    ["Polygon", CHAIN_IDS.polygon, "json"],
    ["an unknown chain", STRANGE_ID, "json"],
    ["an unknown chain with --strict", STRANGE_ID, "rlp", { strict: true }],
    ["anvil's own chain id", 31_337, "rlp"],
    ["a store without senders", CHAIN_IDS.unknown, "rlp", { "skip-senders": true }],
  ];
  for (const [what, id, form, flags] of CASES) {
    test(`asks ${form === "json" ? "JSON, and says so," : "RLP"} for ${what}`, async () => {
      const node = await serveRlp({ id, blocks: chain.blocks.slice(0, 3) });
      const { code, stderr } = await trySyncRpc(node, { ...RLP, workers: 1, ...flags });
      assert.equal(code, 0, stderr);
      assert.deepEqual(formsAskedOf(node), { json: [], rlp: [], [form]: [0, 1, 2] });
      assert.equal(node.calls.some(asksForRlp), form === "rlp");
      assert.equal(stderr.includes("JSON"), form === "json", stderr);
    });
  }
});

test("a wire that does not exist is bad usage", async () => {
  assertRefused(await trySyncRpc(await serveRlp(chain), { wire: "ssz,xml" }), /--wire/, BAD_USAGE);
});

describe("a node that has pruned its history gives the rest as RLP, and the message names an import, if it answers", () => {
  const OLDEST = 6;
  const PRUNED: Record<string, NonNullable<Quirks["answer"]>> = {
    "with error 4444": () => refusal(4444, "pruned history unavailable"),
    "with nothing": ({ method }) => (method === RAW_BLOCK ? { result: "0x" } : NULL),
  };
  for (const [how, answer] of Object.entries(PRUNED)) {
    test(how, async () => {
      const node = await serveRlp(chain, { answer: (call) => Number(call.block) < OLDEST && answer(call) });
      const run = await trySyncRpc(node, { ...RLP, ...withinBlocks([0, 12]) });
      assertFailed(run, new RegExp(`no blocks before block ${OLDEST}`));
      assert.match(run.stderr, /chainkeep import --from/);
      const blocks = chain.blocks.slice(OLDEST, 12);
      assertKeptAsRlp(await rawRowsOf(run.store, { ...chain, blocks }), blocks);
    });
  }
});
