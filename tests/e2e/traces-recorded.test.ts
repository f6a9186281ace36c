// Real traces of many clients and networks, where their recordings lie beside the checkout.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { assertFailed } from "./support/commands.ts";
import { HAS_CLIENT_RECORDINGS, HAS_RECORDINGS } from "./support/execution/recordings.ts";
import { assertSameTables } from "./support/rows.ts";
import { asTrees, framesOf } from "./support/traces/frames.ts";
import { asLedger, storedLedger } from "./support/traces/ledger.ts";
import {
  fromStartOf,
  readEach,
  readTraceTables,
  serveTraces,
  storedRowsOf,
  storeOf,
  trySyncTraces,
} from "./support/traces/node.ts";
import { traceTablesOf } from "./support/traces/oracle.ts";
import {
  GETH_TRACERS,
  type GethRecording,
  gethRecordings,
  looseFiles,
  looseTraces,
  pairedChain,
  pairedFiles,
  standInChain,
} from "./support/traces/recordings.ts";

const WITH_CHAIN_DATA = { skip: !HAS_RECORDINGS && "there is no ../shared/chain-data", concurrency: 4 };
const WITH_GETH = { skip: !HAS_CLIENT_RECORDINGS && "there is no ../shared/client-recordings", concurrency: 4 };

const BARE_SELFDESTRUCT = "1011973.callTracer.json";
const IDENTITY_PRECOMPILE = "0x0000000000000000000000000000000000000004";

describe("recorded traces", WITH_CHAIN_DATA, () => {
  for (const file of pairedFiles()) {
    test(`${file} gives the oracle's rows`, async () => {
      const chain = pairedChain(file);
      assertSameTables(await storedRowsOf(chain), traceTablesOf(chain.blocks));
    });
  }

  for (const file of looseFiles().filter((name) => name !== BARE_SELFDESTRUCT)) {
    test(`${file} gives the oracle's rows, with a block that stands in`, async () => {
      const chain = await standInChain(file);
      assertSameTables(await storedRowsOf(chain), traceTablesOf(chain.blocks));
    });
  }

  test("a self-destruct of which an old geth tells only the type is refused", async () => {
    const chain = await standInChain(BARE_SELFDESTRUCT);
    assert.deepEqual(framesOf(asTrees(chain.blocks[0].traces)[0].result)[1], { type: "SELFDESTRUCT" });
    const result = await trySyncTraces(await serveTraces(chain), fromStartOf(chain));
    assertFailed(result, /self-destruct lacks its beneficiary/);
    assert.deepEqual((await readTraceTables(result.store)).traces, []);
  });

  test("mainnet block 1000000 differs between the dialects only in a callcode's recipient and output", async () => {
    const [nested, flat] = ["traces", "trace_block"].map((name) => pairedChain(`mainnet/1000000.${name}.json.gz`));
    const expected = await storedRowsOf(nested);
    const callcode = expected.traces.find(({ call_type }) => call_type === "callcode") ?? assert.fail("no callcode");
    Object.assign(callcode, { to_address: callcode.from_address, output: "0x" });
    assertSameTables(await storedRowsOf(flat), expected);
  });

  for (const number of [1000690, 1000895]) {
    test(`mainnet block ${number} gives equal rows from both dialects`, async () => {
      const model = looseTraces(`${number}.trace_block.json`);
      const nested = await storedRowsOf(await standInChain(`${number}.callTracer.json`, model));
      assertSameTables(await storedRowsOf(await standInChain(`${number}.trace_block.json`)), nested);
    });
  }
});

/** A destroyed account is in `pre` alone, and a balance that stays is not in `post`. */
function changesIn({ stateDiffs, tracedBy }: GethRecording): [string, number, bigint][] {
  const { block } = tracedBy("callTracer").blocks[0];
  const number = Number(block.number);
  const changes: [string, number, bigint][] = [];
  for (const { pre, post } of stateDiffs()) {
    for (const address of Object.keys({ ...pre, ...post }) as (keyof typeof pre)[]) {
      const before = BigInt(pre[address]?.balance ?? 0);
      changes.push([address, number, BigInt(post[address] ? (post[address].balance ?? before) : 0) - before]);
    }
  }
  for (const { address, amount } of block.withdrawals ?? [])
    changes.push([address, number, BigInt(amount) * 10n ** 9n]);
  return changes;
}

describe("geth's traces", WITH_GETH, () => {
  for (const recording of gethRecordings()) {
    const { name, tracedBy } = recording;

    test(`${name} gives equal rows from each tracer, and a ledger that agrees with prestateTracer`, async () => {
      const stores = await Promise.all(GETH_TRACERS.map((tracer) => storeOf(tracedBy(tracer))));
      const [plain, withLogs, flat] = await readEach(stores);
      const { blocks } = tracedBy("callTracer");
      assertSameTables(plain, traceTablesOf(blocks));
      assertSameTables(withLogs, plain);
      assertSameTables(flat, traceTablesOf(tracedBy("flatCallTracer").blocks));
      assert.deepEqual(await storedLedger(stores[0]), asLedger(changesIn(recording)));

      // flatCallTracer leaves out a call to a precompile even if it sends ether, as these blocks do to one.
      for (const frame of asTrees(blocks[0].traces).flatMap(({ result }) => framesOf(result))) {
        frame.calls = frame.calls?.filter(({ to }) => to !== IDENTITY_PRECOMPILE);
      }
      assertSameTables(flat, traceTablesOf(blocks));
    });
  }
});
