// Execution blocks to Parquet, against cryo and ethereum-etl.

import { sync } from "../contenders/chainkeep.ts";
import { CRYO_VERSION, cryo } from "../contenders/cryo.ts";
import { ETHEREUM_ETL_VERSION, ethereumEtl } from "../contenders/ethereum-etl.ts";
import { floorsOf } from "../floor/floor.ts";
import { race, slow } from "../race.ts";
import { atMost, type Scenario } from "./scenario.ts";

export const execution: Scenario = async (nodes, options) => {
  const range = await nodes.range("execution", options.lengths.execution);
  const short = { ...range, length: options.etlBlocks };
  const cryoPeer = await cryo(range, options.cryoSettings);
  const etlPeer = short.length ? await ethereumEtl(short) : undefined;
  // A ratio is only taken over one range, so without cryo we run on ethereum-etl's.
  const ours = cryoPeer || !etlPeer ? range : short;
  // The peers take senders from the node, so the ratios are of runs that do the same.
  const results = await race(
    {
      noRaw: sync(ours, ["--no-raw", "--skip-senders"]),
      raw: sync(ours, ["--skip-senders"]),
      withSenders: slow(sync(ours)),
      cryo: cryoPeer,
      besideEtl: etlPeer && ours.length !== short.length ? sync(short, ["--skip-senders"]) : undefined,
      etl: etlPeer,
    },
    options,
  );
  const { noRaw, raw } = results;
  const peer = results.cryo ?? results.etl;
  const peerName = cryoPeer ? "cryo" : "ethereum-etl";
  return {
    results: Object.values(results).filter((result) => result !== undefined),
    targets: [
      {
        work: "Execution to Parquet, `--no-raw --skip-senders`",
        aim: "at most 1/3 of cryo's CPU and 1/2 of its wall time",
        ratios: peer
          ? [
              atMost(1 / 3, noRaw.cpuSeconds / peer.cpuSeconds, `of ${peerName}'s CPU`),
              atMost(1 / 2, noRaw.wallSeconds / peer.wallSeconds, "of its wall time"),
            ]
          : [],
      },
      {
        work: "The same, raw kept",
        aim: "at most 1/2 of cryo's CPU",
        ratios: peer ? [atMost(1 / 2, raw.cpuSeconds / peer.cpuSeconds, `of ${peerName}'s CPU`)] : [],
      },
    ],
    floors: await floorsOf(ours, [
      { result: noRaw, raw: false, senders: false },
      { result: raw, raw: true, senders: false },
    ]),
    notes: [
      cryoPeer
        ? `cryo ${CRYO_VERSION}, from its wheel, with \`${JSON.stringify(options.cryoSettings)}\`.`
        : `cryo ${CRYO_VERSION} did not install, so its targets are held against ethereum-etl.`,
      etlPeer
        ? `ethereum-etl ${ETHEREUM_ETL_VERSION}, which fetches receipts one by one, on ${short.length} blocks.`
        : `ethereum-etl ${short.length ? "did not install" : "was left out"}.`,
    ],
  };
};
