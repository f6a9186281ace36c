// The tool that certifies a client, pointed at the joined devnet.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { startDevnet } from "../../tools/devnet/devnet.ts";
import type { Rule } from "../../tools/devnet/proxy.ts";
import { CHAINKEEP, type RunResult } from "./support/chainkeep.ts";
import { BLOCK_TABLES, EXECUTION_TABLES } from "./support/rows.ts";
import { when } from "./support/rules.ts";
import { deadNode, proxyTo } from "./support/servers.ts";
import { nodeWhere, refusing } from "./support/staking/nodes.ts";

const INTEROP = fileURLToPath(new URL("../../tools/interop/main.ts", import.meta.url));
const KEY = "a-key-to-keep";

const devnet = await startDevnet({ joined: true, headSlot: 75 });
after(() => devnet.close());

/** Not by `runProgram`, which puts the command line, keys and all, in place of an empty stderr. */
function interop(...args: string[]): Promise<RunResult> {
  return new Promise((resolve) => {
    const env = { PATH: process.env.PATH, CHAINKEEP };
    const child = execFile(process.execPath, [INTEROP, ...args], { env }, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, signal: child.signalCode, stdout, stderr }),
    );
  });
}

const failedIn = ({ stdout }: RunResult): string[] => stdout.match(/(?<=^ {2}).+?(?=: FAILED)/gm) ?? [];

/** Tells chainkeep the truth, and the tool something else. */
function twoFaced(truth: RegExp, lie: string): Rule {
  return when(
    ({ headers }) => headers["user-agent"] !== "chainkeep",
    async (_, forward) => {
      const reply = await forward();
      return { ...reply, body: String(reply.body).replace(truth, lie) };
    },
  );
}

test("a sound pair of nodes passes, with their versions and a line for each table", async () => {
  const { code, stdout, stderr } = await interop("--beacon", devnet.url, "--rpc", devnet.rpc);
  assert.equal(code, 0, stdout + stderr);
  assert.match(stdout, /^beacon node: .+\n[\s\S]+^execution node: .+\n[\s\S]+^PASSED\n$/m);
  for (const table of BLOCK_TABLES) assert.match(stdout, new RegExp(`^  consensus.${table}: `, "m"));
  assert.match(stdout, /^--wire rlp: 16 of 16 blocks came as RLP\n {2}execution.blocks: 16 equal$/m);
  const filled = ["blocks", "transactions", "rewards"].map((table) => `consensus.${table}`);
  for (const table of [...filled, ...EXECUTION_TABLES.filter((name) => name !== "authorizations")]) {
    assert.match(stdout, new RegExp(`${table}: \\d+ equal$`, "m"));
  }
});

test("a row that differs from the node's answer fails its table on each wire, and no other", async () => {
  const beacon = await proxyTo(devnet, twoFaced(/"total":"/, '"total":"9'));
  const rpc = await proxyTo({ url: devnet.rpc }, twoFaced(/"status":"0x1"/, '"status":"0x0"'));
  const result = await interop("--beacon", beacon.url, "--rpc", rpc.url);
  assert.equal(result.code, 1);
  assert.deepEqual(failedIn(result), ["consensus.rewards", "execution.transactions", "execution.transactions"]);
  assert.match(result.stdout, /rewards\[0\] differs at slot \d+[\s\S]+total[\s\S]+^FAILED: 3 .*\n$/m);
});

test("a node that has pruned its states passes on its blocks, and its rewards are said to be left out", async () => {
  const node = await nodeWhere(devnet, /rewards/, refusing(404, "no state"));
  const { code, stdout } = await interop("--beacon", node.url);
  assert.equal(code, 0, stdout);
  assert.match(stdout, /consensus.rewards: not compared: HTTP 404/);
});

test("no key is printed, though a node repeats it or is down", async () => {
  const echo = await proxyTo(devnet, ({ path }) => ({ status: 403, body: `${path} is not allowed` }));
  const withKeys = (url: string) => `${url.replace("//", `//user:${KEY}-1@`)}/${KEY}-2?apiKey=${KEY}-3`;
  const result = await interop("--beacon", withKeys(echo.url), "--rpc", withKeys((await deadNode()).url));
  assert.equal(result.code, 1);
  assert.deepEqual(failedIn(result), ["the beacon node", "the execution node"]);
  assert.match(result.stdout, /is not allowed/);
  const mistyped = await interop("--rpc", `localhost/${KEY}`);
  assert.equal(mistyped.code, 2);
  for (const { stdout, stderr } of [result, mistyped]) assert.ok(!(stdout + stderr).includes(KEY), stdout + stderr);
});
