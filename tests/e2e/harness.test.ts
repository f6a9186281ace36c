// What every other test file relies on: a port of its own, and a report of why it died.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { freePort } from "../../tools/free-port.ts";
import { scratchDirectory } from "./support/scratch.ts";

const TOOLS = join(import.meta.dirname, "../../tools");

test("no port is given twice, in one process or in two", async () => {
  // Among this many random picks of 16,384, some 20 would be the same.
  const each = 400;
  const ours = [];
  while (ours.length < each) ours.push(await freePort());
  const script = `const { freePort } = await import(${JSON.stringify(join(TOOLS, "free-port.ts"))});
    for (let i = 0; i < ${each}; i++) console.log(String(await freePort()));`;
  const output = execFileSync(process.execPath, ["--input-type=module", "--eval", script], { encoding: "utf8" });
  const theirs = output.trim().split("\n").map(Number);
  assert.equal(new Set([...ours, ...theirs]).size, 2 * each);
});

test("the report ends with why each file died, and leaves a failed test to the usual summary", () => {
  const cwd = scratchDirectory();
  const files = {
    "throws.test.mjs": `throw new Error("no server");`,
    "killed.test.mjs": `process.kill(process.pid, "SIGKILL");`,
    "fails.test.mjs": `import { test } from "node:test"; console.error("noise"); test("wrong", () => { throw 1; });`,
  };
  for (const [name, source] of Object.entries(files)) writeFileSync(join(cwd, name), source);
  const reporter = `--test-reporter=${join(TOOLS, "test-reporter.ts")}`;
  const { status, stdout } = spawnSync(process.execPath, ["--test", reporter], { cwd, env: {}, encoding: "utf8" });
  assert.equal(status, 1);
  const [, summary = ""] = stdout.split("failing tests:");
  assert.match(summary, /✖ wrong/);
  assert.match(summary, /^killed\.test\.mjs ended with SIGKILL$/m);
  assert.match(summary, /^throws\.test\.mjs ended with exit code 1\n.*Error: no server/ms);
  assert.doesNotMatch(summary, /noise|fails\.test\.mjs ended/);
});
