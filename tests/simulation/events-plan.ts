// What a seed that indexes contracts stands for. It is the plan of the blocks, with contracts beside or in their place.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Flags } from "../e2e/support/commands.ts";
import { scratchDirectory } from "../e2e/support/scratch.ts";
import type { Dice } from "./dice.ts";
import { FACTORY_DEPLOYED, MARKET } from "./execution-chains.ts";
import { logServiceOf } from "./get-logs.ts";
import { contractsFileOf, type Market } from "./market.ts";
import type { Command, Plan } from "./plan.ts";
import { FORK } from "./world.ts";

/** Where most of a seed's logs come from. Above the finalized block they come from receipts, or from stored blocks. */
export const LOG_SOURCES = ["eth_getLogs", "receipts", "stored logs"] as const;

export interface EventsPlan {
  source: (typeof LOG_SOURCES)[number];
  /** The sets of contracts that the store is given, oldest first. */
  markets: Market[];
  /** The first block that is wanted of any contract. */
  first: number;
  /** The node is asked where the factory was deployed, and all is scanned if it cannot tell. */
  looksUpFactory: boolean;
}

function fileOf(market: Market, factoryStart: number | undefined): string {
  const path = join(scratchDirectory(), "contracts.toml");
  writeFileSync(path, contractsFileOf(market, factoryStart));
  return path;
}

const withFlags = (command: Command, flags: Flags): Command => ({ ...command, flags: { ...command.flags, ...flags } });

export function withContracts(plan: Plan, dice: Dice): Plan {
  const { story, range, prelude, commands } = plan;
  const isOffline = story === "load, transform";
  const source = isOffline ? "stored logs" : dice.pick("source", ["eth_getLogs", ...LOG_SOURCES] as const);
  const market: Market = dice.chance("factory", 75) ? MARKET : { token: MARKET.token };
  // With no node, no factory can be watched from before the stored blocks.
  const factoryStart = isOffline ? range[0] : dice.pick("factory start", [undefined, FACTORY_DEPLOYED]);
  const loaders = source === "stored logs" ? "blocks,events" : "events";
  const strict = source === "receipts" || undefined;
  const given: Flags = { loaders, strict, contracts: fileOf(market, factoryStart) };
  const events: EventsPlan = {
    source,
    markets: [market],
    first: Math.min(range[0], market.factory ? (factoryStart ?? FACTORY_DEPLOYED) : range[0]),
    looksUpFactory: market.factory !== undefined && factoryStart === undefined,
  };
  const changed: Plan = {
    ...plan,
    events,
    loaders: source === "stored logs" ? plan.loaders : [],
    endpoints: plan.endpoints.map((role, index) => ({ ...role, logs: logServiceOf(dice.for(index)) })),
    prelude: prelude && { ...prelude, command: withFlags(prelude.command, given) },
  };
  if (story === "reprocess" || story === "repair") {
    const flags: Flags = { loaders, strict: story === "repair" ? strict : undefined };
    return { ...changed, commands: commands.map((command) => withFlags(command, flags)) };
  }
  changed.commands = commands.map((command) => (command.achieves === "load" ? command : withFlags(command, given)));
  if (isOffline) return { ...changed, prelude };

  // The store may first have been filled in another way, with orphans or with a part of the range.
  const earlier = prelude ?? {
    command: { ...withFlags(commands[0], { "end-block": FORK + 1, "poll-ms": undefined }), verb: ["sync"] },
    moment: plan.firstMoment === "early" ? "orphaned" : plan.firstMoment,
  };
  const after = (flags: Flags): Plan => ({
    ...changed,
    prelude: { ...earlier, command: withFlags(earlier.command, flags) },
    firstMoment: prelude ? plan.firstMoment : earlier.moment,
  });
  const past = dice.pick("past", ["the same", "the same", "the same", "blocks", "the token", "not strict"]);
  if (past === "blocks") return after({ loaders: "blocks" });
  if (past === "not strict" && strict) return after({ ...given, strict: undefined });
  if (past !== "the token" || !market.factory) return changed;
  const older: Market = { token: market.token };
  return {
    ...after({ ...given, contracts: fileOf(older, undefined) }),
    events: { ...events, markets: [older, market] },
  };
}
