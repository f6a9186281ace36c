// Runs the targets of the fuzzer that FUZZER names. Their corpora stay beside it, and grow from run to run.

import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { dictionaryOf, makeSeeds, TARGETS } from "./seeds.ts";

const fuzzer = process.env.FUZZER;
const [chosen = "all", seconds = "600", ...flags] = process.argv.slice(2);
const targets = TARGETS.filter((target) => chosen === "all" || chosen === target);
if (!fuzzer || targets.length === 0 || !/^[1-9]\d*$/.test(seconds)) {
  console.error(`usage: ./dev fuzz [all|${TARGETS.join("|")}] [SECONDS] [LIBFUZZER FLAGS]`);
  process.exit(2);
}
const folder = (...names: string[]): string => join(dirname(fuzzer), ...names);

if (!targets.every((target) => existsSync(folder("seeds", target)))) {
  for (const [target, seeds] of Object.entries(await makeSeeds())) {
    mkdirSync(folder("seeds", target), { recursive: true });
    for (const [index, seed] of seeds.entries()) writeFileSync(folder("seeds", target, String(index)), seed);
    writeFileSync(folder("seeds", `${target}.dict`), dictionaryOf(seeds));
  }
}

// The sanitizers know a symbolizer by its file's name, and the toolchain's has a prefix.
const symbolizer = folder("addr2line");
const link = `${symbolizer}.${process.pid}`;
symlinkSync(spawnSync("g++", ["-print-prog-name=addr2line"], { encoding: "utf8" }).stdout.trim(), link);
renameSync(link, symbolizer);

mkdirSync(folder("findings"), { recursive: true });
const failed = targets.filter((target) => {
  mkdirSync(folder("corpus", target), { recursive: true });
  const run = spawnSync(
    fuzzer,
    [
      `--target=${target}`,
      `-max_total_time=${seconds}`,
      `-max_len=${target === "text" ? 512 : ["abi", "rlp", "json", "rpc", "traces"].includes(target) ? 4096 : 65_536}`,
      // No input of that size has a reason to take this much memory at once, or this long.
      "-malloc_limit_mb=8",
      "-timeout=20",
      `-dict=${folder("seeds", `${target}.dict`)}`,
      `-artifact_prefix=${folder("findings", target)}-`,
      "-print_funcs=0",
      ...flags,
      folder("corpus", target),
      folder("seeds", target),
    ],
    {
      stdio: "inherit",
      env: { ...process.env, ASAN_SYMBOLIZER_PATH: symbolizer, UBSAN_OPTIONS: "print_stacktrace=1" },
    },
  );
  return run.status !== 0;
});
if (failed.length > 0) {
  console.error(`${failed.join(", ")} failed; repeat one with ${fuzzer} --target=NAME ${folder("findings", "FILE")}`);
  process.exitCode = 1;
}
