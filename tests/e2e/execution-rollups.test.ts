// The fees of rollups, the transaction types that they add, and what an upgrade makes of their stores.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { concat, encodePacked, type Hex, hexToBytes, toHex, zeroAddress, zeroHash } from "viem";
import { runChainkeep, runSuccessfully } from "./support/chainkeep.ts";
import { assertFailed } from "./support/commands.ts";
import { assertHoldsChain, assertVerdicts } from "./support/execution/checks.ts";
import { syncChain, trySyncChain } from "./support/execution/commands.ts";
import { type Entry, signed, TOKEN, transfers } from "./support/execution/entries.ts";
import {
  CHAIN_IDS,
  type ExecutionChain,
  GAS_PER_TRANSACTION,
  makeChain,
  retold,
  withEntry,
} from "./support/execution/made-up-chain.ts";
import { assertFeesOfReceipts, l1Attributes, unsigned } from "./support/execution/rollup-fees.ts";
import { damage, setLoaderVersion } from "./support/repair/damage.ts";
import { column } from "./support/rows.ts";
import { readExecutionTables } from "./support/tables.ts";

const UNKNOWN_ROLLUP = 7_777_777;
const FJORD_ON_BASE = 1_720_627_201;
const GAS = BigInt(GAS_PER_TRANSACTION);
const [BASE_FEE, BLOB_BASE_FEE, OVERHEAD, SCALAR] = [30_000_000_000n, 7_000_000n, 188n, 684_000n];
const [BASE_SCALAR, BLOB_SCALAR, OPERATOR_SCALAR, OPERATOR_CONSTANT] = [1368n, 810_949n, 2_500_001n, 77n];

const word = (value: bigint) => toHex(value, { size: 32 });
const BEDROCK = concat(["0x015d8eb9", ...[1n, 2n, BASE_FEE, 3n, 4n, 5n, OVERHEAD, SCALAR].map(word)]);
const ECOTONE_ARGUMENTS = encodePacked(
  ["uint32", "uint32", "uint64", "uint64", "uint64", "uint256", "uint256", "bytes32", "bytes32"],
  [Number(BASE_SCALAR), Number(BLOB_SCALAR), 1n, 2n, 3n, BASE_FEE, BLOB_BASE_FEE, zeroHash, zeroHash],
);
const OPERATOR_ARGUMENTS = encodePacked(["uint32", "uint64"], [Number(OPERATOR_SCALAR), OPERATOR_CONSTANT]);
const ECOTONE = concat(["0x440a5e20", ECOTONE_ARGUMENTS]);
const ISTHMUS = concat(["0x098999be", ECOTONE_ARGUMENTS, OPERATOR_ARGUMENTS]);
const JOVIAN = concat(["0x3db6be2b", ECOTONE_ARGUMENTS, OPERATOR_ARGUMENTS, "0x0190"]);

const feesIn = async (store: string) => (await readExecutionTables(store, ["rollup_fees"])).rollup_fees;
const payment = (chainId: number, told: object) => signed({ chainId, to: TOKEN, gasPrice: 9n }, { ...told });

