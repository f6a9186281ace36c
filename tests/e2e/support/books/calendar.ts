// A devnet's UTC days, counted from the first that begins after genesis.

import type { Chain } from "../../../../tools/devnet/chain.ts";
import type { Flags, Range } from "../commands.ts";

const DAY_SECONDS = 86_400;

export function midnightOf({ genesis }: Chain, day: number): number {
  return (Math.floor(genesis.state.genesisTime / DAY_SECONDS) + 1 + day) * DAY_SECONDS;
}

export function dateOf(chain: Chain, day: number): string {
  return new Date(midnightOf(chain, day) * 1000).toISOString().slice(0, "2025-01-01".length);
}

export function slotsOfDay(chain: Chain, day: number): Range {
  const firstSlotOf = (of: number): number =>
    Math.ceil((midnightOf(chain, of) - chain.genesis.state.genesisTime) / (chain.config.SLOT_DURATION_MS / 1000));
  return [firstSlotOf(day), firstSlotOf(day + 1)];
}

export function during(chain: Chain, [since, until]: Range): Flags {
  return { since: dateOf(chain, since), until: dateOf(chain, until) };
}
