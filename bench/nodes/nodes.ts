// Starts nodes as the scenarios ask for them, and keeps them for the next, as a long chain takes a while to make.

import { serveBeaconChain } from "./beacon-node.ts";
import { warm } from "./client.ts";
import { serveExecutionChain } from "./execution-node.ts";
import { type Layer, type Node, type Range, unitsOf } from "./node.ts";
import { startReplay } from "./replay.ts";

export class Nodes {
  /** The folder of an installed replay. Without one, the chains are our own. */
  readonly #replay?: string;
  readonly #running = new Map<string, { node: Node; length: number }>();

  constructor(replay?: string) {
    this.#replay = replay;
  }

  get description(): string {
    return this.#replay
      ? "real mainnet bodies, repeated under new headers, so that bytes stored say little"
      : "the benchmark's own chains, of made-up transactions in mainnet's sizes";
  }

  /** A longer range replaces the node, so ask for the longest first. */
  async range(layer: Layer, length: number, latencyMs = 0): Promise<Range> {
    const key = `${layer} ${latencyMs}`;
    const running = this.#running.get(key);
    if (running && running.length >= length) return { layer, url: running.node.url, start: running.node.start, length };
    await running?.node.close();
    console.error(`bench: starting a node with ${length} ${unitsOf(layer)}`);
    const node = await this.#start(layer, length, latencyMs);
    this.#running.set(key, { node, length });
    const range = { layer, url: node.url, start: node.start, length };
    await warm(range);
    return range;
  }

  async close(): Promise<void> {
    await Promise.all(this.#running.values().map(({ node }) => node.close()));
  }

  #start(layer: Layer, length: number, latencyMs: number): Promise<Node> {
    if (this.#replay) return startReplay(this.#replay, layer, length, latencyMs);
    if (layer === "consensus") return serveBeaconChain(length, latencyMs);
    return serveExecutionChain({ blocks: length, prerender: true, latencyMs });
  }
}
