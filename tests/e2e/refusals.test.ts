// A run that cannot work says why in one line, and leaves the store as it was.

import assert from "node:assert/strict";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { SHORT_HEAD_SLOT, startDevnet } from "../../tools/devnet/devnet.ts";
import { CHAINKEEP, runChainkeep } from "./support/chainkeep.ts";
import {
  assertRefused,
  BAD_USAGE,
  FAILURE,
  type Flags,
  fetchArguments,
  type Node,
  sync,
  trySync,
  within,
} from "./support/commands.ts";
import { runProgram } from "./support/program.ts";
import { NOT_FOUND } from "./support/rules.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { deadNode, serve } from "./support/servers.ts";
import { fingerprint, tamperWith } from "./support/store-files.ts";
import { startTestbed } from "./support/testbed.ts";

const { devnet, finalizedRange, assertHolds } = await startTestbed({ headSlot: SHORT_HEAD_SLOT });
const otherNetwork = await startDevnet({ network: 1, headSlot: 1 });
after(() => otherNetwork.close());

const partlySynced = (): Promise<string> => sync(devnet, within([0, 4]));

async function assertUntouched(store: string, nodes: Node | Node[], flags: Flags, reason: RegExp, code: number) {
  const before = fingerprint(store);
  assertRefused(await trySync(nodes, { ...flags, store }), reason, code);
  assert.deepEqual(fingerprint(store), before);
}

const BAD_FLAGS: Record<string, [Node | Node[], Flags, RegExp]> = {
  "no node": [[], {}, /give a node with --beacon/],
  "a URL that is none": [{ url: "http://127.0.0.1:port" }, {}, /--beacon is not a URL/],
  "a URL of another scheme": [{ url: devnet.url.replace("http", "ws") }, {}, /must start with http/],
  "a reversed range": [devnet, within([9, 3]), /--end-slot 3 must be above --start-slot 9/],
  "a slot that is no number": [devnet, { "start-slot": "ten" }, /--start-slot.*'ten' is not a whole number/],
  "an unknown loader": [devnet, { loaders: "blocks,blobs" }, /no loader 'blobs'; there are .*, blocks, /],
  "an unknown flag": [devnet, { fast: true }, /--fast/],
};

const BAD_NODES: Record<string, [() => Promise<Node | Node[]>, RegExp]> = {
  "a URL where nothing listens": [deadNode, /127\.0\.0\.1:\d+: Could not connect/],
  "a server with no beacon API": [() => serve(() => NOT_FOUND), /beacon node's genesis .*HTTP 404/],
  "a web site": [() => serve(() => ({ status: 200, body: "<html>Hello</html>" })), /beacon node's genesis .*JSON/],
  "nodes of two networks": [async () => [devnet, otherNetwork], /nodes are of different networks/],
};

const sharedStore = await partlySynced();

/** Neither makes a new store nor changes one that exists. */
async function assertNothingWritten(nodes: Node | Node[], flags: Flags, reason: RegExp, code: number) {
  const empty = scratchDirectory();
  await assertUntouched(empty, nodes, flags, reason, code);
  assert.deepEqual(readdirSync(empty), []);
  await assertUntouched(sharedStore, nodes, flags, reason, code);
}

for (const [mistake, [nodes, flags, reason]] of Object.entries(BAD_FLAGS)) {
  test(mistake, () => assertNothingWritten(nodes, flags, reason, BAD_USAGE));
}

for (const [mistake, [start, reason]] of Object.entries(BAD_NODES)) {
  test(mistake, async () => assertNothingWritten(await start(), {}, reason, FAILURE));
}

test("a store of another network", async () => {
  await assertUntouched(sharedStore, otherNetwork, {}, /holds devnet .*the node is on .*another --store/, FAILURE);
});

test("a store of a newer format", async () => {
  const store = await partlySynced();
  await tamperWith(store, "store_info", "SELECT name, if(name = 'format_version', '99', value) AS value FROM original");
  await assertUntouched(store, devnet, {}, /has format 99.*upgrade chainkeep/, FAILURE);
});

test("a folder of another program's tables", async () => {
  const store = scratchDirectory();
  mkdirSync(join(store, "consensus", "blocks"), { recursive: true });
  writeFileSync(join(store, "consensus", "blocks", "mine.parquet"), "precious");
  await assertUntouched(store, devnet, {}, /files that chainkeep did not write/, FAILURE);
});

test("a store that cannot be written", async () => {
  // Permissions would not stop root.
  const file = join(scratchDirectory(), "file");
  writeFileSync(file, "");
  assertRefused(await trySync(devnet, { store: join(file, "store") }), /cannot .*file\/store.*Not a directory/);
});

test("a full disk, after which the same command completes", async () => {
  const store = await partlySynced();
  const command = [CHAINKEEP, "sync", ...fetchArguments(devnet, { store, "log-level": "warning" })];
  assertRefused(await runProgram("prlimit", ["--fsize=8192", ...command]), /cannot write .*File too large/);
  await assertHolds(store, [0, 4]);
  await assertHolds(await sync(devnet, { store }), finalizedRange);
});

for (const verb of [["status"], ["transform", "batch"]]) {
  test(`${verb.join(" ")} with no store`, async () => {
    assertRefused(await runChainkeep(verb), /there is no store at .*parquet_data/);
  });
}
