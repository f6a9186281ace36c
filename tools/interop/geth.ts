// geth on loopback, with a folder and a port that outlast a restart. `--dev` seals a block when it has a transaction.

import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { scratchDirectory } from "../../tests/e2e/support/scratch.ts";
import type { RunningServer } from "../databases/database.ts";
import { spawnServer } from "../databases/server-process.ts";
import { type Rpc, rpcClient } from "../devnet/json-rpc.ts";
import { freePort } from "../free-port.ts";

const HOST = "127.0.0.1";

/** No flag sets the address for peers, which by default is every address of the machine. */
const CONFIG = `[Eth]
EthDiscoveryURLs = []
SnapDiscoveryURLs = []

[Node.P2P]
ListenAddr = "${HOST}:0"
NoDiscovery = true
DiscoveryV4 = false
DiscoveryV5 = false
NoDial = true
BootstrapNodes = []
BootstrapNodesV5 = []

[Metrics]
Enabled = false
`;

export interface Geth extends AsyncDisposable {
  readonly url: string;
  readonly rpc: Rpc;
  /** Ends it, with SIGTERM for `stop` and SIGKILL for `kill`, and starts it again. */
  restart(ending: keyof RunningServer): Promise<void>;
  /** Stops it, has it write its blocks up to `last` as era files, and starts it again. Gives their folder. */
  exportHistory(format: EraFormat, last: number): Promise<string>;
}

export type EraFormat = "era1" | "ere";

export interface Genesis {
  config: Record<string, unknown>;
  gasLimit: string;
  alloc: Record<string, { balance: string }>;
}

/** geth takes any flag from a GETH_ variable too, so it inherits none. */
const environmentIn = (directory: string): NodeJS.ProcessEnv => ({ PATH: process.env.PATH, HOME: directory });

/** For the commands that start no node. */
async function runOffline(program: string, args: string[], directory: string): Promise<string> {
  return (await promisify(execFile)(program, args, { env: environmentIn(directory) })).stdout;
}

export async function devGenesis(program: string): Promise<Genesis> {
  return JSON.parse(await runOffline(program, ["--dev", "dumpgenesis"], scratchDirectory()));
}

/** Gives the flags that such a chain needs. */
async function initialize(program: string, directory: string, genesis: Genesis): Promise<string[]> {
  const file = join(directory, "genesis.json");
  writeFileSync(file, JSON.stringify(genesis));
  await runOffline(program, [`--datadir=${directory}`, "init", file], directory);
  return [`--miner.gaslimit=${BigInt(genesis.gasLimit)}`, "--rpc.txfeecap=0"];
}

export async function startGeth(program: string, genesis?: Genesis): Promise<Geth> {
  const directory = scratchDirectory();
  return startIn(program, directory, ["--dev", ...(genesis ? await initialize(program, directory, genesis) : [])]);
}

/** A geth that has executed the blocks of a file of RLP, and makes none of its own. */
export async function startGethWith(program: string, files: { genesis: string; blocks: string }): Promise<Geth> {
  const directory = scratchDirectory();
  await runOffline(program, [`--datadir=${directory}`, "init", files.genesis], directory);
  await runOffline(program, [`--datadir=${directory}`, "--cache=128", "import", files.blocks], directory);
  return startIn(program, directory, []);
}

async function startIn(program: string, directory: string, flags: string[]): Promise<Geth> {
  const config = join(directory, "config.toml");
  writeFileSync(config, CONFIG);
  const port = await freePort();
  const command = [
    ...[program, ...flags, `--config=${config}`, `--datadir=${directory}`, "--cache=128"],
    ...["--nodiscover", "--maxpeers=0", "--nat=none", "--ipcdisable", `--authrpc.addr=${HOST}`, "--authrpc.port=0"],
    ...["--http", `--http.addr=${HOST}`, `--http.port=${port}`, "--http.api=eth,net,web3,debug,dev"],
    // Without its journal, geth does not replay the transactions of the blocks that a crash has lost.
    ...["--rpc.allow-unprotected-txs", "--txpool.nolocals"],
  ];
  const env = environmentIn(directory);
  const launch = () => spawnServer({ command, env, readyLine: "HTTP server started", stopSignal: "SIGTERM" });

  let server = await launch();
  const url = `http://${HOST}:${port}`;
  return {
    url,
    rpc: rpcClient(url),
    async restart(ending) {
      await server[ending]();
      server = await launch();
    },
    async exportHistory(format, last) {
      const folder = scratchDirectory();
      await server.stop();
      const args = [`--datadir=${directory}`, "export-history", `--era.format=${format}`, folder, "0", String(last)];
      await runOffline(program, args, directory);
      server = await launch();
      return folder;
    },
    [Symbol.asyncDispose]: () => server.kill(),
  };
}
