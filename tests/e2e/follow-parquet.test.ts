// Following writes a Parquet file for each block and table, and merges them as they finalize.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CHAIN_STARTERS } from "./support/follow-chains.ts";
import { endingAt, follow, startingAt } from "./support/follow-process.ts";
import { assertReaches, untilFileEndsAt } from "./support/follow-store.ts";
import { eventually } from "./support/follow-waiting.ts";
import { FULL_SIZE } from "./support/store-servers.ts";

const BLOCKS = FULL_SIZE ? 300 : 150;
const FEW_FILES = 6;
/** Each merge leaves one file, so this makes no more than a few. */
const MERGE_AT = FULL_SIZE ? 64 : 32;

/** A file's name begins with the first slot or block that it holds. */
function filesBefore(end: number, folder: string): string[] {
  return readdirSync(folder).filter((file) => Number.parseInt(file, 10) < end);
}

for (const [name, startChain] of CHAIN_STARTERS) {
  test(`${name}: ${BLOCKS} blocks, committed one by one, leave a few files a table`, async (context) => {
    const chain = await startChain({ head: 1 });
    context.after(() => chain.close());
    const { store, stop } = follow(chain, { ...startingAt(chain, 1), "poll-ms": 10, "merge-at": MERGE_AT });
    for (let added = 0; added < BLOCKS; added++) {
      await untilFileEndsAt(chain, store, (await chain.head()).position);
      await chain.grow(1);
    }

    const finalized = await chain.finalized();
    function assertFewBefore(end: number, tables: readonly string[]): void {
      const folderOf = (table: string) => join(store, chain.layer.schema, table);
      assert.notDeepEqual(filesBefore(end, folderOf("blocks")), []);
      for (const table of tables) {
        const files = filesBefore(end, folderOf(table));
        assert.ok(files.length <= FEW_FILES, `${table} has ${files.join(", ")}`);
      }
    }
    const { changes } = await assertReaches(chain, store, 1);
    assert.ok(changes.length > BLOCKS, `the blocks came in only ${changes.length} commits`);
    // The files of the blocks that finalized last may still be waiting, and so may all of a table that has few.
    await eventually(() => assertFewBefore(finalized - MERGE_AT, ["blocks", "raw_blocks"]));
    await stop();

    // At its end bound a follower merges those too.
    const { code, stderr } = await follow(chain, { ...endingAt(chain, (await chain.head()).position + 1), store })
      .finished;
    assert.equal(code, 0, stderr);
    assertFewBefore(finalized, [...chain.layer.derivedTables, "raw_blocks"]);
    await assertReaches(chain, store, 1);
  });
}
