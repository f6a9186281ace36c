// `geth --dev` on loopback, over a folder of our choice, with its default caches and a clock of its CPU time.

import { execFile, execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { scratchDirectory } from "../../tests/e2e/support/scratch.ts";
import { HOST } from "../../tools/databases/database.ts";
import { spawnServer } from "../../tools/databases/server-process.ts";
import { freePort } from "../../tools/free-port.ts";

const TICKS_PER_SECOND = 100;

/** No flag sets the address for peers, which by default is every address of the machine. */
const CONFIG = `[Eth]
EthDiscoveryURLs = []
SnapDiscoveryURLs = []

[Node.P2P]
ListenAddr = "${HOST}:0"
NoDial = true
BootstrapNodes = []
BootstrapNodesV5 = []
`;

export interface Geth extends AsyncDisposable {
  readonly url: string;
  /** Since its last start. */
  cpuSeconds(): number;
  restart(): Promise<void>;
}

/** geth takes any flag from a GETH_ variable too, so it inherits none. */
const environment = (): NodeJS.ProcessEnv => ({ PATH: process.env.PATH, HOME: scratchDirectory() });

/** Gives the program's path. The first time, it builds geth as `./dev interop` does. */
export function installGeth(): string {
  const script = 'root=$0; source "$root/tools/setup.sh"; ensure_geth; echo "$geth"';
  const root = resolve(import.meta.dirname, "../..");
  return execFileSync("bash", ["-euc", script, root], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  }).trim();
}

/** For the commands that start no node. */
export async function runGeth(program: string, args: readonly string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { env: environment() })).stdout;
}

export async function startGeth(program: string, data: string, flags: readonly string[] = []): Promise<Geth> {
  const scratch = scratchDirectory();
  const [config, pidFile, port] = [join(scratch, "config.toml"), join(scratch, "pid"), await freePort()];
  writeFileSync(config, CONFIG);
  const command = [
    ...["sh", "-c", 'echo $$ >"$0" && exec "$@"', pidFile],
    ...[program, "--dev", `--config=${config}`, `--datadir=${data}`, ...flags],
    ...["--nodiscover", "--maxpeers=0", "--nat=none", "--ipcdisable", `--authrpc.addr=${HOST}`, "--authrpc.port=0"],
    ...["--http", `--http.addr=${HOST}`, `--http.port=${port}`, "--http.api=eth,net,web3,debug"],
    // Or it keeps a journal of the transactions that it was sent, and checks them all again after each start.
    "--txpool.nolocals",
  ];
  const launch = () =>
    spawnServer({ command, env: environment(), readyLine: "HTTP server started", stopSignal: "SIGTERM" });

  let server = await launch();
  return {
    url: `http://${HOST}:${port}`,
    cpuSeconds() {
      const stat = readFileSync(`/proc/${readFileSync(pidFile, "utf8").trim()}/stat`, "utf8");
      const [user, system] = stat.split(") ")[1]?.split(" ").slice(11) ?? [];
      return (Number(user) + Number(system)) / TICKS_PER_SECOND;
    },
    async restart() {
      await server.stop();
      server = await launch();
    },
    // A geth that is killed loses its newest blocks.
    [Symbol.asyncDispose]: () => server.stop(),
  };
}
