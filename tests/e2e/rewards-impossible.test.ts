// Rewards that the protocol's arithmetic rules out are refused, whatever the node says.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { assertFailed, type Node, type Range, slotsIn, sync, trySync, within } from "./support/commands.ts";
import {
  fieldCase,
  type RecordedChain,
  serveRecordedChain,
  WITH_FIELD_CASES,
} from "./support/endpoints/field-cases.ts";
import { column } from "./support/rows.ts";
import { assertStakingRows, slotsMarked } from "./support/staking/checks.ts";
import { keepDevnet, nodeWhere, rewriting } from "./support/staking/nodes.ts";
import { readTable } from "./support/tables.ts";

type Amounts = Record<string, string>;

const BLOCK: Range = [26, 27];
const EPOCH: Range = [16, 24];

const devnet = await keepDevnet({ headSlot: 51 });

function adding(amounts: Amounts, gwei: number, ...fields: string[]): Amounts {
  return { ...amounts, ...Object.fromEntries(fields.map((field) => [field, String(Number(amounts[field]) + gwei)])) };
}

async function assertRefuses(node: Node, loader: string, range: Range): Promise<void> {
  const run = await trySync(node, { ...within(range), loaders: loader });
  assertFailed(run, /failed/);
  assert.deepEqual(await readTable(run.store, loader), []);
  assert.deepEqual(await slotsMarked(run.store, loader, "failed"), slotsIn(range));
}

function refusesEach<Data>(loader: string, route: RegExp, range: Range, lies: Record<string, (data: Data) => Data>) {
  describe(`${loader} are refused with`, () => {
    for (const [lie, rewrite] of Object.entries(lies)) {
      test(lie, async () => assertRefuses(await nodeWhere(devnet, route, rewriting(rewrite)), loader, range));
    }
  });
}

test("honest rewards pass, with slashings, absent signers and penalties among them", async () => {
  const tables = ["rewards", "sync_committee_rewards", "attestation_rewards"] as const;
  // The last epoch's rewards wait for the blocks of the next.
  const store = await sync(devnet, within([16, 48]));
  await sync(devnet, { ...within([16, 40]), loaders: tables.join(), store });
  await assertStakingRows(devnet, store, tables, [16, 40]);
});

refusesEach<Amounts>("rewards", /\/rewards\/blocks\//, BLOCK, {
  "a total that is not the sum of the parts": (data) => adding(data, 1, "total"),
  "a sync_aggregate that is no multiple of the signers": (data) => adding(data, 1, "total", "sync_aggregate"),
  "pay for a proposer slashing that the block lacks": (data) => adding(data, 62_500_000, "total", "proposer_slashings"),
  "pay for an attester slashing that the block lacks": (data) =>
    adding(data, 62_500_000, "total", "attester_slashings"),
});

const negated = (member: Amounts): Amounts => ({ ...member, reward: String(-Number(member.reward)) });

refusesEach<Amounts[]>("sync_committee_rewards", /\/rewards\/sync_committee\//, BLOCK, {
  "balances in their place": (members) => members.map((member, index) => adding(member, 32e9 + 1000 * index, "reward")),
  "one seat that earns more than the rest": ([first, ...rest]) => [adding(first, 1, "reward"), ...rest],
  "every sign the wrong way round": (members) => members.map(negated),
  "a penalty for one who signed": (members) => {
    const signer = members.findIndex(({ reward }) => Number(reward) > 0);
    return members.with(signer, negated(members[signer]));
  },
});

/** Changes the rewards of one validator who voted rightly. */
function forOneVoter(change: (reward: Amounts) => Amounts) {
  return (data: { total_rewards: Amounts[] }) => {
    const voter = data.total_rewards.findIndex(({ head }) => Number(head) > 0);
    return { ...data, total_rewards: data.total_rewards.with(voter, change(data.total_rewards[voter])) };
  };
}

refusesEach("attestation_rewards", /\/rewards\/attestations\//, EPOCH, {
  "a reward above every ideal": forOneVoter((reward) => adding(reward, 1e12, "source")),
  "a reward out of proportion to its ideal": forOneVoter((reward) => adding(reward, -1000, "target")),
  "a negative head reward": forOneVoter((reward) => ({ ...reward, head: `-${reward.head}` })),
  "a positive inactivity penalty": forOneVoter((reward) => ({ ...reward, inactivity: "1907" })),
});

describe("of a block on Gnosis,", WITH_FIELD_CASES, () => {
  interface WrongRewards {
    chain: RecordedChain;
    block: { data: Amounts };
    sync: { data: Amounts[] };
  }
  const load = () => {
    const found = fieldCase<WrongRewards>("wrong-rewards");
    const { slot } = found.chain.blocks[0];
    return { ...found, range: [slot, slot + 1] as Range };
  };

  test("a reward that counts one sync vote of 499 is refused, and the right one is stored", async () => {
    const { chain, block, range } = load();
    const nodeSaying = (data: Amounts) => serveRecordedChain(chain, { "/rewards/blocks/": { ...block, data } });
    const wrong = block.data;
    await assertRefuses(await nodeSaying(wrong), "rewards", range);

    const node = await nodeSaying(adding(wrong, 744_009 - Number(wrong.sync_aggregate), "total", "sync_aggregate"));
    const store = await sync(node, { ...within(range), loaders: "rewards" });
    assert.deepEqual(column(await readTable(store, "rewards"), "sync_aggregate"), [744_009]);
  });

  test("balances in place of the sync committee's rewards are refused", async () => {
    const { chain, sync: balances, range } = load();
    const node = await serveRecordedChain(chain, { "/rewards/sync_committee/": balances });
    await assertRefuses(node, "sync_committee_rewards", range);
  });
});
