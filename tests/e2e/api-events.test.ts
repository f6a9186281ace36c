// The API on stores that have contracts' events and no blocks. The rows expected are the arguments that viem encoded.

import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { type AbiEvent, encodeAbiParameters, getAddress, type Hex, parseAbiItem, toEventSelector } from "viem";
import { startAnvil } from "../../tools/devnet/anvil.ts";
import { callEmitting, type LogDescription } from "../../tools/devnet/log-emitter.ts";
import { CONTRACTS, SENDERS } from "../../tools/devnet/traffic.ts";
import { type Json, pagesOf, rowsOf, serveStore, startApi, withOwnContract } from "./support/api/client.ts";
import { readCsv } from "./support/api/forms.ts";
import { send } from "./support/api/server.ts";
import { Poller, Subscriber } from "./support/api/stream.ts";
import { assertShows, IN_BROWSER, openTab } from "./support/browser.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import { eventually } from "./support/follow-waiting.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { SIDE_BY_SIDE, startStores } from "./support/store-servers.ts";
import { storeArguments } from "./support/stores.ts";

const SIGNED = "Signed(int64 indexed start, int256 indexed wide, bool indexed finalized, string note)";
const UNSIGNED = "Unsigned(uint32 indexed tokenIndex, uint64 indexed nonce, uint256 indexed id, uint8 count)";
const NAMED = "Named(address indexed owner, bytes4 indexed tagAddress)";
const [EMITTER] = CONTRACTS.keys();
const OWNER = SENDERS[1].address;

const NOTES = ['=HYPERLINK("a","b")', "-2+3", " @sum", "'quoted", 'a,"b"\r\nc é', ""];
/** Neighbours at the ends of each type, which a float would not tell apart. */
const SIGNED_ROWS = [
  [-(2n ** 63n), -(2n ** 255n)],
  [1n - 2n ** 63n, 1n - 2n ** 255n],
  [-5n, -5n],
  [0n, 0n],
  [5n, 2n ** 255n - 2n],
  [2n ** 63n - 1n, 2n ** 255n - 1n],
].map(([start, wide], index) => ({ start, wide, finalized: index % 2 === 0, note: NOTES[index] }));
const UNSIGNED_ROWS = [
  { token_index: 0n, nonce: 0n, id: 0n, count: 1n },
  { token_index: 7n, nonce: 2n ** 64n - 2n, id: 2n ** 256n - 2n, count: 2n },
  { token_index: 2n ** 32n - 1n, nonce: 2n ** 64n - 1n, id: 2n ** 256n - 1n, count: 3n },
];

function logOf(signature: string, row: object): LogDescription {
  const event = parseAbiItem(`event ${signature}` as string) as AbiEvent;
  const values = Object.values(row);
  const indexed = event.inputs.filter((input) => input.indexed);
  return {
    topics: [toEventSelector(event), ...indexed.map((input, index) => encodeAbiParameters([input], [values[index]]))],
    data: encodeAbiParameters(event.inputs.slice(indexed.length), values.slice(indexed.length)),
  };
}

/** The arguments of `rows`, in the form of the API. */
const inReply = (rows: object[]) =>
  rows.map((row) => Object.values(row).map((value) => (typeof value === "bigint" ? String(value) : value)));
const argumentsOf = (rows: Json[], like: object) => rows.map((row) => Object.keys(like).map((name) => row[name]));

const [anvil, { stores }] = await Promise.all([startAnvil({ finalityDepth: 4 }), startStores()]);
after(() => anvil.close());
await anvil.rpc("anvil_impersonateAccount", SENDERS[0].address);

async function mine(logs: LogDescription[]): Promise<void> {
  const call = { from: SENDERS[0].address, to: EMITTER, gas: "0x100000" };
  if (logs.length > 0) await anvil.rpc("eth_sendTransaction", { ...call, data: callEmitting(logs) });
  await anvil.rpc("evm_mine");
}

const named = (tag: Hex) => logOf(NAMED, { OWNER, tag });
await mine(SIGNED_ROWS.map((row) => logOf(SIGNED, row)));
await mine([...UNSIGNED_ROWS.map((row) => logOf(UNSIGNED, row)), named("0x000000aa")]);
for (let block = 3; block <= 8; block++) await mine([]);

const syncing = (store: string, ...events: string[]) => [
  ...["sync", "--rpc", anvil.url, "--start-block", "0", "--contract", `app=${EMITTER}`, ...storeArguments(store)],
  ...events.flatMap((event) => ["--event", event]),
];
const pathOf = (event: string) => `/v1/tables/execution/app_evt_${event}`;

