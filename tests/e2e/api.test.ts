// Every route gives the same answer on the three stores, and it is the devnet's own.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { type Address, getAddress, toHex } from "viem";
import { fetchBlock, rpcClient } from "../../tools/devnet/json-rpc.ts";
import { type Json, pagesOf, type Query, rowsOf } from "./support/api/client.ts";
import { TRACE_ROUTES } from "./support/api/contract.ts";
import { testFilters } from "./support/api/filter-tests.ts";
import { asOracleRows, type TableName } from "./support/api/forms.ts";
import { testTables } from "./support/api/table-tests.ts";
import { LOADERS, startThreeStores } from "./support/api/three-stores.ts";
import { assertSameRows, BLOCK_TABLES, type Row } from "./support/rows.ts";

import { readLayer } from "./support/tables.ts";

const MISSED_SLOT = 99;
const NO_HASH = `0x${"ab".repeat(32)}`;

/** Each list of a validator, with its table and the column that names the validator. */
const HISTORIES: Record<string, [TableName, string?]> = {
  balances: ["consensus.validators"],
  changes: ["consensus.validator_changes"],
  blocks: ["consensus.blocks", "proposer_index"],
  proposer_duties: ["consensus.proposer_duties"],
  attestation_duties: ["consensus.attestation_duties"],
  sync_participation: ["consensus.sync_participation"],
  block_rewards: ["consensus.rewards", "proposer_index"],
  attestation_rewards: ["consensus.attestation_rewards"],
  sync_committee_rewards: ["consensus.sync_committee_rewards"],
  withdrawals: ["consensus.withdrawals"],
};

const stores = await startThreeStores();
const { devnet, served, oracle, all } = stores;
const rpc = rpcClient(stores.rpc);
const lastBlock = oracle["execution.blocks"].length - 1;

const upperCase = (hex: unknown) => String(hex).toUpperCase();
const beacon = async (path: string): Promise<Json> => (await fetch(`${devnet.url}/eth/${path}`)).json();
const where = (table: TableName, values: Row) =>
  oracle[table].filter((row) => Object.entries(values).every(([column, value]) => row[column] === value));
const historyOf = ([table, column = "validator_index"]: [TableName, string?], index: number) =>
  where(table, { [column]: index });

function assertRows(table: TableName, served: Json[], expected: Row[]): void {
  assertSameRows(asOracleRows(table, served), expected, table);
}

/** The list is `expected` at once, and without its first row's position when paged backwards over a range. */
async function assertLists(path: string, query: Query, table: TableName, expected: Row[]): Promise<void> {
  const positionOf = (row?: Row) => Number(row?.slot ?? row?.block_number);
  assert.ok(expected.length > 2, `the oracle has too little for ${path}`);
  const whole = await all.get(path, { ...query, limit: 10_000 });
  assertRows(table, whole.data, expected);
  assert.deepEqual([whole.gaps, whole.narrowed, whole.next_cursor], [[], [], null], path);

  const range = { start: positionOf(expected[0]) + 1, end: positionOf(expected.at(-1)) + 1 };
  const rest = expected.filter((row) => positionOf(row) >= range.start);
  const pages = await pagesOf(all, path, { ...query, ...range, order: "desc", limit: Math.ceil(rest.length / 2) });
  assertRows(table, rowsOf(pages).toReversed(), rest);
}

test("status gives each layer's newest block and its loaders' ranges", async () => {
  const { consensus, execution } = (await all.get("/v1/status")).data;
  assert.deepEqual(consensus.loaders.map(({ name }: Json) => name).sort(), LOADERS.toSorted());
  for (const [layer, last] of [
    [consensus, devnet.finalizedSlot],
    [execution, lastBlock],
  ]) {
    const [{ checkpoint, derived, findings }] = layer.loaders;
    assert.equal(layer.newest.position, last);
    assert.deepEqual(checkpoint, { start: 0, next: last + 1, next_raw: last + 1, finalized: last });
    assert.deepEqual([derived, findings], [[{ start: 0, end: last + 1 }], []]);
  }
});

