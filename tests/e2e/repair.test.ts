// In every store, damage is named with its range, and the printed commands bring back a clean run's rows.

import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { changingDigit, type Damage, damage, loadRowOf, progressRowOf } from "./support/repair/damage.ts";
import { assertFinds, assertSound, runPrinted } from "./support/repair/findings.ts";
import { asReference, startRepairTestbed } from "./support/repair/testbed.ts";
import { FULL_SIZE, startStores } from "./support/store-servers.ts";
import type { Schema } from "./support/stores.ts";

const [{ devnet, syncBoth, ...ofAllLoaders }, { stores }] = await Promise.all([startRepairTestbed(), startStores()]);
const BLOCKS_ONLY = { loaders: "blocks" };
const ofBlocks = await asReference(await syncBoth(BLOCKS_ONLY));

/** Changes the reply that a derived table's value came from. */
function inReply(schema: Schema, raw: string, position: number, [table, column]: [string, string]): Damage {
  const key = schema === "consensus" ? "slot" : "block_number";
  const row = ofAllLoaders.rowsOf(`${schema}.${table}`).find((one) => one[key] === position);
  const value = String(row?.[column] ?? assert.fail(`${table} has no ${column} at ${position}`));
  return { table: `${schema}.${raw}`, where: `${key} = ${position}`, set: changingDigit("payload", value) };
}

const adding1 = (table: Damage["table"], where: string, column: string): Damage => ({
  table,
  where,
  set: [column, `${column} + 1`],
});

interface Round {
  verb: string;
  kind: string;
  needsNode?: true;
  /** By what must be named. Each command is slow on ClickHouse, which gets `more` only at full size. */
  damages: Record<string, Damage>;
  more: Record<string, Damage>;
}

const ROUNDS: Record<string, Round> = {
  "a chunk's row in load_state_chunks is dropped": {
    verb: "maintain check",
    kind: "gap",
    needsNode: true,
    damages: {
      "consensus.blocks, slots 52 to 55": loadRowOf("consensus", "blocks", 52),
      "execution.blocks, blocks 4 to 7": loadRowOf("execution", "blocks", 4),
    },
    more: {
      "consensus.blocks, slots 44 to 47": loadRowOf("consensus", "blocks", 44),
      "consensus.rewards, slots 48 to 51": loadRowOf("consensus", "rewards", 48),
      "execution.blocks, blocks 12 to 15": loadRowOf("execution", "blocks", 12),
    },
  },
  "a chunk's row in transformer_progress is dropped": {
    verb: "maintain check",
    kind: "untransformed",
    damages: {
      "consensus.blocks, slots 44 to 47": { ...progressRowOf("consensus", "blocks", 44), only: "table" },
      "execution.blocks, blocks 12 to 15": { ...progressRowOf("execution", "blocks", 12), only: "ledger" },
    },
    more: {
      "consensus.blocks, slots 52 to 55": { ...progressRowOf("consensus", "blocks", 52), only: "table" },
      "consensus.validators, slots 48 to 51": progressRowOf("consensus", "validators", 48),
      "execution.blocks, blocks 4 to 7": { ...progressRowOf("execution", "blocks", 4), only: "ledger" },
    },
  },
  "a derived row is deleted or changed": {
    verb: "verify",
    kind: "bad_rows",
    damages: {
      "consensus.blocks, slot 45": { table: "consensus.transactions", where: "slot = 45 AND transaction_index = 0" },
      "execution.blocks, block 13": adding1("execution.transactions", "block_number = 13", "gas_used"),
    },
    more: {
      "consensus.blocks, slot 53": adding1("consensus.blocks", "slot = 53", "proposer_index"),
      "consensus.rewards, slot 50": adding1("consensus.rewards", "slot = 50", "total"),
      "consensus.validators, slot 48": { table: "consensus.validators", where: "slot = 48 AND validator_index = 3" },
      "execution.blocks, block 5": { table: "execution.logs", where: "block_number = 5 AND log_index = 0" },
    },
  },
  "a reply is changed, under a root or outside any": {
    verb: "verify",
    kind: "bad_raw",
    needsNode: true,
    damages: {
      "consensus.blocks, slots 52 to 55": inReply("consensus", "raw_blocks", 54, ["blocks", "signature"]),
      "execution.blocks, blocks 12 to 15": inReply("execution", "raw_blocks", 14, ["transactions", "from_address"]),
    },
    more: {
      "consensus.blocks, slots 44 to 47": inReply("consensus", "raw_blocks", 46, ["blocks", "state_root"]),
      "consensus.rewards, slots 40 to 43": inReply("consensus", "raw_rewards", 41, ["rewards", "total"]),
      "execution.blocks, blocks 4 to 7": inReply("execution", "raw_blocks", 6, ["blocks", "state_root"]),
    },
  },
};

for (const { kind, newStore } of stores) {
  describe(kind, () => {
    const isFull = kind !== "clickhouse" || FULL_SIZE;
    const { assertClean } = isFull ? ofAllLoaders : ofBlocks;
    const store = newStore();
    before(() => syncBoth({ store, ...(!isFull && BLOCKS_ONLY) }));

    for (const [situation, round] of Object.entries(ROUNDS)) {
      test(`${situation}: ${round.verb} names it, and its command mends it`, async () => {
        const damages = { ...round.damages, ...(isFull && round.more) };
        await damage(store, ...Object.values(damages));
        const expected = Object.keys(damages).map((subject) => `${subject}: ${round.kind}`);
        await runPrinted(store, await assertFinds(store, round.verb, expected), round.needsNode && devnet);
        await assertClean(store);
      });
    }

    test("nothing is found afterwards", () => assertSound(store));
  });
}
