// The checkout's conda environment, and what it records of its packages.

import { execFileSync } from "node:child_process";
import { globSync, readFileSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../..");
export const TOOLCHAIN = realpathSync(join(ROOT, ".tools/env"));

/** As the installer wrote it into the libraries, which may be by way of a link. */
export const COMPILED_PREFIX = execFileSync(join(TOOLCHAIN, "bin/curl-config"), ["--prefix"]).toString().trim();

export interface CondaPackage {
  name: string;
  version: string;
  build: string;
  license: string;
  /** Relative to the toolchain. */
  files: string[];
  /** Where it is unpacked, in the installer's cache. */
  extracted_package_dir: string;
}

export function installedPackages(): CondaPackage[] {
  const records = globSync("conda-meta/*.json", { cwd: TOOLCHAIN }).sort();
  return records.map((record) => JSON.parse(readFileSync(join(TOOLCHAIN, record), "utf8")));
}

/** The packages under `# Libraries` in environment.yml. Some are only headers, so no file of theirs is bundled. */
export function declaredLibraries(): string[] {
  const sections = readFileSync(join(ROOT, "environment.yml"), "utf8").split(/^ *# /m);
  const names = sections.find((section) => section.startsWith("Libraries\n"))?.match(/(?<=^ *- )[\w-]+/gm);
  if (!names) throw new Error("environment.yml lists nothing under # Libraries");
  return names;
}
