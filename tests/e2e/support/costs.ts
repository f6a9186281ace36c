// What a run really costs, as the node and the disk see it.

import { globSync, statSync } from "node:fs";
import { join } from "node:path";
import { startProxy } from "../../../tools/devnet/proxy.ts";
import { runSuccessfully } from "./chainkeep.ts";
import type { Node } from "./commands.ts";
import { scratchDirectory } from "./scratch.ts";

export const FIGURES = ["calls", "download_bytes", "disk_bytes"] as const;

export type Cost = Record<(typeof FIGURES)[number] | "seconds", number>;

/** Runs `sync` on a new store, behind a proxy that counts each call of a batch and the bytes of the replies. */
async function metered(node: Node, flags: string[]): Promise<Cost & { stdout: string }> {
  const traffic = { calls: 0, download_bytes: 0 };
  const proxy = await startProxy(node.url, async ({ body }, forward) => {
    traffic.calls += [JSON.parse(String(body))].flat().length;
    const reply = await forward();
    traffic.download_bytes += reply.body.length;
    return reply;
  });
  const [store, started] = [scratchDirectory(), performance.now()];
  const { stdout } = await runSuccessfully(["sync", "--rpc", proxy.url, "--store", store, ...flags]).finally(() =>
    proxy.close(),
  );
  return { ...traffic, disk_bytes: bytesOnDisk(store), seconds: (performance.now() - started) / 1000, stdout };
}

/** What `--dry-run` foretells for these flags, what it took to do so, and what the run then costs. */
export async function foretoldAndReal(
  node: Node,
  flags: string[],
): Promise<{ foretold: Cost; sample: Cost; real: Cost }> {
  const sample = await metered(node, [...flags, "--dry-run", "--json"]);
  const loaders: Cost[] = JSON.parse(sample.stdout).loaders;
  const sums = [...FIGURES, "seconds" as const].map((figure) => [
    figure,
    loaders.reduce((sum, cost) => sum + cost[figure], 0),
  ]);
  return { foretold: Object.fromEntries(sums), sample, real: await metered(node, flags) };
}

/** Of the files in a Parquet store's execution tables that hold a range. */
function bytesOnDisk(store: string): number {
  const files = globSync(join(store, "execution", "*", "*.parquet")).filter(
    (file) =>
      !/base\.parquet|\/(changes|coverage|checkpoints|reorgs|store_info|load_state_chunks|transformer_progress)\//.test(
        file,
      ),
  );
  return files.reduce((sum, file) => sum + statSync(file).size, 0);
}
