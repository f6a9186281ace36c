// Installs a peer from PyPI into an ignored folder, with a Python of its own from conda-forge.

import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { runClient } from "../../tests/e2e/support/engine.ts";

const TOOLS = resolve(import.meta.dirname, "../../.tools");
/** The newest for which cryo has a wheel and on which ethereum-etl's dependencies load. */
const PYTHON = "python=3.10";

function findInstaller(): string {
  const candidates = ["micromamba", "mamba", "conda", join(TOOLS, "micromamba")];
  const found = candidates.find((program) => spawnSync(program, ["--version"]).status === 0);
  if (!found) throw new Error("there is no micromamba, mamba or conda");
  return found;
}

/** Gives the folder of its programs, or nothing if it would not install. */
export async function installPeer(name: string, pipArguments: readonly string[]): Promise<string | undefined> {
  const prefix = join(TOOLS, "peers", name);
  const [programs, stamp] = [join(prefix, "bin"), join(prefix, ".installed")];
  const recipe = [PYTHON, ...pipArguments].join(" ");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === recipe) return programs;
  console.error(`bench: installing ${name} into .tools/peers`);
  try {
    rmSync(prefix, { recursive: true, force: true });
    const channel = ["--override-channels", "--channel", "conda-forge"];
    await runClient(findInstaller(), ["create", "--yes", "--quiet", "--prefix", prefix, ...channel, PYTHON, "pip"]);
    await runClient(join(programs, "pip"), ["install", "--quiet", ...pipArguments]);
  } catch (error) {
    console.error(`bench: ${name} did not install: ${error}`);
    return undefined;
  }
  writeFileSync(stamp, recipe);
  return programs;
}
