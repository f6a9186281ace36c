// Beacon blocks, against the command of `--peer`.

import { beaconPeer } from "../contenders/beacon-peer.ts";
import { sync } from "../contenders/chainkeep.ts";
import { floorsOf } from "../floor/floor.ts";
import { hasCpuFlag } from "../machine.ts";
import { warmSsz } from "../nodes/client.ts";
import { race, slow } from "../race.ts";
import { atLeast, atMost, type Scenario } from "./scenario.ts";

export const beacon: Scenario = async (nodes, options) => {
  const range = await nodes.range("consensus", options.lengths.consensus);
  // Our own node has only JSON.
  if (options.replay) await warmSsz(range);
  const results = await race(
    {
      ssz: options.replay ? sync(range, ["--wire", "ssz", "--skip-senders"]) : undefined,
      lean: sync(range, ["--skip-senders"]),
      full: slow(sync(range)),
      clickhouse: options.peer ? slow(sync(range, [], "clickhouse")) : undefined,
      peer: options.peer ? beaconPeer(range, options.peerName, options.peer) : undefined,
    },
    options,
  );
  const { ssz, lean, full, clickhouse, peer } = results;
  const hasIfma = hasCpuFlag("avx512ifma");
  return {
    results: Object.values(results).filter((result) => result !== undefined),
    targets: [
      {
        work: "Beacon blocks, `--wire ssz --skip-senders`, raw kept",
        aim: "at most 1/10 of the peer's CPU",
        ratios: peer && ssz ? [atMost(1 / 10, ssz.cpuSeconds / peer.cpuSeconds, "of the peer's CPU")] : [],
      },
      {
        work: "Beacon blocks, default settings",
        aim: `at most ${hasIfma ? "1/3 of its CPU, with" : "2/3 of its CPU, without"} AVX-512 IFMA`,
        ratios: peer ? [atMost(hasIfma ? 1 / 3 : 2 / 3, full.cpuSeconds / peer.cpuSeconds, "of its CPU")] : [],
      },
      {
        work: "Beacon blocks into ClickHouse, default settings",
        aim: "5 times its blocks/s",
        ratios: peer && clickhouse ? [atLeast(5, peer.wallSeconds / clickhouse.wallSeconds, "times")] : [],
      },
    ],
    floors: await floorsOf(range, [
      { result: lean, raw: true, senders: false },
      { result: full, raw: true, senders: true },
    ]),
    notes: [peer ? `The beacon peer is ${options.peerName}.` : "No beacon peer was given with `--peer`."],
  };
};
