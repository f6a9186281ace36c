// The devnet, held still at each moment of a reorg. The range goes from Deneb to Fulu, and has missed slots.

import "../../tools/devnet/preset.ts";

import { SLOTS_PER_EPOCH } from "@lodestar/params";
import type { Chain } from "../../tools/devnet/chain.ts";
import { slotIn } from "../../tools/devnet/config.ts";
import type { Devnet } from "../../tools/devnet/devnet.ts";
import { jsonReply, type ProxyRequest, type Reply } from "../../tools/devnet/proxy.ts";
import { type RunningServer, serveChain } from "../../tools/devnet/server.ts";
import { slotsIn } from "../e2e/support/commands.ts";
import { CONSENSUS } from "../e2e/support/follow-layers.ts";
import { expectedTables } from "../e2e/support/oracle.ts";
import { NOT_FOUND, subjectOf } from "../e2e/support/rules.ts";
import { expectedStakingTables } from "../e2e/support/staking/oracle.ts";
import { makeBeaconChains, withEmptySlots } from "./beacon-chains.ts";
import { type Answer, type Branch, branchOf, type Dataset, END, FIRST, PRUNED_BELOW, type World } from "./world.ts";

const DATASETS: Dataset[] = [
  { name: "rewards", tables: ["rewards"], unit: 1, needsBlock: true, percent: 25 },
  { name: "sync_committee_rewards", tables: ["sync_committee_rewards"], unit: 1, needsBlock: true, percent: 15 },
  { name: "proposer_duties", tables: ["proposer_duties"], unit: SLOTS_PER_EPOCH, percent: 25 },
  {
    name: "attestation_rewards",
    tables: ["attestation_rewards", "ideal_attestation_rewards"],
    unit: SLOTS_PER_EPOCH,
    reach: SLOTS_PER_EPOCH,
    percent: 20,
  },
  { name: "pending_deposits", tables: ["pending_deposits"], unit: 1, since: slotIn("electra", 0), percent: 20 },
];

async function branchAt(chain: Chain): Promise<Branch> {
  // The oracles read nothing else of a devnet.
  const devnet = { chain } as Devnet;
  const range = { startSlot: FIRST, endSlot: END };
  const staking = await expectedStakingTables(devnet, range);
  const raw = DATASETS.map(({ name, unit, needsBlock, since = FIRST }) => {
    const asked = slotsIn([since, END]).filter((slot) => (needsBlock ? chain.bySlot(slot) : slot % unit === 0));
    return [`raw_${name}`, asked.map((slot) => ({ slot }))];
  });
  return branchOf(CONSENSUS, END, { ...staking, ...(await expectedTables(devnet, range)), ...Object.fromEntries(raw) });
}

async function ask(url: string, { method, path, headers: { accept = "*/*" }, body }: ProxyRequest): Promise<Answer> {
  const posted = method === "POST" && { body: String(body), headers: { accept, "content-type": "application/json" } };
  const reply = await fetch(url + path, { method, headers: { accept }, ...posted });
  return { status: reply.status, headers: Object.fromEntries(reply.headers), body: Buffer.from(await reply.bytes()) };
}

const asAnswer = (reply: Reply): Answer => ({ ...reply, body: Buffer.from(reply.body ?? "") });

function stillSyncing({ head }: Chain, target: Chain): Answer {
  const slots = { head_slot: String(head.slot), sync_distance: String(target.head.slot - head.slot) };
  return asAnswer(jsonReply(200, { data: { ...slots, is_syncing: true, is_optimistic: false, el_offline: false } }));
}

const isForDataset = ({ path }: ProxyRequest): boolean => /rewards|duties|pending_/.test(path);

const slotsOf = (request: ProxyRequest): number[] => [Number(subjectOf(request).id)].filter(Number.isInteger);

function isPruned(chain: Chain, request: ProxyRequest): boolean {
  const slot = slotsOf(request)[0] ?? chain.byRoot(subjectOf(request).id ?? "")?.slot;
  return slot !== undefined && slot < PRUNED_BELOW;
}

export async function startBeaconWorld(): Promise<World> {
  const chains = await makeBeaconChains();
  const servers = new Map<string, Promise<RunningServer>>();
  const answers = new Map<string, Promise<Answer>>();
  const remembered = <Value>(known: Map<string, Value>, key: string, make: () => Value): Value => {
    const value = known.get(key) ?? make();
    known.set(key, value);
    return value;
  };

  return {
    layer: CONSENSUS,
    datasets: DATASETS,
    branches: { orphaned: await branchAt(chains.dead), canonical: await branchAt(chains.final) },
    subjectOf(request) {
      const { id } = subjectOf(request);
      const name = request.path;
      if (isForDataset(request)) return { kind: "dataset", positions: [], name };
      const kind = id === "head" ? "head" : id === undefined || id === "finalized" ? "other" : "block";
      return { kind, positions: slotsOf(request), name };
    },
    async answer(request, viewAt, { isSyncing, answersPastHead }) {
      const view = viewAt(slotsOf(request)[0]);
      const chain = chains[view];
      const prunes = view === "foreign, pruned";
      if (isSyncing && request.path.endsWith("/node/syncing")) return stillSyncing(chain, chains.final);
      if (prunes && isPruned(chain, request)) return asAnswer(NOT_FOUND);

      const playsOn = answersPastHead === true && isForDataset(request);
      const { url } = await remembered(servers, `${view} ${playsOn}`, () =>
        serveChain(playsOn ? withEmptySlots(chain) : chain, 0, prunes ? chain.head.slot - PRUNED_BELOW : Infinity),
      );
      const key = `${url}${request.path} ${request.headers.accept} ${request.body}`;
      return remembered(answers, key, () => ask(url, request));
    },
    notFound: () => NOT_FOUND,
    hashedFields: ["state_root", "parent_root", "graffiti", "randao_reveal", "body_root", "beacon_block_root"],
    close: async () => void (await Promise.all([...servers.values()].map(async (server) => (await server).close()))),
  };
}
