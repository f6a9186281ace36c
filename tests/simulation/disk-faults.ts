// Runs the binary with disk_faults.cpp between it and a folder.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { CHAINKEEP } from "../e2e/support/chainkeep.ts";

const LIBRARY = process.env.DISK_FAULTS ?? join(dirname(CHAINKEEP), "libdisk_faults.so");

/** The environment for it. `settings` are the library's own. */
export function withDiskFaults(root: string, settings: Record<string, string>): Record<string, string> {
  assert.ok(existsSync(LIBRARY), `${LIBRARY} is missing: build the target disk_faults, or set DISK_FAULTS`);
  // ASan would refuse to start behind another library.
  const ASAN_OPTIONS = `${process.env.ASAN_OPTIONS ?? ""}:verify_asan_link_order=0`;
  return { LD_PRELOAD: LIBRARY, ASAN_OPTIONS, DISK_ROOT: root, ...settings };
}
