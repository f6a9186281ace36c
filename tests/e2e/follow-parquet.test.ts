// Following writes a Parquet file for each block and table, and merges them as they finalize.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CHAIN_STARTERS } from "./support/follow-chains.ts";
import { follow, startingAt } from "./support/follow-process.ts";
import { assertReaches, untilFileEndsAt } from "./support/follow-store.ts";
import { eventually } from "./support/follow-waiting.ts";

const BLOCKS = 300;
const FEW_FILES = 6;
/** Files are merged in steps, so those of the blocks that finalized last may still be waiting. */
const MERGE_STEP = 32;

/** A file's name begins with the first slot or block that it holds. */
function filesBefore(end: number, folder: string): string[] {
  return readdirSync(folder).filter((file) => Number.parseInt(file, 10) < end);
}

for (const [name, startChain] of CHAIN_STARTERS) {
  test(`${name}: ${BLOCKS} blocks, committed one by one, leave a few files a table`, async (context) => {
    const chain = await startChain({ head: 1 });
    context.after(() => chain.close());
    const { store, stop } = follow(chain, { ...startingAt(chain, 1), "poll-ms": 10 });
    for (let added = 0; added < BLOCKS; added++) {
      await untilFileEndsAt(chain, store, (await chain.head()).position);
      await chain.grow(1);
    }

    const merged = (await chain.finalized()) - MERGE_STEP;
    const folderOf = (table: string) => join(store, chain.layer.schema, table);
    await eventually(() => {
      assert.notDeepEqual(filesBefore(merged, folderOf("blocks")), []);
      for (const table of [...chain.layer.derivedTables, "raw_blocks"]) {
        const files = filesBefore(merged, folderOf(table));
        assert.ok(files.length <= FEW_FILES, `${table} has ${files.join(", ")}`);
      }
    });
    const { changes } = await assertReaches(chain, store, 1);
    assert.ok(changes.length > BLOCKS, `the blocks came in only ${changes.length} commits`);
    await stop();
  });
}
