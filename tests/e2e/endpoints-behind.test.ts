// A node that is behind is asked only about what its own head covers.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { DROP } from "../../tools/devnet/proxy.ts";
import { FAILURE, type Range, sync, trySync, within } from "./support/commands.ts";
import { playingEmptySlots } from "./support/endpoints/faults.ts";
import { idsAsked, needsState } from "./support/endpoints/requests.ts";
import { assertSameRows } from "./support/rows.ts";
import { when } from "./support/rules.ts";
import { proxyTo } from "./support/servers.ts";
import { assertStakingRows, isStartSlotOfEpoch, slotsMarked } from "./support/staking/checks.ts";
import { keepDevnet } from "./support/staking/nodes.ts";
import { expectedStakingTables } from "./support/staking/oracle.ts";
import { readTable } from "./support/tables.ts";

const RANGE: Range = [16, 32];
const devnet = await keepDevnet({ headSlot: 59 });
const options = { snapshots: isStartSlotOfEpoch };

// `knownUntil` is where the subjects end that a node with this head can tell of.
const CASES = [
  // An epoch's rewards depend on the next epoch's blocks.
  { table: "attestation_rewards", behind: 35, route: "rewards/attestations", lastId: 2, knownUntil: 24 },
  { table: "validators", behind: 20, route: "states", lastId: 20, knownUntil: 21 },
  { table: "committees", behind: 23, route: "states", lastId: 23, knownUntil: 24 },
] as const;

for (const { table, behind, route, lastId, knownUntil } of CASES) {
  describe(`${table}, beside a node that plays empty slots past its head,`, () => {
    const flags = { ...within(RANGE), loaders: table, "validator-mode": "epoch" };

    test("come from the node that has them, in either order", async () => {
      const late = await playingEmptySlots(devnet.blocks, behind);
      for (const nodes of [
        [late, devnet],
        [devnet, late],
      ]) {
        await assertStakingRows(devnet, await sync(nodes, { ...flags, "chunk-size": 8 }), [table], RANGE, options);
      }
      assert.deepEqual(
        idsAsked(late, route).filter((id) => Number(id) > lastId),
        [],
      );
    });

    test("are left undone when the node that has them fails", async () => {
      const late = await playingEmptySlots(devnet.blocks, behind);
      const failing = await proxyTo(
        devnet,
        when(needsState, () => DROP),
      );
      const { code, stderr, store } = await trySync([failing, late], { ...flags, "retry-for": 1 });
      assert.deepEqual(
        idsAsked(late, route).filter((id) => Number(id) > lastId),
        [],
      );
      assert.equal(code, FAILURE, stderr);

      const completed = await slotsMarked(store, table, "completed");
      const known = await expectedStakingTables(devnet, { startSlot: RANGE[0], endSlot: knownUntil, ...options });
      const expected = known[table].filter(({ slot }) => completed.includes(Number(slot)));
      assertSameRows(await readTable(store, table), expected, table);
      assert.deepEqual(await slotsMarked(store, table, "unavailable"), []);
    });
  });
}
