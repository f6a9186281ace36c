// The ways to name a contract and its ABI on the command line, and where a run with no start begins.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { erc20Abi, getAddress } from "viem";
import type { Flags, Range } from "./support/commands.ts";
import { LogChain } from "./support/events/chain.ts";
import { assertEvents } from "./support/events/checks.ts";
import { syncEvents } from "./support/events/commands.ts";
import { fileWith } from "./support/events/contracts.ts";
import { APPROVAL, marketLogs, TOKEN, TRANSFER, TRANSFER_SIGNATURE, transfer } from "./support/events/market.ts";
import { callsOf, serveLogs } from "./support/events/node.ts";
import { expectedEvents } from "./support/events/oracle.ts";
import { readColumns } from "./support/tables.ts";

const HEAD = 199;
const ALL: Range = [0, HEAD + 1];
const chain = new LogChain({ logsAt: marketLogs() });

const TOKEN_TRANSFERS = { token: { address: TOKEN, abi: [TRANSFER] } };
const BY_SIGNATURE: Flags = { contract: `token=${getAddress(TOKEN)}`, event: TRANSFER_SIGNATURE };

async function syncWith(flags: Flags): Promise<string> {
  return (await syncEvents(await serveLogs(chain, HEAD), undefined, { "start-block": 0, ...flags })).store;
}

describe("--abi with --event makes that one table from", () => {
  const json = (value: unknown) => fileWith("abi.json", JSON.stringify(value));
  const FORMS: Record<string, string> = {
    "a JSON array": json(erc20Abi),
    "a Foundry or Hardhat artifact": json({ contractName: "Token", abi: erc20Abi, bytecode: { object: "0x" } }),
    "Etherscan's reply": json({ status: "1", message: "OK", result: JSON.stringify(erc20Abi) }),
    "a list of signatures": json(["function name() view returns (string)", `event ${TRANSFER_SIGNATURE}`]),
    "the built-in erc20": "erc20",
  };
  for (const [form, abi] of Object.entries(FORMS)) {
    test(form, async () => {
      const store = await syncWith({ contract: `token=${TOKEN}`, abi, event: "Transfer" });
      await assertEvents(store, expectedEvents(chain, TOKEN_TRANSFERS, ALL));
      const tables = Object.keys(await readColumns(store, "execution")).filter((table) => table.includes("_evt_"));
      assert.deepEqual(tables, ["token_evt_transfer"]);
    });
  }
});

test("--abi alone takes all of its events", async () => {
  const store = await syncWith({ contract: `token=${TOKEN}`, abi: "erc20" });
  await assertEvents(store, expectedEvents(chain, { token: { address: TOKEN, abi: [TRANSFER, APPROVAL] } }, ALL));
});

test("--contract NAME=any takes the event from every address", async () => {
  const store = await syncWith({ contract: "all=any", event: TRANSFER_SIGNATURE });
  await assertEvents(store, expectedEvents(chain, { all: { abi: [TRANSFER] } }, ALL));
});

test("--since and --until bound the run", async () => {
  const dateOf = (number: number) => new Date(1000 * chain.timestampOf(number)).toISOString().replace(".000", "");
  const store = await syncWith({ ...BY_SIGNATURE, "start-block": undefined, since: dateOf(43), until: dateOf(151) });
  await assertEvents(store, expectedEvents(chain, TOKEN_TRANSFERS, [43, 151]));
});

describe("with no start", () => {
  const [deployed, end] = [765_432, 1_000_000];
  const logsAt = (number: number) => (number >= deployed ? [transfer(TOKEN, number)] : []);
  const long = new LogChain({ id: 777, madeUpHashes: true, stride: deployed / 72, logsAt });
  const expected = expectedEvents(long, TOKEN_TRANSFERS, [0, end]);

  test("the run begins at the block that made the contract, which is looked for only once", async () => {
    const node = await serveLogs(long, end - 1, { deployments: { [TOKEN]: deployed } });
    const { store } = await syncEvents(node, undefined, BY_SIGNATURE);
    await assertEvents(store, expected);
    assert.equal(Math.min(...node.queries.map(({ range }) => range[0])), deployed);
    const searched = callsOf(node, "eth_getCode").length;
    assert.ok(searched < 40, `${searched} calls of eth_getCode`);
    await syncEvents(node, undefined, { ...BY_SIGNATURE, store });
    assert.equal(callsOf(node, "eth_getCode").length, searched);
  });

  test("and a node with no old state, the run says what it will scan", async () => {
    const { store, stderr } = await syncEvents(await serveLogs(long, end - 1), undefined, BY_SIGNATURE);
    await assertEvents(store, expected);
    assert.match(stderr, /token.*scanning blocks 0 to 999999/);
  });
});