test("changes are the rows that the store's own engine reads", async () => {
  for (const { api, store } of served) {
    const { changes } = await readLayer(store, "consensus", ["changes"]);
    assertRows("consensus.changes", rowsOf(await pagesOf(api, "/v1/changes", { limit: 7 })), changes);
    const newer = await pagesOf(api, "/v1/changes", { after: 2, order: "desc", limit: 7 });
    assertRows("consensus.changes", rowsOf(newer).toReversed(), changes.slice(2));
    assert.deepEqual((await api.get("/v1/changes", { after: changes.length })).data, []);
    const execution = await readLayer(store, "execution", ["changes"]);
    assertRows("execution.changes", (await api.get("/v1/changes", { layer: "execution" })).data, execution.changes);
  }
});

test("a block by number, hash or latest is the node's", async () => {
  for (const number of [0, 30, lastBlock]) {
    const reply = await all.get(`/v1/execution/blocks/${number}`);
    const { transactions, withdrawals, slot, ...header } = reply.data;
    const { block } = await fetchBlock(rpc, number);
    assert.equal(slot, where("consensus.execution_payloads", { block_hash: block.hash })[0]?.slot ?? null);
    assertRows("execution.blocks", [header], where("execution.blocks", { block_number: number }));
    assertRows("execution.withdrawals", withdrawals, where("execution.withdrawals", { block_number: number }));
    assert.deepEqual(
      transactions.map((one: Json) => [one.transaction_hash, one.from_address, one.to_address]),
      block.transactions.map(({ hash, from, to }) => [hash, from, to]),
    );
    assert.equal(reply.finalized, true);
    for (const id of number === lastBlock ? [upperCase(block.hash), toHex(number), "latest"] : [block.hash])
      assert.deepEqual(await all.get(`/v1/execution/blocks/${id}`), reply);
  }
});

test("a transaction has its receipt, logs, transfers and authorizations", async () => {
  const samples = ["transactions", "token_transfers", "authorizations"].map((name) =>
    oracle[`execution.${name}`].at(-1),
  );
  for (const sample of [...samples, where("execution.transactions", { to_address: null })[0]]) {
    const { block_number, transaction_index } = sample ?? assert.fail("the devnet lacks a kind of transaction");
    const own = (table: TableName) => where(table, { block_number, transaction_index });
    const hash = upperCase(own("execution.transactions")[0].transaction_hash);
    const { logs, token_transfers, authorizations, ...row } = (await all.get(`/v1/execution/transactions/${hash}`))
      .data;
    for (const [name, rows] of Object.entries({ transactions: [row], logs, token_transfers, authorizations }))
      assertRows(`execution.${name}`, rows, own(`execution.${name}`));
  }
});

test("logs are chosen by address and by each topic, with any of several values", async () => {
  const [path, table] = ["/v1/execution/logs", "execution.logs"] as const;
  const { address, topic0, topic1, topic2, topic3 } = oracle[table].findLast((log) => log.topic3) ?? assert.fail();
  await assertLists(path, {}, table, oracle[table]);
  await assertLists(path, { address: getAddress(address as Address) }, table, where(table, { address }));
  for (const [name, topic] of Object.entries({ topic0, topic1, topic2, topic3 })) {
    const other = oracle[table].find((log) => log[name] && log[name] !== topic)?.[name] ?? NO_HASH;
    const { data } = await all.get(path, { [name]: `${upperCase(topic)},${NO_HASH},${other}`, limit: 10_000 });
    assertRows(
      table,
      data,
      oracle[table].filter((log) => log[name] === topic || log[name] === other),
    );
  }
  const filter = { address, topic0, topic1, topic2, topic3 };
  assertRows(table, (await all.get(path, filter as Query)).data, where(table, filter));
  assert.deepEqual((await all.get(path, { address: String(address), topic0: NO_HASH })).data, []);
});

