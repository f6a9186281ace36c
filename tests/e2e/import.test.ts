// `import` takes from beacon-indexer's raw tables what it can check, and leaves the rest to `sync`.

import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { HANG, type ProxyRequest, type Rule } from "../../tools/devnet/proxy.ts";
import { runChainkeep, runSuccessfully } from "./support/chainkeep.ts";
import { slotsWritten } from "./support/changes.ts";
import { assertFailed, BAD_USAGE, type Range, slotsIn, sync } from "./support/commands.ts";
import { eventually } from "./support/follow-waiting.ts";
import { createArchive, type Loader, type Reply, repliesOf, replyWith } from "./support/operating/archive.ts";
import { startWorkload } from "./support/operating/workload.ts";
import { orphanedBranch } from "./support/orphans.ts";
import { assertSameRows, BLOCK_TABLES, hex } from "./support/rows.ts";
import { slotsAskedOf } from "./support/rules.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { SPECIAL_PASSWORD } from "./support/secrets.ts";
import { proxyTo, serve } from "./support/servers.ts";
import { assertStakingRows, slotsMarked } from "./support/staking/checks.ts";
import { keepDevnet } from "./support/staking/nodes.ts";
import { startStores } from "./support/store-servers.ts";
import { reachedBy, storeArguments } from "./support/stores.ts";
import { readTable, readTables } from "./support/tables.ts";
import { startTestbed } from "./support/testbed.ts";

const [{ devnet, finalizedRange, oracle, blockAt }, { clickhouse, stores }] = await Promise.all([
  startTestbed(),
  startStores(),
]);
const END = finalizedRange[1];

// A block is taken only once another names it as its parent, so the source has one more.
const blocks = await repliesOf(devnet, "blocks", [0, END + 1]);
const rewards = await repliesOf(devnet, "rewards", [16, END]);
const others = [
  ...(await repliesOf(devnet, "validators", [99, 100])),
  ...(await repliesOf(devnet, "pending_deposits", [80, END])),
  ...(await repliesOf(devnet, "data_column_sidecars", [96, END])),
];
const sound = await createArchive(clickhouse, devnet, [...blocks, ...rewards, ...others]);

const importArguments = (from: string, store: string) => ["import", "--from", from, ...storeArguments(store)];

/** These slots are completed and have the oracle's rows, and no others have any. */
async function assertBlocks(store: string, slots: number[]): Promise<void> {
  assert.deepEqual(await slotsMarked(store, "blocks", "completed"), slots);
  const tables = await readTables(store);
  for (const table of BLOCK_TABLES) {
    const expected = oracle[table].filter(({ slot }) => slots.includes(Number(slot)));
    assertSameRows(tables[table], expected, table);
  }
}

const assertHolds = (store: string, range: Range) => assertBlocks(store, slotsIn(range));

/** The source as it is reached through a proxy, which lasts as long as the test. */
async function watched(source: string, rule?: Rule) {
  const proxy = await proxyTo({ url: `http://${new URL(source).host}` }, rule);
  return { proxy, url: reachedBy(source, { port: new URL(proxy.url).port }) };
}

for (const { kind, newStore } of stores) {
  test(`into ${kind}, every loader gets the oracles' rows, and the source is only read`, async () => {
    const [store, source, earlier] = [newStore(), await watched(sound.url), await sound.fingerprint()];
    await runSuccessfully(importArguments(source.url, store));
    await assertHolds(store, finalizedRange);
    const tables = ["rewards", "validators", "pending_deposits", "data_column_sidecars"] as const;
    await assertStakingRows(devnet, store, tables, finalizedRange);
    const kept = (await readTable(store, "raw_blocks")).map(({ block_root, payload }) => ({ block_root, payload }));
    const given = blocks.slice(0, -1).map(({ slot, payload }) => ({ block_root: hex(blockAt(slot).root), payload }));
    assertSameRows(kept, given, "raw_blocks");
    assert.deepEqual(new Set(source.proxy.requests.map(({ method }) => method)), new Set(["GET"]));
    assert.equal(await sound.fingerprint(), earlier);
  });
}