describe("event tables", SIDE_BY_SIDE, () => {
  for (const { kind, newStore } of stores) {
    test(`${kind}: each type of indexed argument filters, and a new event is served with no restart`, async () => {
      const store = newStore();
      await runSuccessfully(syncing(store, SIGNED, UNSIGNED));
      const api = await withOwnContract(await serveStore(store));
      for (const [event, rows, filters] of [
        ["signed", SIGNED_ROWS, ["where.start", "wide", "where.finalized"]],
        ["unsigned", UNSIGNED_ROWS, ["token_index", "nonce", "id"]],
      ] as [string, Json[], string[]][]) {
        const declared = api.contract.document.paths[pathOf(event)].get.parameters.map(({ name }) => name);
        assert.deepEqual(declared.slice(0, 5), ["contract_address", "transaction_hash", ...filters]);
        for (const filter of filters) {
          const column = filter.replace("where.", "");
          for (const some of [[rows[0]], [rows[2], rows.at(-1)]]) {
            const values = some.map((row) => row[column]);
            const pages = await pagesOf(api, pathOf(event), { [filter]: values.join(), start: 1, limit: 4 });
            const expected = rows.filter((row) => values.includes(row[column]));
            assert.deepEqual(argumentsOf(rowsOf(pages), rows[0]), inReply(expected), `${filter}=${values}`);
          }
        }
      }
      assert.equal((await api.get(pathOf("signed"), { wide: "-0x05", finalized: "true" })).data[0].wide, "-5");
      for (const query of [
        `signed?where.start=${2n ** 63n}`,
        `signed?where.start=${-1n - 2n ** 63n}`,
        `signed?wide=${2n ** 255n}`,
        "signed?where.finalized=2",
        "signed?note=a",
        `unsigned?nonce=${2n ** 64n}`,
        `unsigned?id=${2n ** 256n}`,
        "unsigned?id=-1",
      ])
        await api.refusal(pathOf(query), 400, "bad_request");

      await api.refusal(pathOf("named"), 404, "no_such_table");
      await runSuccessfully(syncing(store, SIGNED, UNSIGNED, NAMED));
      const later = await withOwnContract(api);
      const { data, gaps } = await later.get(pathOf("named"), { owner: getAddress(OWNER), tag_address: "0x000000AA" });
      assert.deepEqual([data.map((row: Json) => row.owner), gaps], [[OWNER.toLowerCase()], []]);
      for (const query of [`owner=${OWNER.slice(0, -2)}`, `tag_address=${OWNER}`])
        await later.refusal(`${pathOf("named")}?${query}`, 400, "bad_request");
    });
  }
});

test("in CSV, text that looks like a formula is guarded, and negative numbers are not", async () => {
  const store = scratchDirectory();
  await runSuccessfully(syncing(store, SIGNED));
  const { bytes } = await send((await serveStore(store)).server, `${pathOf("signed")}?format=csv`);
  const [rows] = await readCsv([bytes]);
  assert.deepEqual(
    rows.map(({ start, wide, note }) => [start, wide, note]),
    SIGNED_ROWS.map(({ start, wide, note }, index) => [`${start}`, `${wide}`, index < 4 ? `'${note}` : note]),
  );
});

test("a follower of events alone has streams, finality, a status, metrics and a page", async (t) => {
  const following = [...syncing(scratchDirectory(), NAMED), "--follow", "--serve", "--poll-ms", "20"];
  const started = await startApi(following);
  await eventually(async () => assert.equal((await started.get("/v1/status")).data.execution.newest.position, 8));
  const api = await withOwnContract(started);
  const poller = new Poller(pathOf("named"), { owner: OWNER });
  const stream = await new Subscriber("/v1/stream/execution/app_evt_named", { owner: OWNER, start: 0 }).connect(api);
  const tagsOf = (rows: Json[]) => rows.map((row) => row.tag_address);
  const untilSeen = (...tags: string[]) =>
    eventually(async () => {
      await poller.poll(api);
      assert.deepEqual([tagsOf(poller.rows), tagsOf(stream.rows)], [tags, tags]);
    });

  await mine([named("0x000000bb")]);
  await untilSeen("0x000000aa", "0x000000bb");
  await anvil.rpc("anvil_rollback", 1);
  await mine([]);
  await mine([named("0x000000cc")]);
  await untilSeen("0x000000aa", "0x000000cc");
  assert.deepEqual([poller.rollbacks[0], stream.rollbacks[0]], [9, 9]);

  await eventually(async () => {
    const { data, range, finalized } = await api.get(pathOf("named"), { finalized: "true" });
    assert.deepEqual([tagsOf(data), range.end - 1, finalized], [["0x000000aa"], await anvil.finalizedNumber(), true]);
  });
  assert.equal((await api.get(pathOf("named"))).finalized, false);
  await api.refusal("/v1/execution/blocks/latest", 404, "not_indexed");

  const metrics = String((await send(api.server, "/metrics")).bytes);
  assert.match(metrics, /^chainkeep_execution\w+\{table="app_evt_named"\} 10$/m);
  for (const name of ["events", "all"])
    assert.ok(metrics.includes(`chainkeep_execution_chain_lag_blocks{name="${name}",stage="raw"} 0\n`), name);

  await t.test("the page", IN_BROWSER, async (inner) => {
    const page = await openTab(inner, `${api.server.url}/`);
    await assertShows(page.locator("#execution"), "Newest block 10", `Finalized ${await anvil.finalizedNumber()}`);
    await assertShows(page.locator("#recent-blocks"), "Events", "10 ");
    await assertShows(page.locator("#reorgs"), "block 9");
    await assertShows(page.locator("#verdict"), "in sync");
  });
});
