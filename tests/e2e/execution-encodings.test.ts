// Headers, transactions and receipts as other forks and other chains encode them.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { type Hex, toHex, zeroHash } from "viem";
import { hexFromLabel } from "../../tools/devnet/bytes.ts";
import { assertFailed, type Range } from "./support/commands.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { syncRpc, trySyncRpc, withinBlocks } from "./support/execution/commands.ts";
import {
  beforeByzantium,
  delegation,
  deposit,
  madeUpStateSync,
  transfers,
  typedStateSync,
} from "./support/execution/entries.ts";
import {
  CHAIN_IDS,
  type ExecutionChain,
  FORKS,
  GAS_PER_TRANSACTION,
  makeChain,
  numberOf,
  retold,
  retoldAt,
  withEntry,
} from "./support/execution/made-up-chain.ts";
import { serveExecution } from "./support/execution/node.ts";
import { readExecutionTables } from "./support/tables.ts";

const RECENT = 24_000_000;

const around = (number: number): Range => [number - 2, number + 2];
const fromStartOf = ({ blocks }: ExecutionChain) => ({ "start-block": numberOf(blocks[0]) });
const index = async (told: ExecutionChain) => syncRpc(await serveExecution(told), fromStartOf(told));

async function assertRefusesBlock(told: ExecutionChain, number: number, cause: RegExp): Promise<void> {
  const result = await trySyncRpc(await serveExecution(told), withinBlocks([number, number + 1]));
  assertFailed(result, new RegExp(`block ${number} .*${cause.source}`));
  await assertHoldsChain(result.store, told, { ranges: [] });
}

describe("mainnet's receipts", async () => {
  const BYZANTIUM = 4_370_000;
  const chain = await makeChain(CHAIN_IDS.mainnet, around(BYZANTIUM), async (number) => {
    const entries = await transfers(number);
    return { fork: "Frontier", entries: number < BYZANTIUM ? entries.map(beforeByzantium) : entries };
  });
  const withReceiptFields = (number: number, fields: object) =>
    retoldAt(chain, number, ({ receipts }) => receipts.map((receipt) => Object.assign(receipt, fields)));

  test("have a state root before Byzantium and a status from then on", async () => {
    await assertHoldsChain(await index(chain), chain);
  });

  test("with a status alone cannot be verified before Byzantium", async () => {
    const told = withReceiptFields(BYZANTIUM - 1, { root: undefined, status: "0x1" });
    await assertHoldsChain(await index(told), told, { unverified: { [BYZANTIUM - 1]: /without their state root/ } });
  });

  test("with a state root alone are an error from Byzantium on", async () => {
    const told = withReceiptFields(BYZANTIUM, { root: zeroHash, status: undefined });
    await assertRefusesBlock(told, BYZANTIUM, /receipts root/);
  });

  for (const [what, root] of Object.entries({ zero: zeroHash, "one byte long": "0x01" })) {
    test(`are checked by their status where a later one has a root that is ${what}`, async () => {
      await assertHoldsChain(await index(withReceiptFields(BYZANTIUM, { root })), chain);
    });
  }
});

describe("Gnosis's AuRa seal", async () => {
  const FIRST = 10_000_000;
  const aura = { step: 317_000_000, signature: hexFromLabel("seal", 65) };
  const chain = await makeChain(CHAIN_IDS.gnosis, [FIRST, FIRST + 2], () => ({ fork: "Frontier", aura }));
  const sealedWith = (fields: object) => retold(chain, ({ block }) => Object.assign(block, fields));

  for (const [client, spell] of Object.entries<(step: number) => object>({
    Nethermind: (step) => ({ step, signature: aura.signature, mixHash: undefined, nonce: undefined }),
    Erigon: (step) => ({ auraStep: toHex(step), auraSeal: aura.signature }),
  })) {
    test(`is verified in ${client}'s spelling, and refused with another step`, async () => {
      const told = sealedWith(spell(aura.step));
      await assertHoldsChain(await index(told), told);
      const wrong = retoldAt(told, FIRST + 1, ({ block }) => Object.assign(block, spell(aura.step + 1)));
      assertFailed(await trySyncRpc(await serveExecution(wrong), fromStartOf(wrong)), /header does not hash/);
    });
  }
});

