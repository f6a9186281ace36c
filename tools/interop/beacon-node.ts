// Compares the newest finalized slots of a beacon node with what chainkeep stores of them, from both wires.

import { WIRES } from "../../tests/e2e/support/commands.ts";
import { scratchDirectory } from "../../tests/e2e/support/scratch.ts";
import { readTables } from "../../tests/e2e/support/tables.ts";
import { BeaconApi } from "./beacon-api.ts";
import { sync, verify } from "./indexer.ts";
import type { Report } from "./report.ts";

const SLOTS = 16;
const PRESETS = ["mainnet", "minimal", "gnosis"];

export async function checkBeaconNode(report: Report, url: URL): Promise<void> {
  const api = new BeaconApi(url);
  const about = await api.find<{ version: string }>("/eth/v1/node/version");
  report.say(`beacon node: ${about?.version ?? "version unknown"}`);
  const spec = await api.get<Record<string, string>>("/eth/v1/config/spec");
  if (!PRESETS.includes(spec.PRESET_BASE ?? "")) throw new Error(`Lodestar has no preset "${spec.PRESET_BASE}"`);
  // Lodestar reads its preset once, when it is first loaded.
  process.env.LODESTAR_PRESET = spec.PRESET_BASE;
  const { beaconRows } = await import("./beacon-oracle.ts");

  const end = (await api.slotOf("finalized")) + 1;
  if (end === 1) throw new Error("it has finalized nothing yet");
  const start = Math.max(1, end - SLOTS);
  const { blockTables, rewards } = await beaconRows(api, spec, [start, end]);

  for (const wire of WIRES) {
    report.say(`slots ${start} to ${end - 1}, with --wire ${wire}`);
    // Rewards are always JSON, and each costs the node a state.
    const withRewards = wire === "json" && Array.isArray(rewards);
    const expected = { ...blockTables, ...(withRewards && { rewards }) };
    const store = scratchDirectory();
    const loaders = withRewards ? "blocks,rewards" : "blocks";
    const flags = [`--start-slot=${start}`, `--end-slot=${end}`, `--wire=${wire}`, `--loaders=${loaders}`];
    await sync(store, flags, { BEACON_NODE_URL: url.href });
    report.compare("consensus", await readTables(store, Object.keys(expected)), expected);
    if (wire === "json" && rewards instanceof Error)
      report.say(`  consensus.rewards: not compared: ${rewards.message}`);
    await verify(report, store);
  }
}
