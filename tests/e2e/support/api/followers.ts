// `sync --follow --serve` on each kind of store, behind one joined devnet.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { type BlockJson, rpcClient } from "../../../../tools/devnet/json-rpc.ts";
import { type Flags, fetchArguments } from "../commands.ts";
import { eventually } from "../follow-waiting.ts";
import { hex } from "../rows.ts";
import { keepDevnet } from "../staking/nodes.ts";
import { startStores } from "../store-servers.ts";
import { type Api, startApi } from "./client.ts";
import { pathOf } from "./forms.ts";

export const START_SLOT = 48;
export const START_BLOCK = 10;

export async function startFollowers() {
  const [devnet, { stores }] = await Promise.all([keepDevnet({ joined: true, headSlot: 67 }), startStores()]);
  const rpc = rpcClient(String(devnet.rpc));
  const followers = await Promise.all(
    stores.map(async ({ kind, newStore }) => {
      const store = newStore();
      // ClickHouse follows the execution layer alone, as each of a commit's tables costs it an insert.
      const hasConsensus = kind !== "clickhouse";
      const flags: Flags = {
        store,
        rpc: devnet.rpc,
        "start-block": START_BLOCK,
        "retry-for": 60,
        "no-raw": true,
        "merge-at": 12,
        ...(hasConsensus ? { beacon: devnet.url, "start-slot": START_SLOT, "poll-ms": 30 } : { "poll-ms": 200 }),
      };
      const api = await startApi(["sync", "--follow", "--serve", ...fetchArguments([], flags)]);
      return { kind, store, api, serves: (path: string) => hasConsensus || !path.includes("consensus") };
    }),
  );

  const headBlock = () => rpc<BlockJson>("eth_getBlockByNumber", "latest", true);

  /** On each follower that has the layer of `path`. */
  function onEach<Result>(path: string, work: (api: Api, index: number) => Promise<Result>, some = followers) {
    const serving = some.filter(({ serves }) => serves(path));
    return Promise.all(
      serving.map(({ kind, api }, index) =>
        work(api, index).catch((cause: Error) => assert.fail(`${kind}: ${cause.message}`)),
      ),
    );
  }

  async function untilCaughtUp(some = followers): Promise<void> {
    for (const [path, start, column, head] of [
      [pathOf("consensus.slots"), START_SLOT, "block_root", hex(devnet.chain.head.root)],
      [pathOf("execution.blocks"), START_BLOCK, "block_hash", (await headBlock()).hash],
    ] as const) {
      const check = async (api: Api) => {
        await sleep(20);
        const { data, gaps } = await api.get(path, { start, order: "desc", limit: 1000 });
        assert.deepEqual([data[0]?.[column], gaps], [head, []]);
      };
      await onEach(path, (api) => eventually(() => check(api)), some);
    }
  }

  return { devnet, rpc, followers, headBlock, onEach, untilCaughtUp };
}
