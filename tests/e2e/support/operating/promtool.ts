// Prometheus's own checker. conda-forge has no build of it, so it is not part of the toolchain.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";

export const WITH_PROMTOOL = { skip: spawnSync("promtool", ["--version"]).status !== 0 && "promtool is not on PATH" };

export function promtool(args: readonly string[], options: { cwd?: string; input?: string } = {}): void {
  const { status, stdout, stderr } = spawnSync("promtool", args, { ...options, encoding: "utf8" });
  assert.equal(status, 0, stdout + stderr);
}