test("an address has the transactions and transfers from it and to it", async () => {
  for (const [list, table] of [
    ["transactions", "execution.transactions"],
    ["transfers", "execution.token_transfers"],
  ] as const) {
    const pathFor = (address: unknown) => `/v1/execution/addresses/${getAddress(address as Address)}/${list}`;
    const rowsFor = (address: unknown) =>
      oracle[table].filter((row) => row.from_address === address || row.to_address === address);
    const busiest = (column: string) =>
      [...Map.groupBy(oracle[table], (row) => row[column])]
        .filter(([address]) => address)
        .reduce((most, next) => (next[1].length > most[1].length ? next : most))[0];
    const [sender, recipient] = [busiest("from_address"), busiest("to_address")];
    await assertLists(pathFor(sender), {}, table, rowsFor(sender));
    assertRows(table, (await all.get(pathFor(recipient), { limit: 10_000 })).data, rowsFor(recipient));
    if (list !== "transfers") continue;
    const [{ token_address: token }] = rowsFor(sender);
    const ofToken = rowsFor(sender).filter((row) => row.token_address === token);
    assertRows(table, (await all.get(pathFor(sender), { token: upperCase(token) })).data, ofToken);
    assert.deepEqual((await all.get(pathFor(sender), { token: NO_HASH.slice(0, 42) })).data, []);
  }
});

test("a slot by number, root or latest has the node's block and all of its operations", async () => {
  const operations = BLOCK_TABLES.filter((name) => name !== "slots" && name !== "blocks");
  const telling = ["attester_slashings", "bls_changes", "withdrawal_requests"];
  const slots = telling.map((name) => Number(oracle[`consensus.${name}`].at(-1)?.slot));
  for (const slot of [...slots, MISSED_SLOT, devnet.finalizedSlot]) {
    const reply = await all.get(`/v1/consensus/slots/${slot}`);
    const { block, ...rest } = reply.data;
    for (const name of operations) {
      assertRows(`consensus.${name}`, rest[name], where(`consensus.${name}`, { slot }));
      delete rest[name];
    }
    assertRows("consensus.slots", [rest], where("consensus.slots", { slot }));
    assertRows("consensus.blocks", block ? [block] : [], where("consensus.blocks", { slot }));
    assert.equal(rest.status, slot === MISSED_SLOT ? "missed" : "proposed");
    if (slot !== devnet.finalizedSlot) continue;
    const { root } = (await beacon(`v1/beacon/blocks/${slot}/root`)).data;
    for (const id of [upperCase(root), "latest"]) assert.deepEqual(await all.get(`/v1/consensus/slots/${id}`), reply);
  }
});

test("a validator by index or key is the node's, with the newest rows of each list", async () => {
  const index = 3;
  const [{ balance, status, validator }] = (
    await beacon(`v1/beacon/states/${devnet.finalizedSlot}/validators?id=${index}`)
  ).data;
  const reply = await all.get(`/v1/consensus/validators/${index}`);
  const { state } = reply.data;
  // The node, too, gives these as strings.
  assert.deepEqual([state.balance, state.status, state.pubkey], [balance, status, validator.pubkey]);
  assert.deepEqual([state.exit_epoch, validator.exit_epoch], ["18446744073709551615", "18446744073709551615"]);
  const byKey = `/v1/consensus/validators/${upperCase(validator.pubkey)}`;
  const ranged = await all.get(byKey, { start: 20, end: 90, limit: 2 });
  for (const [name, history] of Object.entries(HISTORIES)) {
    const newestFirst = historyOf(history, index).toReversed();
    assertRows(history[0], reply.data[name].data, newestFirst.slice(0, 10));
    const within = newestFirst.filter(({ slot }) => Number(slot) >= 20 && Number(slot) < 90);
    assertRows(history[0], ranged.data[name].data, within.slice(0, 2));
  }
  const next = { order: "desc", cursor: reply.data.balances.next_cursor };
  const older = historyOf(HISTORIES.balances, index).toReversed().slice(10);
  assertRows("consensus.validators", (await all.get(`${byKey}/balances`, next)).data, older);
});