describe("the OP stack's fees", async () => {
  const paid = await payment(CHAIN_IDS.base, { l1Fee: "0x1", l1GasUsed: "0x1", l1GasPrice: "0x1" });
  const dataGas = hexToBytes(paid.encoded).reduce((gas, byte) => gas + (byte === 0 ? 4n : 16n), 0n);
  const bedrockFee = (gas: bigint) => ((gas + OVERHEAD) * BASE_FEE * SCALAR) / 10n ** 6n;
  const priceOfByte = 16n * BASE_FEE * BASE_SCALAR + BLOB_BASE_FEE * BLOB_SCALAR;
  // So short a transaction counts as Fjord's least size, 100 bytes.
  const fjordFee = (100n * priceOfByte) / 10n ** 6n;
  const FORKS: [attributes: Entry, l1Fee: bigint, operatorFee: bigint][] = [
    [l1Attributes(BEDROCK, true), bedrockFee(dataGas + 68n * 16n), 0n],
    [l1Attributes(BEDROCK), bedrockFee(dataGas), 0n],
    [l1Attributes(ECOTONE), (dataGas * priceOfByte) / (16n * 10n ** 6n), 0n],
    [l1Attributes(ECOTONE), fjordFee, 0n],
    [l1Attributes(ISTHMUS), fjordFee, (GAS * OPERATOR_SCALAR) / 10n ** 6n + OPERATOR_CONSTANT],
    [l1Attributes(JOVIAN), fjordFee, GAS * OPERATOR_SCALAR * 100n + OPERATOR_CONSTANT],
  ];

  test("follow the rule of each fork from Bedrock to Jovian, whatever the receipts say", async () => {
    const chain = await makeChain(CHAIN_IDS.base, [0, FORKS.length], (number) => ({
      entries: [FORKS[number][0], paid],
      header: { timestamp: toHex(FJORD_ON_BASE - 3 + number) },
    }));
    const fees = await feesIn(await syncChain(chain));
    assert.deepEqual(
      fees.map((row) => [row.l2_fee, row.l1_fee, row.operator_fee, row.total_fee]),
      FORKS.flatMap(([, l1Fee, operatorFee]) => [
        ["0", "0", "0", "0"],
        [9n * GAS, l1Fee, operatorFee, 9n * GAS + l1Fee + operatorFee].map(String),
      ]),
    );
    assert.deepEqual(new Set(column(fees, "l1_gas_price")), new Set([String(BASE_FEE)]));
    const [bedrock, jovian] = [fees[1], fees[fees.length - 1]];
    assert.deepEqual([bedrock.l1_fee_overhead, bedrock.l1_fee_scalar, bedrock.l1_blob_base_fee], ["188", 0.684, null]);
    assert.deepEqual(
      [
        jovian.l1_base_fee_scalar,
        jovian.l1_blob_base_fee_scalar,
        jovian.operator_fee_scalar,
        jovian.operator_fee_constant,
      ],
      [BASE_SCALAR, BLOB_SCALAR, OPERATOR_SCALAR, OPERATOR_CONSTANT].map(Number),
    );
  });

  for (const [where, id, attributes, timestamp] of [
    ["on an unknown chain", UNKNOWN_ROLLUP, ECOTONE, FJORD_ON_BASE],
    [
      "after a fork that changes the L1 attributes",
      CHAIN_IDS.base,
      concat(["0x12345678", ECOTONE_ARGUMENTS]),
      FJORD_ON_BASE,
    ],
    ["later than any fork that is known", CHAIN_IDS.base, ECOTONE, 4_000_000_000],
  ] as const) {
    test(`are the receipts' ${where}`, async () => {
      const entries = [l1Attributes(attributes), await payment(id, { l1Fee: "0x1234", l1GasPrice: toHex(BASE_FEE) })];
      const chain = await makeChain(id, [0, 1], () => ({ entries, header: { timestamp: toHex(timestamp) } }));
      assertFeesOfReceipts(await feesIn(await syncChain(chain)), chain.blocks);
    });
  }
});

test("Arbitrum's L1 fee is a part of the gas, and not on top of it", async () => {
  const entries = [await payment(CHAIN_IDS.arbitrum, { gasUsedForL1: toHex(10_000), effectiveGasPrice: "0x7" })];
  const [fees] = await feesIn(await syncChain(await makeChain(CHAIN_IDS.arbitrum, [0, 1], () => ({ entries }))));
  assert.deepEqual(
    [fees.gas_used_for_l1, fees.l1_fee, fees.l2_fee, fees.total_fee],
    [10_000, "70000", "140000", "210000"],
  );
});

async function endingIn(id: number, last: Entry): Promise<ExecutionChain> {
  return makeChain(id, [0, 2], async (number) => ({
    entries: [l1Attributes(JOVIAN), ...(await transfers(number)), last],
  }));
}

describe("a post-execution transaction", async () => {
  const INPUT: Hex = "0xc7012a7bc3c20307";
  const chain = await endingIn(CHAIN_IDS.base, unsigned(0x7d, INPUT));

  test("is verified, creates nothing and pays nothing", async () => {
    const store = await syncChain(chain);
    await assertHoldsChain(store, chain);
    const last = (await feesIn(store)).at(-1);
    assert.deepEqual(
      [last?.transaction_hash, last?.total_fee],
      ["0xdf031dde1c8c591f49866e7877be7e81c86aa4ea4a170f806d21a390c01583bb", "0"],
    );
  });

  test("has none of the fields that a node makes up for it", async () => {
    const madeUp = { from: TOKEN, to: zeroAddress, nonce: "0x0", chainId: "0x2105", gasPrice: "0x7" };
    const told = retold(chain, ({ block }) => Object.assign(block.transactions[4], madeUp));
    await assertHoldsChain(await syncChain(told), chain);
  });

  test("is refused with its input changed", async () => {
    const told = retold(chain, ({ block }) => Object.assign(block.transactions[4], { input: "0xc7012a7bc3c20308" }));
    assertFailed(await trySyncChain(told), /transaction 4 does not hash/);
  });

  test("that an earlier version stored unverified is verified from the raw table", async () => {
    const store = await syncChain(chain);
    await damage(
      store,
      { table: "execution.raw_blocks", where: "true", set: ["verified", "false"] },
      { table: "execution.blocks", where: "true", set: ["verified", "false"] },
    );
    await setLoaderVersion(store, "execution", [0, chain.blocks.length], "loader_version - 1");
    await runSuccessfully(["transform", "batch", "--store", store]);
    await assertHoldsChain(store, chain);
    await runSuccessfully(["verify", "--store", store]);
  });
});

