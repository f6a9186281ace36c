// Lodestar takes one preset a process, so Gnosis's books have a file of their own.

import assert from "node:assert/strict";
import { test } from "node:test";
import { formatUnits } from "viem";
import { runSuccessfully } from "./support/chainkeep.ts";

process.env.LODESTAR_PRESET = "gnosis";
const { keepDevnet } = await import("./support/staking/nodes.ts");
const { timetable } = await import("../../tools/devnet/timetable.ts");
const { during } = await import("./support/books/calendar.ts");
const { assertBooks, syncBooks } = await import("./support/books/checks.ts");
const { expectedBooks } = await import("./support/books/oracle.ts");

test("Gnosis's books are the state transition's, and its statement is in GNO", async () => {
  // Without a merge no payment can be missing.
  const devnet = await keepDevnet({
    secondsPerSlot: 3500,
    headSlot: 131,
    scenario: timetable((slot) => ({ executionLayer: undefined, proposerSlashings: slot === 55 ? [20] : [] })),
    settings: {
      CAPELLA_FORK_EPOCH: 20,
      DENEB_FORK_EPOCH: 21,
      ELECTRA_FORK_EPOCH: 22,
      FULU_FORK_EPOCH: 23,
      BLOB_SCHEDULE: [],
    },
  });
  const store = await syncBooks(devnet, { ...during(devnet.chain, [2, 3]), validators: "19,20" });
  const accounts = expectedBooks(devnet.chain, [2, 3]).slice(19, 21);
  assert.ok(accounts[1].slashing_penalties < 0);
  await assertBooks(store, accounts);

  const { stdout } = await runSuccessfully(["report", "income", "--format", "json", "--store", store]);
  const { consensus_unit, execution_unit, total } = JSON.parse(stdout);
  assert.deepEqual([consensus_unit, execution_unit], ["GNO", "xDAI"]);
  // A GNO is 32 of the beacon chain's coins, and 1/32 is 0.03125.
  const gwei = BigInt(accounts[0].closing_balance + accounts[1].closing_balance);
  assert.equal(total.closing_balance, formatUnits(gwei * 3125n, 14));
});
