// Real anvil, with repeatable traffic and reorgs. It mines only when told to, and needs no Lodestar.

import { type Hex, parseEther, toHex } from "viem";
import { type AnvilProcess, spawnAnvil } from "./anvil-process.ts";
import { blockNumberAt, type Rpc, rpcClient } from "./json-rpc.ts";
import { CHAIN_ID, GENESIS_TIME, SECONDS_PER_SLOT } from "./network.ts";
import { blockTraffic, CONTRACTS, SENDERS, type TrafficOptions } from "./traffic.ts";

export interface AnvilOptions {
  /** How many blocks to mine at the start. By default none. */
  blocks?: number;
  /** How far `finalized` is behind the head: an even number, by default 64. `safe` is half as far. */
  finalityDepth?: number;
}

/** Also the deepest reorg. With a limit, anvil keeps its old states in memory and not under the home directory. */
const KEPT_STATES = 256;

/** Two branches may hold the same transactions, or none, so the fee recipient tells them apart. */
export function feeRecipientOn(branch: number): Hex {
  return toHex(0xfee0000 + branch, { size: 20 });
}

/** Await each change before the next. */
export class Anvil {
  readonly url: string;
  readonly rpc: Rpc;
  readonly close: () => Promise<void>;
  #head = 0;
  #branch = 0;

  constructor({ url, close }: AnvilProcess) {
    this.url = url;
    this.rpc = rpcClient(url);
    this.close = close;
  }

  get headNumber(): number {
    return this.#head;
  }

  finalizedNumber(): Promise<number> {
    return blockNumberAt(this.rpc, "finalized");
  }

  /** Mines one block, and gives its transactions as a block holds them. */
  async mineBlock(options: TrafficOptions = {}): Promise<Hex[]> {
    const number = this.#head + 1;
    const { branch = this.#branch } = options;
    const nonces = await Promise.all(
      SENDERS.map(({ address }) => this.rpc("eth_getTransactionCount", address, "latest")),
    );
    const traffic = await blockTraffic(number, nonces.map(Number), { ...options, branch });
    for (const { pooled } of traffic) await this.rpc("eth_sendRawTransaction", pooled);
    const builder = options.byBuilder ? SENDERS[(traffic.length - 1) % SENDERS.length] : undefined;
    await this.rpc("anvil_setCoinbase", builder?.address ?? feeRecipientOn(branch));
    await this.rpc("evm_mine", { timestamp: GENESIS_TIME + number * SECONDS_PER_SLOT });
    this.#head = number;
    return traffic.map(({ plain }) => plain);
  }

  async mine(count = 1, options: TrafficOptions = {}): Promise<void> {
    for (let mined = 0; mined < count; mined++) await this.mineBlock(options);
  }

  /** Drops the last `depth` blocks. What is mined next differs from them. */
  async rollBack(depth: number): Promise<void> {
    await this.rpc("anvil_rollback", depth);
    this.#head -= depth;
    this.#branch++;
  }

  /**
   * Replaces the last `depth` blocks with `length` others, finalized or not. A client sees the steps: the head falls
   * back to the common ancestor, and then grows.
   */
  async reorg({ depth, length = depth }: { depth: number; length?: number }): Promise<void> {
    await this.rollBack(depth);
    await this.mine(length);
  }
}

export async function startAnvil({ blocks = 0, finalityDepth = 64 }: AnvilOptions = {}): Promise<Anvil> {
  const anvil = new Anvil(
    await spawnAnvil({
      "chain-id": CHAIN_ID,
      // From Osaka on, a blob needs 128 cell proofs.
      hardfork: "prague",
      timestamp: GENESIS_TIME,
      "no-mining": true,
      order: "fifo",
      "slots-in-an-epoch": finalityDepth / 2,
      "prune-history": KEPT_STATES,
    }),
  );
  try {
    for (const [address, code] of CONTRACTS) await anvil.rpc("anvil_setCode", address, code);
    for (const { address } of SENDERS) await anvil.rpc("anvil_setBalance", address, toHex(parseEther("1000000000")));
    await anvil.mine(blocks);
    return anvil;
  } catch (error) {
    await anvil.close();
    throw error;
  }
}
