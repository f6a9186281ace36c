// The devnet, held still at each moment of a reorg. The range has the merge, missed slots and two forks.

import "../../tools/devnet/preset.ts";

import { SLOTS_PER_EPOCH } from "@lodestar/params";
import { Chain, type ChainBlock } from "../../tools/devnet/chain.ts";
import { type Devnet, startDevnet } from "../../tools/devnet/devnet.ts";
import type { ProxyRequest } from "../../tools/devnet/proxy.ts";
import { serveChain } from "../../tools/devnet/server.ts";
import { CONSENSUS } from "../e2e/support/follow-layers.ts";
import { expectedTables } from "../e2e/support/oracle.ts";
import type { Row } from "../e2e/support/rows.ts";
import { NOT_FOUND, subjectOf } from "../e2e/support/rules.ts";
import { expectedStakingTables } from "../e2e/support/staking/oracle.ts";
import { type Answer, type Branch, branchOf, END, FIRST, FORK, ORPHANED_HEAD, type World } from "./world.ts";

const DATASETS = [
  { name: "rewards", tables: ["rewards"], unit: 1 },
  { name: "proposer_duties", tables: ["proposer_duties"], unit: SLOTS_PER_EPOCH },
];

/** A node that has seen each run of blocks, and follows the last. */
function chainOf(genesis: ChainBlock, ...runs: ChainBlock[][]): Chain {
  const chain = new Chain(genesis);
  for (const run of runs) chain.adopt(run);
  return chain;
}

async function branchAt(devnet: Devnet, chain: Chain, endSlot: number): Promise<Branch> {
  const range = { startSlot: FIRST, endSlot };
  // Duties are known for the whole of the head's epoch.
  const epochs = { ...range, endSlot: Math.ceil(endSlot / SLOTS_PER_EPOCH) * SLOTS_PER_EPOCH };
  const { rewards, proposer_duties } = await expectedStakingTables({ ...devnet, chain }, epochs);
  const slotsOf = (rows: Row[]) => rows.map(({ slot = null }) => ({ slot }));
  return branchOf(CONSENSUS, endSlot, {
    ...(await expectedTables({ ...devnet, chain }, range)),
    rewards,
    proposer_duties,
    raw_rewards: slotsOf(rewards),
    raw_proposer_duties: slotsOf(proposer_duties.filter(({ slot }) => Number(slot) % SLOTS_PER_EPOCH === 0)),
  });
}

async function ask(url: string, { path, headers: { accept = "*/*" } }: ProxyRequest): Promise<Answer> {
  const reply = await fetch(url + path, { headers: { accept } });
  return { status: reply.status, headers: Object.fromEntries(reply.headers), body: Buffer.from(await reply.bytes()) };
}

export async function startBeaconWorld(): Promise<World> {
  const devnet = await startDevnet({ headSlot: ORPHANED_HEAD });
  const { genesis } = devnet.chain;
  const first = devnet.blocks.slice(1);
  const orphans = await devnet.reorg({ depth: ORPHANED_HEAD - FORK, missedSlots: 1 });
  const rivals = () => devnet.blocks.filter(({ slot }) => slot > FORK);
  const chains = {
    early: chainOf(genesis, first.slice(0, -orphans.length - 2)),
    orphaned: chainOf(genesis, first),
    reorged: chainOf(genesis, first, rivals()),
  };
  while (devnet.finalizedSlot < END) await devnet.addSlot();
  const servers = {
    early: await serveChain(chains.early, 0),
    orphaned: await serveChain(chains.orphaned, 0),
    reorged: await serveChain(chains.reorged, 0),
    final: devnet,
  };

  const answers = new Map<string, Promise<Answer>>();
  const slotsOf = (request: ProxyRequest) => [Number(subjectOf(request).id)].filter(Number.isInteger);
  return {
    layer: CONSENSUS,
    datasets: DATASETS,
    branches: {
      orphaned: await branchAt(devnet, chains.orphaned, ORPHANED_HEAD + 1),
      canonical: await branchAt(devnet, devnet.chain, END),
    },
    subjectOf(request) {
      const { id } = subjectOf(request);
      const name = request.path;
      if (/rewards|duties/.test(name)) return { kind: "dataset", positions: [], name };
      const kind = id === "head" ? "head" : id === undefined || id === "finalized" ? "other" : "block";
      return { kind, positions: slotsOf(request), name };
    },
    answer(request, momentAt) {
      const { url } = servers[momentAt(slotsOf(request)[0])];
      const key = `${url}${request.path} ${request.headers.accept}`;
      const answer = answers.get(key) ?? ask(url, request);
      answers.set(key, answer);
      return answer;
    },
    notFound: () => NOT_FOUND,
    hashedFields: ["state_root", "parent_root", "graffiti", "randao_reveal", "body_root", "beacon_block_root"],
    close: async () => void (await Promise.all(Object.values(servers).map((server) => server.close()))),
  };
}
