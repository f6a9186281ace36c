// What a newcomer meets before the first run.

import assert from "node:assert/strict";
import { test } from "node:test";
import { runChainkeep, runSuccessfully } from "./support/chainkeep.ts";
import { assertRefused, BAD_USAGE } from "./support/commands.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { serveExecution } from "./support/execution/node.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { readLayer } from "./support/tables.ts";

test("with no argument it prints its help", async () => {
  assert.equal((await runSuccessfully([])).stdout, (await runSuccessfully(["--help"])).stdout);
});

test("the help of sync begins with the nodes, and ends with examples and the loaders", async () => {
  const { stdout } = await runSuccessfully(["sync", "--help"]);
  assert.match(stdout, /--follow.*--beacon .*--since.*--loaders.*--timeout.*--log-level.*Example/s);
  assert.match(stdout, /consensus layer:.*validator_days.*execution layer:\n +blocks, traces, events/s);
});

test("a slip gets a suggestion, and any other word the help of its verb", async () => {
  for (const [words, expected] of Object.entries({
    sycn: /did you mean sync\?/,
    "sync --folow": /did you mean --follow\?/,
    "sync --Start-Blok=5": /did you mean --start-block\?/,
    "maintain chek": /did you mean check\?/,
    "report income --colour": /see chainkeep report income --help/,
  }))
    assertRefused(await runChainkeep(words.split(" ")), expected, BAD_USAGE);
});

test("a start may count back from the head, and STORE names the store", async () => {
  const { url } = await serveExecution(await makeChain(CHAIN_IDS.unknown, [0, 6]));
  for (const [start, expected] of Object.entries({ "-2": [3, 4, 5], latest: [5], "-1k": [0, 1, 2, 3, 4, 5] })) {
    const STORE = scratchDirectory();
    await runSuccessfully(["sync", "--rpc", url, "--start-block", start], { env: { STORE } });
    const { blocks } = await readLayer(STORE, "execution", ["blocks"]);
    assert.deepEqual(
      blocks.map((row) => Number(row.block_number)),
      expected,
      start,
    );
  }
  assertRefused(
    await runChainkeep(["sync", "--rpc", url, "--start-slot", "-5"]),
    /need a node from --beacon/,
    BAD_USAGE,
  );
});