describe("a type that is newer than this version", async () => {
  const newer = unsigned(0x7c, "0xc101");
  const chain = await endingIn(CHAIN_IDS.base, newer);
  const unknownType = /transaction 4 is of the unknown type 0x7c/;

  test("is stored unverified on the OP stack, with one warning", async () => {
    const { code, stderr, store } = await trySyncChain(chain);
    assert.equal(code, 0, stderr);
    assert.equal(stderr.match(/type 0x7c, which this version cannot encode/g)?.length, 1);
    await assertHoldsChain(store, chain, { unverified: { 0: unknownType, 1: unknownType } });
  });

  test("may lack any field but its hash", async () => {
    const absent = { from: undefined, gas: undefined, value: undefined, input: undefined };
    const told = retold(chain, ({ block }) => Object.assign(block.transactions[4], absent));
    const tables = await readExecutionTables(await syncChain(told), ["blocks", "transactions"]);
    assertVerdicts(tables, { 0: unknownType, 1: unknownType });
    const { from_address, gas, value, input } = tables.transactions[4];
    assert.deepEqual([from_address, gas, value, input], [null, null, null, null]);
  });

  test("is an error on mainnet", async () => {
    assertFailed(await trySyncChain({ ...chain, id: CHAIN_IDS.mainnet }), unknownType);
  });

  test("excuses neither the header nor another transaction", async () => {
    const header = retold(chain, ({ block }) => Object.assign(block, { gasLimit: "0x1" }));
    assertFailed(await trySyncChain(header), /header does not hash/);
    const other = retold(chain, ({ block }) => Object.assign(block.transactions[1], { value: "0x2" }));
    assertFailed(await trySyncChain(other), /transaction 1 does not hash/);
  });

  test("cannot be added to a block whose root is that of the others", async () => {
    const plain = await makeChain(CHAIN_IDS.base, [0, 1]);
    assertFailed(await trySyncChain({ ...plain, blocks: [withEntry(plain.blocks[0], newer)] }), /transactions root/);
  });
});

describe("rows of the loader's first version", () => {
  async function firstVersionStore(id: number): Promise<string> {
    const store = await syncChain(await makeChain(id, [30_000_000, 30_000_002]));
    await setLoaderVersion(store, "execution", [30_000_000, 30_000_002], "1::UINTEGER");
    return store;
  }
  const REPORTS = [["status"], ["maintain", "check"], ["verify"]];
  const exitCodes = (store: string) =>
    Promise.all(REPORTS.map(async (verb) => (await runChainkeep([...verb, "--store", store])).code));
  const changesIn = async (store: string) => (await readExecutionTables(store, ["changes"])).changes.length;

  test("stand on mainnet", async () => {
    const store = await firstVersionStore(CHAIN_IDS.mainnet);
    const before = await changesIn(store);
    assert.deepEqual(await exitCodes(store), [0, 0, 0]);
    await runSuccessfully(["transform", "batch", "--store", store]);
    assert.equal(await changesIn(store), before);
  });

  for (const [where, id] of Object.entries({ Arbitrum: CHAIN_IDS.arbitrum, "an unknown chain": UNKNOWN_ROLLUP })) {
    test(`are stale on ${where} until they are derived again from the raw table`, async () => {
      const store = await firstVersionStore(id);
      assert.deepEqual(await exitCodes(store), [1, 1, 1]);
      await runSuccessfully(["transform", "batch", "--store", store]);
      assert.deepEqual(await exitCodes(store), [0, 0, 0]);
    });
  }
});
