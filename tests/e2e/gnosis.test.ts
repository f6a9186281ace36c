// Lodestar takes one preset a process, so Gnosis has a file of its own.

import assert from "node:assert/strict";
import { test } from "node:test";
import { sync, WIRES } from "./support/commands.ts";
import { readTable } from "./support/tables.ts";

process.env.LODESTAR_PRESET = "gnosis";
const { startTestbed } = await import("./support/testbed.ts");
const { devnet, finalizedRange, assertHolds } = await startTestbed();

for (const wire of WIRES) {
  test(`Gnosis's epochs and list limits are taken from the node, over ${wire}`, async () => {
    const store = await sync(devnet, { wire });
    await assertHolds(store, finalizedRange);
    assert.equal((await readTable(store, "time_helpers"))[0]?.slots_per_epoch, 16);
  });
}
