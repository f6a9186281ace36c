import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const root = mkdtempSync(join(tmpdir(), "chainkeep-test-"));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));

/** A new empty directory, which is removed when the test process ends. */
export function scratchDirectory(): string {
  return mkdtempSync(join(root, "scratch-"));
}
