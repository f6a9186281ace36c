// With no installer on PATH, ./dev downloads micromamba, and must run it only if it is the published one.

import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { accessSync, constants, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { assertFailed } from "./support/commands.ts";
import { runProgram } from "./support/program.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { serve } from "./support/servers.ts";

const SETUP_SCRIPT = resolve(import.meta.dirname, "../../tools/setup.sh");
const PUBLISHED = "the published program";

async function fetchMicromamba(download: string) {
  const release = await serve(({ path }) => ({
    status: 200,
    body: path.endsWith(".sha256") ? `${hash("sha256", PUBLISHED)}\n` : download,
  }));
  const root = scratchDirectory();
  const target = join(root, "micromamba");
  const script = 'source "$1" && fetch_micromamba "$2"';
  const env = { root, MICROMAMBA_RELEASE_URL: release.url };
  const result = await runProgram("bash", ["-euc", script, "bash", SETUP_SCRIPT, target], env);
  return { result, target, files: readdirSync(root) };
}

test("a download with the published SHA-256 is kept, ready to run", async () => {
  const { result, target, files } = await fetchMicromamba(PUBLISHED);
  assert.equal(result.code, 0, result.stderr);
  assert.deepEqual(files, ["micromamba"]);
  assert.equal(readFileSync(target, "utf8"), PUBLISHED);
  assert.doesNotThrow(() => accessSync(target, constants.X_OK));
});

test("a download with another SHA-256 is refused and removed", async () => {
  const { result, files } = await fetchMicromamba("another program");
  assertFailed(result, /does not have its published SHA-256/);
  assert.deepEqual(files, []);
});