describe("OP-stack deposits", async () => {
  const nonce = { depositNonce: "0x9" } as const;
  const FORMS: [told: object, hashed: Hex[]][] = [
    [{}, []],
    // In Regolith the nonce is told, and clients differ on whether it is hashed.
    [nonce, []],
    [nonce, ["0x9"]],
    [{ ...nonce, depositReceiptVersion: "0x1" }, ["0x9", "0x1"]],
  ];
  const chain = await makeChain(CHAIN_IDS.base, [0, FORMS.length], async (number) => ({
    entries: [deposit(number, ...FORMS[number]), ...(await transfers(number))],
    header: { withdrawals: [], withdrawalsRoot: hexFromLabel("storage root", 32) },
  }));

  test("are verified from Bedrock to Canyon, under a withdrawals root that is a storage root", async () => {
    await assertHoldsChain(await index(chain), chain);
  });

  test("are refused with their mint changed", async () => {
    const told = retoldAt(chain, 2, ({ block }) => Object.assign(block.transactions[0], { mint: "0x8" }));
    await assertRefusesBlock(told, 2, /transaction 0 does not hash/);
  });
});

describe("a state sync", async () => {
  const MADHUGIRI = 80_084_800;
  const EARLIER_SPRINT = MADHUGIRI - 16;
  const plain = await makeChain(CHAIN_IDS.polygon, around(EARLIER_SPRINT), () => ({ fork: "London" }));
  const madeUp = retoldAt(plain, EARLIER_SPRINT, (fetched) =>
    Object.assign(fetched, withEntry(fetched, madeUpStateSync(EARLIER_SPRINT, fetched.block.hash))),
  );
  const typed = await makeChain(CHAIN_IDS.polygon, around(MADHUGIRI), async (number) => ({
    fork: "London",
    entries: [...(await transfers(number)), ...(number === MADHUGIRI ? [typedStateSync()] : [])],
  }));

  for (const [form, chain, number, cause] of [
    ["a made-up transaction", madeUp, EARLIER_SPRINT, /transaction 3 does not hash/],
    ["type 0x7f", typed, MADHUGIRI, /transaction 3 is of the unknown type 0x7f/],
  ] as const) {
    test(`as ${form} is stored unverified on Polygon`, async () => {
      await assertHoldsChain(await index(chain), chain, { unverified: { [number]: /state-sync transaction/ } });
    });

    test(`as ${form} is an error on mainnet`, async () => {
      await assertRefusesBlock({ ...chain, id: CHAIN_IDS.mainnet }, number, cause);
    });
  }
});

test("authorizations with a junk y parity are stored as given, with no authority", async () => {
  const parities = [0x6d, 0x1c];
  const signature = { r: hexFromLabel("r", 32), s: "0x05" } as const;
  const entry = await delegation(parities.map((parity) => ({ ...signature, yParity: toHex(parity) })));
  const chain = await makeChain(CHAIN_IDS.mainnet, [RECENT, RECENT + 1], () => ({ entries: [entry] }));
  const store = await index(chain);
  await assertHoldsChain(store, chain);
  const { authorizations } = await readExecutionTables(store, ["authorizations"]);
  assert.deepEqual(
    authorizations.map(({ y_parity, authority }) => [y_parity, authority]),
    parities.map((parity) => [parity, null]),
  );
});

describe("headers", async () => {
  const chain = await makeChain(CHAIN_IDS.mainnet, [RECENT, RECENT + FORKS.length], (number) => ({
    fork: FORKS[number - RECENT],
  }));
  const withFields = (fields: object) => retold(chain, ({ block }) => Object.assign(block, fields));

  test("of every fork from Frontier to Amsterdam are verified, whatever other keys they carry", async () => {
    await assertHoldsChain(await index(withFields({ l1BlockNumber: "0x1", sealFields: [] })), chain);
  });

  for (const [field, value] of Object.entries({ blockAccessListHash: zeroHash, slotNumber: "0x1" })) {
    test(`of Amsterdam are refused with ${field} changed`, async () => {
      const told = retoldAt(chain, RECENT + FORKS.indexOf("Amsterdam"), ({ block }) =>
        Object.assign(block, { [field]: value }),
      );
      assertFailed(await trySyncRpc(await serveExecution(told), fromStartOf(told)), /header does not hash/);
    });
  }

  test("give the same rows with totalDifficulty as without", async () => {
    for (const totalDifficulty of ["0xc70d815d562d3cfa955", null, undefined]) {
      await assertHoldsChain(await index(withFields({ totalDifficulty })), chain);
    }
  });

  test("of Amsterdam may count more gas than their receipts", async () => {
    const header = { gasUsed: toHex(4 * GAS_PER_TRANSACTION) };
    const refunded = await makeChain(CHAIN_IDS.mainnet, around(RECENT), () => ({ fork: "Amsterdam", header }));
    await assertHoldsChain(await index(refunded), refunded);
  });
});
