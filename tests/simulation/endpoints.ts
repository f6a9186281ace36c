// One seed's endpoints, on loopback.

import { type RunningProxy, startProxy } from "../../tools/devnet/proxy.ts";
import type { Clock } from "./clock.ts";
import type { Dice } from "./dice.ts";
import { NODE_FAULTS, SimulatedNode } from "./node.ts";
import type { Role } from "./roles.ts";
import type { Tally } from "./tally.ts";
import type { World } from "./world.ts";

export class Endpoints {
  readonly #nodes: SimulatedNode[];
  readonly #proxies: RunningProxy[] = [];

  constructor(world: World, roles: readonly Role[], clock: Clock, tally: Tally) {
    this.#nodes = roles.map((role) => new SimulatedNode(world, role, clock, tally));
  }

  /** In the order of the roles. */
  get urls(): string[] {
    return this.#proxies.map(({ url }) => url);
  }

  async start(): Promise<void> {
    for (const { rule } of this.#nodes) this.#proxies.push(await startProxy("", rule));
  }

  /**
   * For the next run. Without dice nothing goes wrong, and time stands still. `onChainLost` is called when the one node
   * that is sure to have the whole chain has gone for the rest of the run.
   */
  setWeather(dice?: Dice, onChainLost?: () => void): void {
    const work = { requests: 0 };
    for (const [index, node] of this.#nodes.entries()) {
      const own = index === 0 ? dice : dice?.for(index);
      node.weather = own && {
        dice: own.for("node"),
        faults: NODE_FAULTS.filter((fault) => own.chance(fault, 45)),
        percent: own.pick("percent", [3, 10, 25]),
        work,
        onSwitch: index === 0 ? onChainLost : undefined,
      };
    }
  }

  /** For the log of the last run. */
  describe(): string[] {
    return this.#nodes.map((node, index) => `${this.urls[index]}: ${node.describe()}`);
  }

  async close(): Promise<void> {
    await Promise.all(this.#proxies.map((proxy) => proxy.close()));
  }
}
