// Installs our licence, and that of each package that is bundled or compiled in.

import { cpSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { type CondaPackage, declaredLibraries, installedPackages, ROOT, TOOLCHAIN } from "./toolchain.ts";

/** Only headers, which Arrow's cloud libraries have compiled in. */
const INSIDE_OTHERS = ["nlohmann_json"];

const PREFACE = `The libraries that chainkeep bundles or has compiled in. Each has its licence in the folder of its name.
They are conda-forge's builds: the package of this name, version and build holds its recipe, in info/recipe,
which names the source. Those in lib/chainkeep are linked dynamically, and may be replaced.
GCC's two libraries have an exception to https://www.gnu.org/licenses/gpl-3.0.txt.
`;

function copyLicence({ name, files, extracted_package_dir }: CondaPackage, target: string): void {
  const cached = join(extracted_package_dir, "info/licenses");
  const installed = files.filter((file) => file.startsWith("share/licenses/"));
  if (existsSync(cached)) cpSync(cached, target, { recursive: true, dereference: true });
  for (const file of installed) cpSync(join(TOOLCHAIN, file), join(target, basename(file)), { dereference: true });
  if (!existsSync(target)) {
    throw new Error(`the licence of ${name} is not in ${cached}; remove .tools/env, and it is downloaded again`);
  }
}

/** `libraries` are the bundled files, by their paths in the toolchain. */
export function installLicences(libraries: string[], prefix: string): void {
  const folder = join(prefix, "share/licenses/chainkeep");
  rmSync(folder, { recursive: true, force: true });
  cpSync(join(ROOT, "LICENSE"), join(folder, "LICENSE"));

  const named = [...declaredLibraries(), ...INSIDE_OTHERS];
  const bundled = new Set(libraries.map((library) => library.slice(TOOLCHAIN.length + 1)));
  const used = installedPackages().filter(
    ({ name, files }) => named.includes(name) || files.some((file) => bundled.has(file)),
  );
  for (const each of used) copyLicence(each, join(folder, each.name));
  const lines = used.map(({ name, version, build, license }) => `${name} ${version} ${build}: ${license}\n`);
  writeFileSync(join(folder, "THIRD-PARTY"), `${PREFACE}\n${lines.join("")}`);
}
