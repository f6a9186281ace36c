// An event's row holds what viem decodes from its log, and a log that does not fit is kept as it came.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { type AbiEvent, concat, type Hex, maxUint256, pad, toHex } from "viem";
import { type Flags, slotsIn } from "./support/commands.ts";
import { type Log, LogChain } from "./support/events/chain.ts";
import { assertEvents, readEvents } from "./support/events/checks.ts";
import { syncEvents } from "./support/events/commands.ts";
import type { Contracts } from "./support/events/contracts.ts";
import {
  eventOf,
  HOLDERS,
  logOf,
  nftTransfer,
  selectorOf,
  TOKEN,
  TRANSFER,
  transfer,
} from "./support/events/market.ts";
import { serveLogs } from "./support/events/node.ts";
import { expectedEvents } from "./support/events/oracle.ts";
import { type Dice, encodedLog, PLAIN_TYPES, randomEvent, randomLog, STRINGS } from "./support/events/random-abi.ts";
import { recordedEvents, recordedLogs } from "./support/events/recordings.ts";
import { HAS_RECORDINGS } from "./support/execution/recordings.ts";
import type { Tables } from "./support/follow-chains.ts";
import { succeedOn } from "./support/repair/findings.ts";
import { seededBy } from "./support/seeds.ts";
import { FULL_SIZE, startStores } from "./support/store-servers.ts";

const { stores } = await startStores();
const { setting, seededBelow } = seededBy("ABI_SEED");

function diceFor(label: string): Dice {
  let throws = 0;
  return (limit) => seededBelow(limit, `${label} ${throws++}`);
}

async function syncBlocks(blocks: Log[][], contracts: Contracts, flags: Flags) {
  const chain = new LogChain({ logsAt: (number) => blocks[number] });
  const { store } = await syncEvents(await serveLogs(chain, blocks.length - 1), contracts, {
    "start-block": 0,
    ...flags,
  });
  return { store, expected: () => expectedEvents(chain, contracts, [0, blocks.length]) };
}

/** Gives the rows that it found. */
async function assertDecodes(blocks: Log[][], contracts: Contracts, store: string): Promise<Tables> {
  const expected = (await syncBlocks(blocks, contracts, { store })).expected();
  await assertEvents(store, expected);
  await succeedOn(store, "verify");
  return expected;
}

const ofToken = (...abi: AbiEvent[]): Contracts => ({ some: { address: TOKEN, abi } });

describe("mainnet's logs of USDC, WETH, Uniswap and Seaport", { skip: !HAS_RECORDINGS }, () => {
  for (const { kind, newStore } of stores) {
    test(`are viem's rows on ${kind}`, async () => {
      const contracts: Contracts = {
        usdc: { address: "0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48", abi: recordedEvents("erc20") },
        weth: { address: "0xC02AAA39B223FE8D0A0E5C4F27EAD9083C756CC2", abi: recordedEvents("weth") },
        pair: { abi: recordedEvents("uniswap-v2-pair"), events: ["Swap", "Sync", "Mint", "Burn"] },
        pool: { abi: recordedEvents("uniswap-v3-pool"), events: ["Swap", "Mint", "Burn", "Collect"] },
        seaport: { abi: recordedEvents("seaport"), events: ["OrderFulfilled", "OrderCancelled", "OrdersMatched"] },
        ...(kind === "parquet" && { nft: { abi: recordedEvents("erc721"), events: ["Transfer"] } }),
      };
      const found = await assertDecodes(recordedLogs(), contracts, newStore());
      for (const [table, rows] of Object.entries(found)) assert.ok(rows.length > 0 || !table.includes("_evt_"), table);
    });
  }
});