test("each list of a validator has its rows and no other's", async () => {
  for (const [name, history] of Object.entries(HISTORIES)) {
    const counts = Array.from({ length: 64 }, (_, index) => historyOf(history, index).length);
    const busiest = counts.indexOf(Math.max(...counts));
    await assertLists(`/v1/consensus/validators/${busiest}/${name}`, {}, history[0], historyOf(history, busiest));
  }
});

test("a proposer's payments are those of its blocks, and days without books are a gap", async () => {
  const [{ proposer_index: index }] = (await all.get("/v1/tables/consensus/proposer_payments", { limit: 1 })).data;
  const payloads = new Set(stores.oracle["consensus.execution_payloads"].map(({ slot }) => Number(slot)));
  const proposed = historyOf(HISTORIES.blocks, Number(index)).map(({ slot }) => Number(slot));
  const path = `/v1/consensus/validators/${index}`;
  const query = { start: 0, end: devnet.finalizedSlot + 1, limit: 1, order: "asc" };
  const pages = await pagesOf(all, `${path}/payments`, query);
  assert.deepEqual(
    rowsOf(pages).map(({ slot }) => Number(slot)),
    proposed.filter((slot) => payloads.has(slot)),
  );
  assert.deepEqual((await all.get(`${path}/payments`, { cursor: pages.at(-1).resume_cursor })).data, []);

  const days = await all.get(`${path}/days`, query);
  assert.deepEqual([days.data, days.gaps], [[], [{ start: query.start, end: query.end }]]);
  await all.get(`${path}/days`, { cursor: days.resume_cursor });
  assert.deepEqual((await all.get("/v1/consensus/watched")).data, {
    watched: 0,
    unknown: null,
    labels: [],
    troubled: [],
  });
});

test("what is not there is not_found, with where it was looked for, and what is ahead is not_indexed", async () => {
  const [slots, blocks] = [devnet.finalizedSlot, lastBlock].map((last) => [{ start: 0, end: last + 1 }]);
  const snapshot = [{ start: devnet.finalizedSlot, end: devnet.finalizedSlot + 1 }];
  for (const [path, indexed] of Object.entries({
    [`execution/blocks/${NO_HASH}`]: blocks,
    [`execution/transactions/${NO_HASH}`]: blocks,
    [`consensus/slots/${NO_HASH}`]: slots,
    "consensus/validators/99999": snapshot,
    [`consensus/validators/0x${"ab".repeat(48)}/balances`]: snapshot,
  }))
    assert.deepEqual((await all.refusal(`/v1/${path}`, 404, "not_found")).indexed, indexed, path);
  await all.refusal(`/v1/execution/blocks/${lastBlock + 1}`, 404, "not_indexed");
  await all.refusal(`/v1/consensus/slots/${devnet.finalizedSlot + 1}`, 404, "not_indexed");
});

testTables(stores);
testFilters(stores);

test("the tests above have used every route and parameter of the OpenAPI document", () => {
  const unused = served[0].api.contract.unused();
  // This chain has no traces; api-traces.test.ts asks the same of their routes.
  assert.deepEqual(
    unused.filter((part) => !TRACE_ROUTES.test(part)),
    [],
  );
});

test("the manual lists the routes of the OpenAPI document", () => {
  const manual = readFileSync(join(import.meta.dirname, "../../docs/api.md"), "utf8");
  const routes = Object.keys(served[0].api.contract.document.paths);
  assert.deepEqual(manual.match(/(?<=^\| `)\/v1\/[^`]+/gm)?.sort(), routes.sort());
});
