// `./dev install PREFIX` and `./dev package`: the program with all that it needs, in a tree that may be moved.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { machine, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { installCompletions } from "./completions.ts";
import { installLicences } from "./licences.ts";
import { installProgram } from "./program.ts";

const CHAINKEEP = resolve(process.env.CHAINKEEP ?? "build/chainkeep");

function install(prefix: string): void {
  const libraries = installProgram(CHAINKEEP, prefix);
  installLicences(libraries, prefix);
  installCompletions(join(prefix, "bin/chainkeep"), prefix);
}

function pack(folder: string): string {
  const version = execFileSync(CHAINKEEP, ["--version"], { encoding: "utf8" }).trim().replace(" ", "-");
  const name = `${version}-linux-${machine()}`;
  const tarball = join(folder, `${name}.tar.gz`);
  const staging = mkdtempSync(join(tmpdir(), "chainkeep-package-"));
  try {
    install(join(staging, name));
    mkdirSync(folder, { recursive: true });
    const anonymous = ["--owner=0", "--group=0", "--numeric-owner", "--sort=name"];
    execFileSync("tar", [...anonymous, "-czf", `${tarball}.part`, "-C", staging, name]);
    renameSync(`${tarball}.part`, tarball);
  } finally {
    rmSync(staging, { recursive: true });
  }
  return tarball;
}

const [verb, folder, ...extra] = process.argv.slice(2);
if ((verb !== "install" && verb !== "package") || !folder || folder.startsWith("-") || extra.length > 0) {
  console.error("usage: ./dev install PREFIX, or ./dev package [FOLDER]");
  process.exit(2);
}

// What root installs is for every user.
process.umask(0o022);
try {
  if (verb === "install") install(resolve(folder));
  console.log(verb === "install" ? resolve(folder, "bin/chainkeep") : pack(resolve(folder)));
} catch (error) {
  console.error(`dev: ${(error as Error).message}`);
  process.exit(1);
}