for (const { kind, newStore } of stores) {
  describe(`on ${kind}`, () => {
    test("random events with random values are viem's rows", async (context) => {
      context.diagnostic(setting);
      const dice = diceFor(kind);
      const count = FULL_SIZE ? 200 : kind === "parquet" ? 40 : 12;
      const abi = slotsIn([0, count]).map((index) => randomEvent(dice, `Random${index}`));
      const blocks = slotsIn([0, 12]).map(() => abi.map((event) => randomLog(dice, TOKEN, event)));
      const { undecoded_logs } = await assertDecodes(blocks, ofToken(...abi), newStore());
      assert.deepEqual(undecoded_logs, []);
    });

    test("integers of every width, bytes of every size and strings that are not text lose nothing", async () => {
      const dice = diceFor("plain");
      const plain = eventOf(`Plain(${PLAIN_TYPES.map((type) => `${type} ${type}Value`).join(", ")})`);
      const texts = eventOf("Texts(string alone, string[] listed, (string inner, bool flag) pair)");
      const bare = eventOf("Bare()");
      const blocks = STRINGS.map((text) => [
        ...slotsIn([0, 4]).map(() => randomLog(dice, TOKEN, plain)),
        encodedLog(TOKEN, texts, [text, [text, "0x61"], [text, true]]),
        logOf(TOKEN, bare),
      ]);
      const { undecoded_logs } = await assertDecodes(blocks, ofToken(plain, texts, bare), newStore());
      assert.deepEqual(undecoded_logs, []);
    });

    test("logs that have an event's topic but not its layout are in undecoded_logs, beside those that fit", async () => {
      const small = eventOf("Small(uint8 count, int8 change, bool flag, bytes2 code)");
      const nested = eventOf("Nested(uint256[][] rows)");
      const note = eventOf("Note(string words)");
      const word = (value: number | bigint) => toHex(value, { size: 32 });
      const withWords = (event: AbiEvent, ...words: Hex[]): Log => ({
        address: TOKEN,
        topics: [selectorOf(event)],
        data: concat(["0x", ...words]),
      });
      const good = transfer(TOKEN, 1);
      const code = pad("0xabcd", { dir: "right" });
      const misfits: Log[] = [
        nftTransfer(TOKEN, 1),
        { ...good, topics: good.topics.slice(0, 2) },
        { ...good, data: "0x" },
        { ...good, data: good.data.slice(0, -2) as Hex },
        { ...good, topics: good.topics.with(1, word(maxUint256)) },
        withWords(small, word(256), word(0), word(0), code),
        withWords(small, word(0), word(128), word(0), code),
        withWords(small, word(0), word(0), word(2), code),
        withWords(small, word(0), word(0), word(0), word(1)),
        withWords(note, word(maxUint256), word(0)),
        withWords(note, word(2n ** 64n + 32n), word(0)),
        withWords(note, word(32), word(maxUint256 - 31n)),
        withWords(note, word(32), word(33), word(0)),
        withWords(nested, word(32), word(2 ** 32)),
        // 2,000 rows that all point at the same 2,000 numbers.
        withWords(nested, word(32), word(2000), ...Array(2000).fill(word(64_000)), ...Array(2001).fill(word(2000))),
      ];
      const blocks = misfits.map((log, index) => [transfer(TOKEN, index), log]);
      const found = await assertDecodes(blocks, ofToken(TRANSFER, small, nested, note), newStore());
      assert.equal(found.undecoded_logs.length, misfits.length);
    });

    test("arguments named as SQL's words, as our own columns or not at all get other names", async () => {
      const odd = eventOf("OddNames(uint8 from, address to, uint8 order, uint8 blockNumber, uint8, uint8 verified)");
      const [first, second] = [eventOf("Twice(uint8 one)"), eventOf("Twice(uint8 one, uint8 two)")];
      const logs = [logOf(TOKEN, odd, 1, HOLDERS[0], 3, 4, 5, 6), logOf(TOKEN, first, 7), logOf(TOKEN, second, 8, 9)];
      const { store, expected } = await syncBlocks([logs], ofToken(odd, first, second), { store: newStore() });
      const { some_evt_odd_names: _, ...overloads } = expected();
      await assertEvents(store, overloads);
      const [row] = (await readEvents(store, ["some_evt_odd_names"])).some_evt_odd_names;
      assert.deepEqual(Object.entries(row).slice(8), [
        ["arg_from", 1],
        ["to_address", HOLDERS[0]],
        ["arg_order", 3],
        ["arg_block_number", 4],
        ["arg_4", 5],
        ["arg_verified", 6],
      ]);
    });
  });
}
