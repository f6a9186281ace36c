// What `doctor` finds out about nodes that lack one thing or another, and about a store.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { jsonReply } from "../../tools/devnet/proxy.ts";
import { type Flags, sync, within } from "./support/commands.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { NULL, type Quirks, refusal, serveExecution } from "./support/execution/node.ts";
import { runOn } from "./support/repair/findings.ts";
import { hiding, idsOf, when } from "./support/rules.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { deadNode, proxyTo } from "./support/servers.ts";
import { keepDevnet, refusing } from "./support/staking/nodes.ts";

interface Examined {
  kind: string;
  name: string;
  usable: boolean;
  problem: string | null;
  answers: Record<string, string>;
}

const KEPT_STATES = 24;
const devnet = await keepDevnet({ headSlot: 75, keepStates: KEPT_STATES });
const chain = await makeChain(CHAIN_IDS.unknown, [0, 12]);

async function doctor(flags: Flags, store = scratchDirectory()) {
  const { code, stdout, stderr } = await runOn(store, "doctor", { ...flags, json: true });
  assert.ok(stdout, stderr);
  const all: Examined[] = JSON.parse(stdout);
  return { code, all, node: all[0] ?? assert.fail("nothing was examined") };
}

async function answersOf(quirks: Quirks = {}): Promise<Record<string, string>> {
  const { code, node } = await doctor({ rpc: (await serveExecution(chain, quirks)).url });
  assert.equal(code, 0, String(node.problem));
  return node.answers;
}

test("the devnet serves all that its fork has, and a store that does not exist is usable and is not made", async () => {
  const store = scratchDirectory();
  const { code, stdout } = await runOn(store, "doctor", {}, devnet);
  const yes = (...names: string[]) => names.map((name) => `${name} yes`);
  const later = (...names: string[]) => names.map((name) => `${name} not before its fork`);
  assert.deepEqual(stdout.trimEnd().replace(/ +/g, " ").replace(/^ /gm, "").split("\n"), [
    `beacon node ${devnet.url}`,
    "network devnet",
    `head slot ${devnet.headSlot}`,
    `finalized slot ${devnet.finalizedSlot}`,
    "oldest block slot 0",
    `oldest state slot ${devnet.headSlot - KEPT_STATES}`,
    ...yes("ssz", "blocks", "rewards", "attestation_rewards", "sync_committee_rewards"),
    ...yes("proposer_duties", "committees", "sync_committees"),
    ...later("pending_deposits", "pending_partial_withdrawals", "pending_consolidations"),
    ...later("queued_deposits", "next_consolidations"),
    ...yes("leaving_validators", "blob_sidecars"),
    ...later("data_column_sidecars"),
    ...yes("validators", "usable"),
    ...["consensus", "execution"].flatMap((layer) => [`${layer} store ${store}`, "network none yet", "usable yes"]),
  ]);
  assert.equal(code, 0);
  assert.deepEqual(readdirSync(store), []);
});

test("a beacon node that has pruned blocks, and lacks SSZ and rewards, is still usable", async () => {
  const pruned = hiding(devnet.blocks.filter(({ slot }) => slot < 30).flatMap(idsOf));
  const asksForSsz = when(
    ({ headers }) => headers.accept === "application/octet-stream",
    refusing(406, "only JSON"),
    pruned,
  );
  const rule = when(({ path }) => path.includes("/rewards/blocks/"), refusing(501, "not implemented"), asksForSsz);
  const { code, node } = await doctor({ beacon: (await proxyTo(devnet, rule)).url });
  assert.equal(code, 0);
  assert.partialDeepStrictEqual(node.answers, { "oldest block": "slot 30", ssz: "no", attestation_rewards: "yes" });
  assert.match(String(node.answers.rewards), /^no: .*not implemented/);
});

test("an execution node's history, receipts method and batch limit are found out", async () => {
  assert.deepEqual(await answersOf(), {
    network: `chain ${CHAIN_IDS.unknown}`,
    head: "block 11",
    finalized: "block 11",
    "oldest block": "block 0",
    "batch limit": "100 calls or more",
    receipts: "eth_getBlockReceipts by hash",
    traces: 'no: error {"code":-32601,"message":"the method debug_traceBlockByHash does not exist"}',
  });
  const limited = await answersOf({
    answer: ({ method, block }) =>
      method === "eth_getBlockReceipts" ? refusal(-32601, "the method does not exist") : Number(block) < 5 && NULL,
    reply: (honest) =>
      Array.isArray(honest) &&
      honest.length > 7 &&
      jsonReply(200, { jsonrpc: "2.0", id: null, ...refusal(-32600, "batch too large") }),
  });
  assert.partialDeepStrictEqual(limited, {
    "oldest block": "block 5",
    "batch limit": "7 calls",
    receipts: "eth_getTransactionReceipt, one by one",
  });
});

test("a dead node is not usable, and the store is still examined", async () => {
  const { code, all } = await doctor({ beacon: (await deadNode()).url });
  assert.deepEqual([code, ...all.map(({ usable }) => usable)], [1, false, true, true]);
});

test("a store of another network is not usable", async () => {
  const store = await sync(devnet, within([0, 4]));
  const other = await keepDevnet({ network: 1, headSlot: 1 });
  const { code, all } = await doctor({ beacon: other.url }, store);
  assert.deepEqual([code, ...all.map(({ usable }) => usable)], [1, true, false, true]);
  assert.match(String(all[1]?.problem), /another network|holds devnet/);
});
