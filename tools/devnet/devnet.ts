// A deterministic beacon chain on Lodestar's state transition, served on loopback. Import this before Lodestar.

import "./preset.ts";

import type { Slot } from "@lodestar/types";
import { startAnvil } from "./anvil.ts";
import type { Chain, ChainBlock } from "./chain.ts";
import { type ConfigOptions, configure } from "./config.ts";
import { GLOAS_HEAD_SLOT } from "./gloas/scenario.ts";
import { joinAnvil } from "./joined.ts";
import { Producer, type ProducerOptions } from "./producer.ts";
import { createRpcMethods } from "./rpc-methods.ts";
import { serveRpc } from "./rpc-server.ts";
import { FULL_HEAD_SLOT, SYNTHETIC_LAYER, startChain } from "./scenario.ts";
import { type RunningServer, serveChain } from "./server.ts";
import type { TrafficOptions } from "./traffic.ts";

export { SHORT_HEAD_SLOT } from "./scenario.ts";

export interface DevnetOptions extends ConfigOptions, ProducerOptions {
  /** By default any free port. */
  port?: number;
  /** Each number gives another genesis validators root. By default 0. */
  network?: number;
  /** Where the chain stops. By default, when every fork and operation is finalized. */
  headSlot?: Slot;
  /** Takes the payloads from anvil, and serves the execution chain that matches them. */
  joined?: boolean;
  /** Of a joined devnet. By default any free port. */
  rpcPort?: number;
  /** Changes the transactions of a joined devnet's blocks. */
  trafficAt?: (slot: Slot) => TrafficOptions;
  /** Answers 404 for states, rewards and duties more than this many slots behind the head. By default all are kept. */
  keepStates?: number;
}

export interface Devnet
  extends RunningServer,
    Pick<Producer, "addSlot" | "addSlots" | "reorg" | "holdFinality" | "setOffline"> {
  /** The JSON-RPC URL, if the devnet is joined. */
  readonly rpc?: string;
  /** The URL of the anvil behind `rpc`. It has traces, and other block hashes. */
  readonly anvilUrl?: string;
  readonly chain: Chain;
  /** Every block from genesis to the head, in order. */
  readonly blocks: readonly ChainBlock[];
  readonly finalizedSlot: Slot;
  readonly headSlot: Slot;
}

export interface JoinedDevnet extends Devnet {
  readonly rpc: string;
  readonly anvilUrl: string;
}

export function startDevnet(options: DevnetOptions & { joined: true }): Promise<JoinedDevnet>;
export function startDevnet(options?: DevnetOptions): Promise<Devnet>;
export async function startDevnet(options: DevnetOptions = {}): Promise<Devnet> {
  if (options.gloas && options.joined) throw new Error("a joined devnet cannot go on into Gloas");

  // If the start fails half way, what is already running must not keep the process alive.
  await using starting = new AsyncDisposableStack();
  const own = <Server extends RunningServer>(server: Server): Server => starting.adopt(server, () => server.close());

  const chain = startChain(configure(options), options.network ?? 0);
  const anvil = options.joined ? own(await startAnvil()) : undefined;
  const joined = anvil && (await joinAnvil(anvil, options.trafficAt));
  const producer = new Producer(chain, joined?.executionLayer ?? SYNTHETIC_LAYER, options);
  await producer.addSlots(options.headSlot ?? (options.gloas ? GLOAS_HEAD_SLOT : FULL_HEAD_SLOT));
  const { url } = own(await serveChain(chain, options.port ?? 0, options.keepStates));
  const rpc = joined && own(await serveRpc(createRpcMethods(chain, joined), options.rpcPort ?? 0)).url;

  const running = starting.move();
  return {
    url,
    rpc,
    anvilUrl: anvil?.url,
    chain,
    close: () => running.disposeAsync(),
    addSlot: (slot) => producer.addSlot(slot),
    addSlots: (count) => producer.addSlots(count),
    reorg: (reorg) => producer.reorg(reorg),
    holdFinality: (held) => producer.holdFinality(held),
    setOffline: (indexes) => producer.setOffline(indexes),
    get blocks() {
      return chain.blocks;
    },
    get finalizedSlot() {
      return chain.finalized.slot;
    },
    get headSlot() {
      return chain.head.slot;
    },
  };
}
