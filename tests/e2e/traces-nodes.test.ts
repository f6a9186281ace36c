// Nodes that lack a trace method or an old state, or whose tracer runs out of time.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { assertFailed, slotsIn } from "./support/commands.ts";
import { PATIENT } from "./support/execution/commands.ts";
import { type Answer, type Call, type ExecutionNode, refusal, times } from "./support/execution/node.ts";
import { runOn } from "./support/repair/findings.ts";
import { assertSameTables } from "./support/rows.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { readExecutionTables } from "./support/tables.ts";
import type { Tree } from "./support/traces/frames.ts";
import { inFlatDialect, makeTracedChain } from "./support/traces/made-up-chain.ts";
import {
  asksForTraces,
  BY_HASH,
  BY_NUMBER,
  readTraceTables,
  serveTraces,
  syncTraces,
  TRACE_BLOCK,
  trySyncTraces,
} from "./support/traces/node.ts";
import { traceTablesOf } from "./support/traces/oracle.ts";

const BLOCKS = 12;
const OLDEST_STATE = 7;
const ALL = { "start-block": 0 };

const chain = await makeTracedChain(BLOCKS);
const expected = traceTablesOf(chain.blocks);

const traceCalls = ({ calls }: ExecutionNode): Call[] => calls.filter(asksForTraces);

const pruned = (message: string): Promise<ExecutionNode> =>
  serveTraces(chain, {
    answer: (call) => asksForTraces(call) && Number(call.block) < OLDEST_STATE && refusal(-32000, message),
  });

describe("the first method that a node has is used:", () => {
  const ORDER = [BY_HASH, BY_NUMBER, TRACE_BLOCK];
  for (const [position, method] of ORDER.entries()) {
    test(method, async () => {
      const told = method === TRACE_BLOCK ? inFlatDialect(chain) : chain;
      const node = await serveTraces(told, { methods: ORDER.slice(position) });
      assertSameTables(await readTraceTables(await syncTraces(node, ALL)), expected);
      const asked = traceCalls(node).map((call) => call.method);
      assert.deepEqual([...new Set(asked)], ORDER.slice(0, position + 1));
      for (const missing of ORDER.slice(0, position)) {
        assert.ok(asked.filter((name) => name === missing).length < BLOCKS / 2, `${missing} is asked for too often`);
      }
    });
  }
});

test("a node with no trace method ends the run, which says what is needed", async () => {
  const result = await trySyncTraces(await serveTraces(chain, { methods: [] }), ALL);
  assertFailed(result, /debug|trace_block/);
  assert.deepEqual((await readTraceTables(result.store)).traces, []);
});

describe("only that block is asked for again after a time-out that comes as", () => {
  const SLOW = 6;
  const [first, second, ...rest] = chain.blocks[SLOW].traces as Tree[];
  const TIME_OUTS: Record<string, Answer> = {
    "one transaction's error": { result: [first, { txHash: second.txHash, error: "execution timeout" }, ...rest] },
    "the call's error": refusal(-32000, "execution timeout"),
  };
  for (const [form, timeOut] of Object.entries(TIME_OUTS)) {
    test(form, async () => {
      const once = times(1);
      const node = await serveTraces(chain, {
        answer: (call) => asksForTraces(call) && call.block === SLOW && once() && timeOut,
      });
      assertSameTables(await readTraceTables(await syncTraces(node, { ...ALL, ...PATIENT })), expected);
      const asked = traceCalls(node).map(({ block }) => Number(block));
      assert.deepEqual(
        asked.sort((a, b) => a - b),
        slotsIn([1, SLOW + 1], [SLOW, BLOCKS]),
      );
    });
  }
});

describe("blocks whose state is gone are unavailable, by the words", () => {
  for (const message of [
    "required historical state unavailable (reexec=128)",
    "historical state is not available",
    "missing trie node 5a1f (path ) state 0x5a1f is not available",
    "state at block #3 is pruned",
  ]) {
    test(message, async () => {
      const { store, stderr } = await trySyncTraces(await pruned(message), ALL);
      const { coverage } = await readExecutionTables(store, ["coverage"]);
      const runs = coverage.filter((row) => row.loader_name === "traces" && row.stage === "load");
      assert.deepEqual(
        runs.filter(({ end_block }) => end_block !== 0).map(({ end_block, status }) => [end_block, status]),
        [
          [OLDEST_STATE - 1, "unavailable"],
          [BLOCKS - 1, "completed"],
        ],
        stderr,
      );
      assertSameTables(await readTraceTables(store), traceTablesOf(chain.blocks.slice(OLDEST_STATE)));
    });
  }
});

test("an archive node beside a pruned one supplies the old blocks", async () => {
  const nodes = [await pruned("historical state is not available"), await serveTraces(chain)];
  assertSameTables(await readTraceTables(await syncTraces(nodes, ALL)), expected);
});

describe("doctor", () => {
  async function toldOf({ url }: ExecutionNode): Promise<string> {
    const { code, stdout, stderr } = await runOn(scratchDirectory(), "doctor", { rpc: url });
    assert.equal(code, 0, stdout + stderr);
    return stdout.replace(/ +/g, " ");
  }

  test("tells which methods a node has, and the oldest block that it traces", async () => {
    const told = await toldOf(await pruned("historical state is not available"));
    assert.match(told, /debug_traceBlockByHash/);
    assert.match(told, new RegExp(`trace.* block ${OLDEST_STATE}$`, "m"));
    assert.doesNotMatch(told, /trace_block yes/);
  });

  test("tells of trace_block where that is all", async () => {
    const told = await toldOf(await serveTraces(inFlatDialect(chain)));
    assert.match(told, /trace_block(?! no)/);
    assert.doesNotMatch(told, /debug_trace\w+ yes/);
  });
});

test("a node that ignores the tracer and gives opcodes is asked for trace_block", async () => {
  const opcodes = (call: Call) => ({
    result: (chain.blocks[Number(call.block)].traces as Tree[]).map(() => ({ result: { structLogs: [] } })),
  });
  const node = await serveTraces(inFlatDialect(chain), {
    methods: [TRACE_BLOCK],
    answer: (call) => call.method === BY_HASH && opcodes(call),
  });
  assertSameTables(await readTraceTables(await syncTraces(node, { ...ALL, ...PATIENT })), expected);
});
