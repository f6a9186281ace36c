// The command and the queries of docs/recipes.md, run as written, give what the oracles do.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { runSuccessfully } from "./support/chainkeep.ts";
import { runClient, selectAsJson } from "./support/engine.ts";
import { expectedExecutionTables } from "./support/execution/oracle.ts";
import { expectedTables } from "./support/oracle.ts";
import { integer, type Row, type Value } from "./support/rows.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { keepDevnet } from "./support/staking/nodes.ts";
import { expectedStakingTables } from "./support/staking/oracle.ts";

const SLOTS_PER_EPOCH = 8;
const CLIENTS = ["lighthouse", "lodestar", "nimbus", "prysm", "teku"];

const page = readFileSync(new URL("../../docs/recipes.md", import.meta.url), "utf8");
const [introduction = "", ...recipes] = page.split(/^## /m);

function codeIn(section: string, language: string): string {
  return section.match(new RegExp(`\`\`\`${language}\n([^\`]+)`))?.[1]?.trim() ?? assert.fail(`no ${language} block`);
}

const devnet = await keepDevnet({ joined: true });
const rpc = devnet.rpc ?? assert.fail("the devnet is not joined");
const cwd = scratchDirectory();
const command = codeIn(introduction, "sh").replace("http://localhost:5052", devnet.url);
const [_program, ...args] = command.replace("http://localhost:8545", rpc).split(/[\s\\]+/);
await runSuccessfully(args, { cwd });

const setup = codeIn(introduction, "sql");
const validator = Number(setup.match(/validator = (\d+)/)?.[1]);
const { blocks, slots, execution_payloads, blob_commitments } = await expectedTables(devnet);
const { transactions } = await expectedExecutionTables(rpc);
const staking = await expectedStakingTables(devnet);

/** The store ends with the first slot of an epoch. */
const untilEpochsBeforeEnd = (epochs: number, rows: Row[]) =>
  rows.filter(({ slot }) => Number(slot) < devnet.finalizedSlot - epochs * SLOTS_PER_EPOCH);

const dayOf = ({ slot_timestamp }: Row) => String(slot_timestamp).slice(0, 10);
const count = (rows: Row[], column: string, value: Value) => rows.filter((row) => row[column] === value).length;
const big = (value: Value | undefined) => BigInt(String(value));
const sum = (amounts: bigint[]) => integer(amounts.reduce((total, amount) => total + amount, 0n));

/** As `GROUP BY` and `ORDER BY` one key. */
function grouped(rows: Row[], name: string, summarize: (group: Row[]) => Row, keyOf = (row: Row) => row[name]): Row[] {
  return [...Map.groupBy(rows, (row) => keyOf(row) ?? "")]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, group]) => ({ [name]: key, ...summarize(group) }));
}

function income(): Row[] {
  const { attestation_rewards, sync_committee_rewards, rewards } = staking;
  const own = [...untilEpochsBeforeEnd(1, attestation_rewards), ...sync_committee_rewards, ...rewards].filter(
    (row) => (row.validator_index ?? row.proposer_index) === validator,
  );
  const amountsOf = (row: Row) =>
    ["head", "target", "source", "inactivity", "reward", "total"].map((column) => big(row[column] ?? 0));
  for (const column of ["head", "reward", "total"]) {
    assert.ok(
      own.some((row) => row[column]),
      `the page's validator earns no ${column}`,
    );
  }
  return grouped(own, "day", (rows) => ({ gwei: sum(rows.flatMap(amountsOf)) }), dayOf);
}

function priorityFees(): Row[] {
  const tips = execution_payloads.flatMap(({ slot, block_hash, base_fee_per_gas }) =>
    transactions
      .filter((transaction) => transaction.block_hash === block_hash)
      .map(({ gas_price, gas_used }) => ({
        proposer_index: devnet.chain.bySlot(Number(slot))?.signed.message.proposerIndex ?? null,
        wei: (big(gas_price) - big(base_fee_per_gas)) * big(gas_used),
      })),
  );
  return grouped(tips, "proposer_index", (rows) => ({ wei: sum(rows.map(({ wei }) => big(wei))) }));
}

function blobUse(ofDay: Row[]): Row {
  const blobs = blob_commitments.filter((blob) => ofDay.some(({ slot }) => slot === blob.slot));
  return { blobs: blobs.length, blocks_with_blobs: new Set(blobs.map(({ slot }) => slot)).size };
}

const MISSED_PROPOSALS = "A validator's missed proposals";
const missedProposals = staking.proposer_duties.filter(({ slot }) => slots[Number(slot)]?.status === "missed");
/** The page's own validator misses none. */
const absentee = missedProposals[0]?.validator_index;

const EXPECTED: Record<string, () => Row[]> = {
  "A validator's income by day": income,
  [MISSED_PROPOSALS]: () =>
    missedProposals.filter(({ validator_index }) => validator_index === absentee).map(({ slot = null }) => ({ slot })),
  "Missed, late and wrong votes": () =>
    grouped(untilEpochsBeforeEnd(1, staking.attestation_duties), "validator_index", (rows) => ({
      duties: rows.length,
      missed: count(rows, "included", false),
      late: rows.filter(({ inclusion_delay }) => Number(inclusion_delay) > 1).length,
      wrong_target: count(rows, "target_correct", false),
      wrong_head: count(rows, "head_correct", false),
    })).filter(({ missed, late, wrong_target, wrong_head }) => missed || late || wrong_target || wrong_head),
  "Sync participation": () =>
    grouped(untilEpochsBeforeEnd(0, staking.sync_participation), "validator_index", (rows) => ({
      duties: rows.length,
      signed: count(rows, "participated", true),
    })),
  "Client share by graffiti": () =>
    grouped(
      blocks,
      "client",
      ({ length }) => ({ blocks: length, share: length / blocks.length }),
      ({ graffiti_text }) => CLIENTS.find((name) => String(graffiti_text).toLowerCase().includes(name)) ?? "unknown",
    ),
  "Blob use by day": () => grouped(blocks, "day", blobUse, dayOf),
  "Priority fees by proposer": priorityFees,
};

for (const recipe of recipes) {
  const title = recipe.slice(0, recipe.indexOf("\n"));
  test(title, async () => {
    const expected = EXPECTED[title]?.() ?? assert.fail("nothing says what this recipe must give");
    assert.ok(expected.length > 0, "the devnet gives this recipe nothing to find");
    const chosen = title === MISSED_PROPOSALS ? `${setup} SET VARIABLE validator = ${absentee};` : setup;
    const [rows] = await selectAsJson([codeIn(recipe, "sql").replace(/;$/, "")], (sql) =>
      runClient("duckdb", [
        "-init",
        `${cwd}/parquet_data/views.sql`,
        "-bail",
        "-list",
        "-noheader",
        "-c",
        chosen,
        "-c",
        sql,
      ]),
    );
    assert.deepEqual(rows, expected);
  });
}
