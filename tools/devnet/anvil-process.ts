import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

export interface AnvilProcess {
  url: string;
  close(): Promise<void>;
}

/** The binary itself: the package's own launcher would stand between it and our signals. */
function anvilBinary(): string {
  const architecture = process.arch === "x64" ? "amd64" : process.arch;
  return createRequire(import.meta.url).resolve(`@foundry-rs/anvil-${process.platform}-${architecture}/bin/anvil`);
}

/** Runs anvil on a free loopback port, until it is closed or this process exits. */
export async function spawnAnvil(flags: Record<string, string | number | true>): Promise<AnvilProcess> {
  const args = Object.entries({ ...flags, host: "127.0.0.1", port: 0 }).map(([name, value]: [string, unknown]) =>
    value === true ? `--${name}` : `--${name}=${value}`,
  );
  const child = spawn(anvilBinary(), args, { stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const kill = (): void => void child.kill("SIGKILL");
  process.once("exit", kill);

  // The listener stays, since anvil logs every request and would block on a full pipe.
  const address = await new Promise<string>((resolve, reject) => {
    createInterface(child.stdout).on("line", (line) => {
      const listening = /^Listening on (\S+)/.exec(line)?.[1];
      if (listening) resolve(listening);
    });
    exited.then(() => reject(new Error("anvil ended before it listened")), reject);
  });
  return {
    url: `http://${address}`,
    async close() {
      process.off("exit", kill);
      kill();
      await exited;
    },
  };
}