describe("from a source with faults", () => {
  const store = scratchDirectory();
  const original = (loader: Loader, slot: number) =>
    [...blocks, ...rewards].find((reply) => reply.loader === loader && reply.slot === slot) ?? assert.fail();
  const orphanAt = async (slot: number) =>
    replyWith((await orphanedBranch(blockAt(slot - 1), [slot]))[0] ?? assert.fail());
  const edited = (reply: Reply, pattern: RegExp, text: string, later = 0): Reply => {
    assert.match(reply.payload, pattern);
    return { ...reply, payload: reply.payload.replace(pattern, text), later };
  };
  const damaged = (slot: number, later = 0) =>
    edited(original("blocks", slot), /"graffiti": "\w+"/, `"graffiti": "0x${"ee".repeat(32)}"`, later);
  /** Other amounts, which still add up. */
  const disputing = (reward: Reply): Reply => {
    const { total, attestations } = JSON.parse(reward.payload).data;
    const amounts = `"total": "${Number(total) + 1}", "attestations": "${Number(attestations) + 1}"`;
    return edited(reward, /"total": "\d+", "attestations": "\d+"/, amounts, 60);
  };

  const [ONLY_DAMAGED, ABSENT, HOLDS_PREVIOUS, DISPUTED] = [70, 80, 90, 30];
  /** The block before one that is absent has no child to vouch for it. */
  const HOLES = [ONLY_DAMAGED, ABSENT - 1, ABSENT, HOLDS_PREVIOUS - 1, HOLDS_PREVIOUS];
  let output = { stdout: "", stderr: "" };

  before(async () => {
    const source = await createArchive(clickhouse, devnet, [
      ...blocks.filter(({ slot }) => ![ONLY_DAMAGED, ABSENT, HOLDS_PREVIOUS].includes(slot)),
      { ...(await orphanAt(8)), later: 60 },
      { ...(await orphanAt(15)), later: -60 },
      // The chain missed slots 21 and 64.
      await orphanAt(21),
      { ...original("blocks", 63), slot: 64 },
      damaged(48, 60),
      damaged(55, -60),
      edited(original("blocks", 57), /.{100}$/, "", 60),
      damaged(ONLY_DAMAGED),
      { ...original("blocks", HOLDS_PREVIOUS - 1), slot: HOLDS_PREVIOUS },
      ...rewards,
      disputing(original("rewards", DISPUTED)),
      edited(original("rewards", 33), /"finalized": true/, '"finalized": false', 60),
      edited(original("rewards", 35), /"proposer_index": "\d+"/, '"proposer_index": "9999"', 60),
    ]);
    output = await runSuccessfully([...importArguments(source.url, store), "--chunk-size", "16"]);
  });

  test("the linked payload wins, newer or older, and what cannot be checked is a hole, never missed", async () => {
    const expected = slotsIn(finalizedRange).filter((slot) => !HOLES.includes(slot));
    await assertBlocks(store, expected);
    assert.match(output.stdout, /^blocks: .*left for sync: slot 70, slots 79 to 80, slots 89 to 90/m);
    assert.match(output.stderr, /leaving out a block at slot 90: it is the block of slot 89/);
  });

  test("a dataset's replies are left out if they disagree, and not if one is bad or both say the same", async () => {
    const expected = slotsIn([16, END]).filter((slot) => slot !== DISPUTED && !HOLES.includes(slot));
    assert.deepEqual(await slotsMarked(store, "rewards", "completed"), expected);
    assert.match(output.stderr, /rewards for slot 30: it has replies that disagree/);
  });

  test("sync then fetches the holes, and nothing else", async () => {
    const node = await proxyTo(devnet);
    await sync(node, { store, loaders: "blocks,rewards" });
    await assertHolds(store, finalizedRange);
    await assertStakingRows(devnet, store, ["rewards"], finalizedRange);
    await runSuccessfully(["verify", "--store", store]);
    assert.deepEqual(slotsAskedOf(node), HOLES);
    const rewardsAsked = node.requests.flatMap(({ path }) => path.match(/rewards\/blocks\/(\w+)/)?.[1] ?? []);
    const slotOf = (id: string) => devnet.chain.byRoot(id)?.slot ?? Number(id);
    const needless = rewardsAsked.map(slotOf).filter((slot) => ![DISPUTED, ...HOLES].includes(slot));
    assert.ok(needless.length <= 1, `only the probe for pruned states may ask for what is stored, not ${needless}`);
  });
});

