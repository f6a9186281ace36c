// The other end of launcher.ts.

import type { ChildProcess } from "node:child_process";
import { startChainkeep } from "../e2e/support/chainkeep.ts";
import type { Ending, Order } from "./launcher.ts";

const children = new Map<number, ChildProcess>();

process.on("message", async ({ id, start }: Order) => {
  if (!start) return void children.get(id)?.kill();
  const { child, finished } = startChainkeep(start.args, start.options);
  children.set(id, child);
  const ending: Ending = await finished.then(
    (result) => ({ id, result }),
    (error) => ({ id, error: String(error) }),
  );
  children.delete(id);
  if (process.connected) process.send?.(ending);
});

process.on("disconnect", () => {
  for (const child of children.values()) child.kill("SIGKILL");
});
