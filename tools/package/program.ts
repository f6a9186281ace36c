// Installs the binary, and the toolchain's libraries that it loads. glibc is left to the system.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { COMPILED_PREFIX, TOOLCHAIN } from "./toolchain.ts";

/** A folder of our own, which no other program searches. The libraries find each other by `$ORIGIN`. */
const LIBRARIES = "lib/chainkeep";

function librariesOf(binary: string): string[] {
  const listing = execFileSync("ldd", [binary], { encoding: "utf8", env: { PATH: process.env.PATH } });
  const paths = listing.match(/(?<==> )\/.*(?= \(0x)/g) ?? [];
  return paths.filter((path) => realpathSync(path).startsWith(`${TOOLCHAIN}/`));
}

/**
 * The libraries have the toolchain's path compiled in, for the settings and plug-ins of OpenSSL, Kerberos, SASL and
 * others, and one reads them before `main`. Wherever the copy goes, whoever owned that path could run code in it.
 */
function copyDetached(from: string, to: string): void {
  const bytes = readFileSync(from);
  const nowhere = "/nonexistent".padEnd(Buffer.byteLength(COMPILED_PREFIX), "/");
  for (let at = bytes.indexOf(COMPILED_PREFIX); at >= 0; at = bytes.indexOf(COMPILED_PREFIX, at + 1))
    bytes.write(nowhere, at);
  writeFileSync(to, bytes, { mode: 0o755 });
}

function setSearchPath(binary: string, path: string): void {
  const script = join(import.meta.dirname, "set-rpath.cmake");
  execFileSync("cmake", [`-DBINARY=${binary}`, `-DRPATH=${path}`, "-P", script]);
}

/** Gives the libraries' files in the toolchain. Old files are unlinked, so that a running copy keeps its own. */
export function installProgram(binary: string, prefix: string): string[] {
  const libraries = librariesOf(binary);
  rmSync(join(prefix, LIBRARIES), { recursive: true, force: true });
  for (const folder of ["bin", LIBRARIES]) mkdirSync(join(prefix, folder), { recursive: true });
  for (const library of libraries) copyDetached(library, join(prefix, LIBRARIES, basename(library)));
  // Nine tenths of it are for a debugger.
  const strip = execFileSync("g++", ["-print-prog-name=strip"], { encoding: "utf8" }).trim();
  execFileSync(strip, ["--strip-debug", join(prefix, LIBRARIES, "libstdc++.so.6")]);

  const draft = join(prefix, "bin/.chainkeep.part");
  copyDetached(binary, draft);
  setSearchPath(draft, `$ORIGIN/../${LIBRARIES}`);
  renameSync(draft, join(prefix, "bin/chainkeep"));
  return libraries.map((library) => realpathSync(library));
}
