// Secrets, and that they stay out of what chainkeep prints.

import assert from "node:assert/strict";
import { type Node, trySync } from "./commands.ts";

/** For a node. */
export const KEY = "s3cr3t-0123456789";
export const BASIC_CREDENTIALS = btoa(`user:${KEY}`);

/** With every character that means something in a URL, in SQL or in basic authentication. */
export const SPECIAL_PASSWORD = "s3cret @:/?#%&=+'\"\\é";

/** Syncs at each log level, however that ends. */
export async function assertKeepsSecret(node: Node, store: string, password: string): Promise<void> {
  // The beginning alone, as the rest may be escaped in many ways.
  const [telltale = password] = password.split(" ");
  for (const level of ["debug", "info", "warning", "error"]) {
    const { stdout, stderr } = await trySync(node, { store, "log-level": level });
    assert.ok(!(stdout + stderr).includes(telltale), `the password was printed at level ${level}:\n${stderr}`);
  }
}
