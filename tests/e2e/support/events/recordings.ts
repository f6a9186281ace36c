// Mainnet's recorded logs, and the ABIs of the contracts that emitted them.

import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import type { Abi, AbiEvent } from "viem";
import { RECORDINGS } from "../execution/recordings.ts";
import type { Log } from "./chain.ts";

export function recordedEvents(name: string): AbiEvent[] {
  const abi: Abi = JSON.parse(readFileSync(join(RECORDINGS, "abi", `${name}.abi.json`), "utf8"));
  return abi.filter((item) => item.type === "event");
}

/** A list for each recorded block. */
export function recordedLogs(): Log[][] {
  const files = globSync("{receipts-only/,}mainnet/*.receipts.json.gz", { cwd: RECORDINGS }).sort();
  return files.map((file) => {
    const receipts: { logs: Log[] }[] = JSON.parse(String(gunzipSync(readFileSync(join(RECORDINGS, file)))));
    return receipts.flatMap(({ logs }) => logs).map(({ address, topics, data }) => ({ address, topics, data }));
  });
}
