// The chain, the store and the server that the page's tests share.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { ChainBlock } from "../../../../tools/devnet/chain.ts";
import { startDevnet } from "../../../../tools/devnet/devnet.ts";
import { blockNumberAt, rpcClient } from "../../../../tools/devnet/json-rpc.ts";
import { jsonReply, startProxy } from "../../../../tools/devnet/proxy.ts";
import { type Server, startServer } from "../api/server.ts";
import { assertFailed, sync, trySync, within } from "../commands.ts";
import { eventually } from "../follow-waiting.ts";
import { block, when } from "../rules.ts";
import { scratchDirectory } from "../scratch.ts";

export const HEAD = 55;
/** So long that the head stays at the clock: chainkeep gives way to a node that falls behind it. */
const SECONDS_PER_SLOT = 600;
/** The server keeps a status for this long. */
const STATUS_MS = 200;

const genesisTime = Math.floor(Date.now() / 1000) - HEAD * SECONDS_PER_SLOT;
export const devnet = await startDevnet({
  joined: true,
  headSlot: HEAD,
  genesisTime,
  secondsPerSlot: SECONDS_PER_SLOT,
});
after(() => devnet.close());
export const rpc = rpcClient(devnet.rpc);

export function blockAt(slot: number): ChainBlock {
  return devnet.chain.bySlot(slot) ?? assert.fail(`the devnet missed slot ${slot}`);
}

/** A command has to quote it. Its slots 8 to 15 have failed, and 24 to 31 were never asked for. */
export const store = join(scratchDirectory(), "my  <$tore>");

const failing = await startProxy(
  devnet.url,
  when(block([12]), () => jsonReply(500, { message: "<b>disk</b> full" })),
);
assertFailed(await trySync(failing, { store, ...within([0, 24]), "chunk-size": 8 }), /slots 8 to 15 failed/);
await failing.close();

export async function syncToHead(): Promise<void> {
  const blocks = { rpc: devnet.rpc, "end-block": (await blockNumberAt(rpc, "latest")) + 1 };
  const validators = { loaders: "blocks,validators", "validator-mode": "epoch" };
  await sync(devnet, { store, ...within([32, devnet.headSlot + 1]), ...blocks, ...validators });
}
await syncToHead();

/** Until the end of the test or suite that starts it. */
export async function start(...args: string[]): Promise<Server> {
  const started = await startServer(args);
  after(() => started.stop());
  return started;
}

export const server = await start("serve", "--store", store);

export interface Verdict {
  state: string;
  since: string | null;
  progress: { percent: number; seconds_left: number | null } | null;
}

/** Waits for the server's own verdict, so that the page's next refresh must show it. */
export function untilVerdict({ url }: Server, holds: (verdict: Verdict) => boolean): Promise<Verdict> {
  return eventually(async () => {
    await sleep(STATUS_MS);
    const { verdict } = await (await fetch(`${url}/v1/status`)).json();
    assert.ok(holds(verdict), JSON.stringify(verdict));
    return verdict;
  });
}
