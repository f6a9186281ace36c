// A real geth to Parquet, against cryo, and the same blocks from the files that geth exports.

import { setTimeout as sleep } from "node:timers/promises";
import { rpcClient } from "../../tools/devnet/json-rpc.ts";
import { importFiles, sync } from "../contenders/chainkeep.ts";
import { cryo } from "../contenders/cryo.ts";
import { gethChain } from "../geth/chain.ts";
import { type Geth, installGeth, startGeth } from "../geth/process.ts";
import { type Contender, type Result, race, slow } from "../race.ts";
import { number } from "../report.ts";
import { inCopyOf } from "../stores.ts";
import { atLeast, type Scenario } from "./scenario.ts";

const IDLE = { intervalMs: 200, cpuSeconds: 0.025 };

/** geth works on for a few seconds after it listens. */
async function untilIdle(geth: Geth): Promise<void> {
  for (let before = 0; geth.cpuSeconds() - before > IDLE.cpuSeconds; await sleep(IDLE.intervalMs)) {
    before = geth.cpuSeconds();
  }
}

/** geth keeps the last 256 blocks that it has read in memory, so each run gets a new process. */
function onFreshGeth(geth: Geth, contender: Contender): Contender {
  return {
    ...contender,
    async run() {
      await geth.restart();
      await untilIdle(geth);
      const before = geth.cpuSeconds();
      const run = await contender.run();
      return { ...run, nodeCpuSeconds: geth.cpuSeconds() - before };
    },
  };
}

export const geth: Scenario = async (_, options) => {
  const program = installGeth();
  const { data, files } = await gethChain(program, options.gethBlocks);
  const { results, version } = await inCopyOf(data, async (copy) => {
    await using node = await startGeth(program, copy);
    const range = { layer: "execution", url: node.url, start: 0, length: options.gethBlocks } as const;
    const cryoPeer = await cryo(range, options.cryoSettings);
    const field = {
      cryo: cryoPeer && onFreshGeth(node, cryoPeer),
      rlp: onFreshGeth(node, sync(range, ["--no-raw"])),
      json: slow(onFreshGeth(node, sync(range, ["--no-raw", "--wire", "json"]))),
      raw: slow(onFreshGeth(node, sync(range))),
      files: importFiles(range, files, ["--no-raw"]),
      rawFiles: importFiles(range, files),
    };
    return { results: await race(field, options), version: await rpcClient(node.url)<string>("web3_clientVersion") };
  });
  const timesCryo = (least: number, ours: Result, meaning: string) =>
    results.cryo ? [atLeast(least, results.cryo.wallSeconds / ours.wallSeconds, meaning)] : [];
  const { blocks = 0, transactions = 0, logs = 0 } = results.rlp.rows;
  return {
    results: [],
    geth: Object.values(results).filter((result) => result !== undefined),
    targets: [
      {
        work: "Real geth to Parquet, `--no-raw`",
        aim: "2.2 times cryo's blocks/s",
        ratios: timesCryo(2.2, results.rlp, "times cryo's blocks/s"),
      },
      {
        work: "The same blocks from files",
        aim: "12 times cryo's blocks/s from geth",
        ratios: timesCryo(12, results.files, "times cryo's blocks/s from geth"),
      },
    ],
    notes: [
      `${version}, with ${number(blocks)} blocks, ${number(transactions)} transactions and ${number(logs)} logs.`,
    ],
  };
};
