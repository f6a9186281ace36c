// A call tree and an address's ether, through the API and on the page.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { type Address, createTestClient, http, publicActions, walletActions } from "viem";
import { spawnAnvil } from "../../tools/devnet/anvil-process.ts";
import { serveStore } from "./support/api/client.ts";
import { TRACE_ROUTES } from "./support/api/contract.ts";
import { startServer } from "./support/api/server.ts";
import { assertShows, IN_BROWSER, openTab } from "./support/browser.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import { scratchDirectory } from "./support/scratch.ts";

const FORWARDER: Address = `0x${"f0".repeat(20)}`;
const PAYEE: Address = `0x${"ab".repeat(20)}`;

const anvil = await spawnAnvil({});
after(() => anvil.close());
const client = createTestClient({ mode: "anvil", transport: http(anvil.url) })
  .extend(publicActions)
  .extend(walletActions);
const [account = assert.fail("anvil has no account")] = await client.getAddresses();
// It calls the payee with all the ether that it was sent.
await client.setCode({ address: FORWARDER, bytecode: `0x5f5f5f5f3473${PAYEE.slice(2)}5af1` });
const hashes = [];
for (const [to, value] of [
  [FORWARDER, 5n],
  [PAYEE, 1n],
  [FORWARDER, 9n],
] as const) {
  const hash = await client.sendTransaction({ account, chain: null, to, value });
  await client.waitForTransactionReceipt({ hash, pollingInterval: 20 });
  hashes.push(hash);
}
const [forwarded, , untraced] = hashes;

const store = scratchDirectory();
const sync = ["sync", "--rpc", anvil.url, "--store", store];
await runSuccessfully([...sync, "--loaders", "traces", "--end-block", "3"]);
await runSuccessfully([...sync, "--loaders", "blocks", "--end-block", "4"]);
const api = await serveStore(store);
const { server } = api;

async function get(path: string) {
  return (await api.ask(`/v1/execution/${path}`)).body;
}

test("a transaction's call tree comes in pages", async () => {
  const first = await get(`transactions/${forwarded}/traces?limit=1`);
  const second = await get(`transactions/${forwarded}/traces?cursor=${first.next_cursor}`);
  assert.deepEqual(
    [...first.data, ...second.data].map((frame) => [frame.trace_address.map(Number), frame.to_address, frame.value]),
    [
      [[], FORWARDER, "5"],
      [[0], PAYEE, "5"],
    ],
  );
  assert.equal(second.next_cursor, null);
});

test("a transaction whose block has no traces is not indexed, and not empty", async () => {
  assert.equal((await get(`transactions/${untraced}/traces`)).error.code, "not_indexed");
});

test("an address has the ether that it got through a contract, and directly", async () => {
  const { data } = await get(`addresses/${PAYEE}/native-transfers`);
  assert.deepEqual(
    data.map((row: { from_address: string; value: string }) => [row.from_address, row.value]),
    [
      [FORWARDER, "5"],
      [account.toLowerCase(), "1"],
    ],
  );
});

test("a cursor is refused by a store that was made anew in its place", async () => {
  const list = `addresses/${PAYEE}/native-transfers`;
  const { resume_cursor } = await get(list);
  assert.deepEqual((await get(`${list}?cursor=${resume_cursor}`)).data, []);

  // Entries of `changes` are told apart by their time, which is in whole seconds.
  await setTimeout(1000);
  const again = ["sync", "--rpc", anvil.url, "--store", scratchDirectory()];
  await runSuccessfully([...again, "--loaders", "traces", "--end-block", "3"]);
  await runSuccessfully([...again, "--loaders", "blocks", "--end-block", "4"]);
  const other = await startServer(["serve", ...again.slice(3)]);
  const { status } = await fetch(new URL(`v1/execution/${list}?cursor=${resume_cursor}`, other.url));
  await other.stop();
  assert.equal(status, 409);
});

test("both lists take each parameter that the OpenAPI document gives them", async () => {
  const values = async (path: string) => (await get(path)).data.map((row: { value: string }) => row.value);
  const transfers = `addresses/${PAYEE}/native-transfers`;
  assert.deepEqual(await values(`${transfers}?order=desc&limit=1`), ["1"]);
  assert.deepEqual(await values(`${transfers}?start=1&end=2`), ["5"]);
  assert.equal((await get(`transactions/${forwarded}/traces?order=desc`)).data[0].to_address, PAYEE);
  assert.deepEqual(
    api.contract.unused().filter((part) => TRACE_ROUTES.test(part)),
    [],
  );
});

test("the page shows both", IN_BROWSER, async (context) => {
  const page = await openTab(context, server.url);
  const lookUp = async (query: unknown) => {
    await page.getByRole("searchbox").fill(String(query));
    await page.keyboard.press("Enter");
  };
  await lookUp(forwarded);
  await page.getByText("Call tree").click();
  await assertShows(page.locator("details", { hasText: "Call tree" }), "· call", "5 wei", "done");
  await lookUp(PAYEE);
  await assertShows(page.locator("article", { hasText: "Native transfers" }), "5 wei", "1 wei");
});