describe("it resumes", () => {
  const ONE_AT_A_TIME = ["--loaders", "blocks", "--chunk-size", "16", "--workers", "1"];
  /** The first slot of a query for payloads. */
  const readsFrom = ({ path }: ProxyRequest) =>
    Number(decodeURIComponent(path).match(/ payload FROM \S+ WHERE slot >= (\d+)/)?.[1] ?? Number.NaN);

  test("after a kill, and reads again nothing that is far behind", async () => {
    const store = scratchDirectory();
    const stuck = await watched(sound.url, (request, forward) => (readsFrom(request) >= 64 ? HANG : forward()));
    await using first = startWorkload([...importArguments(stuck.url, store), ...ONE_AT_A_TIME]);
    await eventually(() => assert.ok(stuck.proxy.requests.some((request) => readsFrom(request) >= 64)));
    await first.kill();
    await assertHolds(store, [0, 64]);

    const source = await watched(sound.url);
    await runSuccessfully([...importArguments(source.url, store), ...ONE_AT_A_TIME]);
    await assertHolds(store, finalizedRange);
    assert.deepEqual(await slotsWritten(store), slotsIn(finalizedRange));
    assert.ok(Math.min(...source.proxy.requests.map(readsFrom).filter(Number.isFinite)) > 48);
  });

  test("after the source has grown, and writes each slot once", async () => {
    const store = scratchDirectory();
    const source = await createArchive(clickhouse, devnet, blocks.slice(0, 30));
    const early: Range = [0, blocks[29]?.slot ?? 0];
    await runSuccessfully(importArguments(source.url, store));
    await assertHolds(store, early);
    await source.add(blocks.slice(30));
    for (let run = 0; run < 2; run++) await runSuccessfully(importArguments(source.url, store));
    await assertHolds(store, finalizedRange);
    assert.deepEqual(await slotsWritten(store), slotsIn(finalizedRange));
  });
});

test("a range is exact, and a .env's range and loaders do not narrow it", async () => {
  const store = scratchDirectory();
  const env = { IMPORT_FROM: sound.url, END_SLOT: "20", ENABLED_LOADERS: "validators" };
  await runSuccessfully(["import", "--store", store, "--start-slot", "18"], { env });
  await assertHolds(store, [18, END]);
});

describe("it refuses", () => {
  test("a store of another network", async () => {
    const store = await sync(await keepDevnet({ network: 1, headSlot: 1 }));
    const earlier = await readTable(store, "changes");
    assertFailed(await runChainkeep(importArguments(sound.url, store)), /holds devnet .*choose another --store/);
    assert.deepEqual(await readTable(store, "changes"), earlier);
  });

  test("the source as its own target", async () => {
    const earlier = await sound.fingerprint();
    assertFailed(await runChainkeep(importArguments(sound.url, sound.url)), /raw_blocks that chainkeep did not create/);
    assert.equal(await sound.fingerprint(), earlier);
  });

  test("a database that is not there, or not named", async () => {
    const named = (pathname: string) => Object.assign(new URL(sound.url), { pathname }).href;
    const attempt = (from: string) => runChainkeep(importArguments(from, scratchDirectory()));
    assertFailed(await attempt(named("mistyped")), /database mistyped.*no raw tables of beacon-indexer's/);
    // With no name it is a store's URL, which has a default.
    assertFailed(await attempt(named("")), /no store at .*database consensus.*must be named at the URL's end/);
    assertFailed(await attempt(named("a-b")), /--from must end in the name/, BAD_USAGE);
    assertFailed(await runChainkeep(["import"]), /with --from/, BAD_USAGE);
  });
});

test("the source's password is in no output and no URL, whether it works, is wrong or is echoed", async () => {
  const password = encodeURIComponent(SPECIAL_PASSWORD);
  const echoing = await serve(() => ({ status: 500, body: `Code: 497. DB::Exception: ${SPECIAL_PASSWORD} may not` }));
  const sources = [
    [sound.url, 0],
    [reachedBy(sound.url, { password }), 1],
    [reachedBy(sound.url, { password, port: new URL(echoing.url).port }), 1],
  ] as const;
  for (const [from, expected] of sources) {
    const flags = ["--log-level", "debug", "--end-slot", "20"];
    const { code, stdout, stderr } = await runChainkeep([...importArguments(from, scratchDirectory()), ...flags]);
    assert.equal(code, expected, stderr);
    const [telltale = ""] = decodeURIComponent(new URL(from).password).split(" ");
    const shown = [stdout, stderr, ...echoing.requests.map(({ path }) => path)].join("\n");
    assert.ok(telltale === "" || !shown.includes(telltale), shown);
  }
});
