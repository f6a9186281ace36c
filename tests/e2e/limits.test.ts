// Past a stated limit, a run says which one, and its memory stays under a cap.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { SHORT_HEAD_SLOT } from "../../tools/devnet/devnet.ts";
import { jsonReply, type Reply } from "../../tools/devnet/proxy.ts";
import { assertFailed, type Flags, fetchArguments, type Node, sync, within } from "./support/commands.ts";
import { query } from "./support/duckdb.ts";
import { endless, gzipOfSpaces, MB, parquetPage, runWithin, zstdOfSpaces } from "./support/floods.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { serve } from "./support/servers.ts";
import { keepDevnet, nodeWhere } from "./support/staking/nodes.ts";

/** In megabytes: for a run that holds next to nothing, and for one that fills the limit. */
const [SMALL, FULL] = [200, 800];
const OVER_THE_LIMIT = /reply.* is over 512 MB/;
const BLOCKS = /\/blocks\/\d+/;
const VALIDATORS = /\/states\/\d+\/validators/;
const SNAPSHOT: Flags = { ...within([1, 2]), loaders: "validators", "validator-mode": "all_slots" };

const devnet = await keepDevnet({ headSlot: SHORT_HEAD_SLOT });

function syncWithin(capMB: number, node: Node, flags: Flags) {
  return runWithin(capMB, ["sync", ...fetchArguments(node, { store: scratchDirectory(), workers: 1, ...flags })]);
}

const encoded = (encoding: string, body: Buffer): Reply => ({
  status: 200,
  headers: { "content-encoding": encoding },
  body,
});

describe("a node's reply", () => {
  test("that announces too much is refused unread", async () => {
    const node = await nodeWhere(devnet, BLOCKS, () => ({
      ...endless(200),
      headers: { "content-length": String(513 * MB) },
    }));
    assertFailed(await syncWithin(SMALL, node, within([1, 2])), OVER_THE_LIMIT);
  });

  test("that never ends is refused, and those asked for with it share its limit", async () => {
    const node = await nodeWhere(devnet, BLOCKS, () => endless(200));
    assertFailed(await syncWithin(FULL, node, within([1, 5])), OVER_THE_LIMIT);
  });

  test("of JSON-RPC counts as what gzip makes of it", async () => {
    const node = await serve(() => encoded("gzip", gzipOfSpaces(2048 * MB)));
    const flags = ["--rpc", node.url, "--retry-for", "0", "--store", scratchDirectory()];
    assertFailed(await runWithin(FULL, ["sync", ...flags]), OVER_THE_LIMIT);
  });

  test("that is streamed counts as what zstd makes of it", async () => {
    const node = await nodeWhere(devnet, VALIDATORS, () => encoded("zstd", zstdOfSpaces(4096 * MB)));
    assertFailed(await syncWithin(FULL, node, SNAPSHOT), OVER_THE_LIMIT);
  });

  test("that is streamed may have no endless item", async () => {
    const node = await nodeWhere(devnet, VALIDATORS, () => endless(200, '{"data":[{"index":"'));
    assertFailed(await syncWithin(SMALL, node, SNAPSHOT), /a part of the reply is over 16 MB/);
  });

  for (const [what, values] of Object.entries({
    "one long header": ["a".repeat(101 << 10)],
    "many headers": Array<string>(40).fill("a".repeat(8 << 10)),
  })) {
    test(`with ${what} is refused`, async () => {
      const node = await nodeWhere(devnet, BLOCKS, () => ({ status: 200, headers: { "x-padding": values } }));
      assertFailed(await syncWithin(SMALL, node, within([1, 2])), /the reply's headers are too large/);
    });
  }
});

test("an event that never ends is hung up on, and following goes on", async () => {
  const moving = await keepDevnet({ headSlot: 3 });
  const flood = endless(200, "event: ");
  const node = await nodeWhere(moving, /\/events/, () => flood);
  const run = syncWithin(FULL, node, { follow: true, ...within([1, 5]), "poll-ms": 100, "retry-for": 60 });
  await Promise.race([run, once(flood.events, "close").catch(() => {})]);
  await moving.addSlots(4);
  const { code, stderr } = await run;
  assert.equal(code, 0, stderr);
});

for (const [what, filler] of Object.entries({ "a row": undefined, "a result": `${"a".repeat(MB)}\n` })) {
  test(`${what} from ClickHouse that never ends is refused`, async () => {
    const server = await serve(() => endless(200, "", filler));
    const store = `clickhouse://${new URL(server.url).host}/consensus`;
    assertFailed(await runWithin(FULL, ["status", "--store", store]), /sent a row or a result of over 512 MB/);
  });
}

test("a kept reply that would decompress to gigabytes is reported as damage", async () => {
  // Bytes that do not compress make room in the file for the page that takes their place.
  const padded = await nodeWhere(devnet, BLOCKS, async (_, forward) =>
    jsonReply(200, { ...JSON.parse(String((await forward()).body)), padding: randomBytes(40_000).toString("hex") }),
  );
  const store = await sync(padded, within([1, 2]));
  const [file] = globSync(join(store, "consensus/raw_blocks/0*.parquet"));
  const [chunk] = await query(
    `SELECT data_page_offset AS start, total_compressed_size AS size FROM parquet_metadata('${file}')
     WHERE path_in_schema = 'payload' LIMIT 1`,
  );
  const page = parquetPage(zstdOfSpaces(1100 * MB), 1100 * MB);
  assert.ok(page.length <= Number(chunk.size), "the page must fit in the place of the column");
  const bytes = readFileSync(file);
  page.copy(bytes, Number(chunk.start));
  writeFileSync(file, bytes);
  const { code, stdout } = await runWithin(SMALL, ["verify", "--store", store]);
  assert.equal(code, 1);
  assert.match(stdout, /bad_raw: .*a page or a value is over 1024 MB/);
});
