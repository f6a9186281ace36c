// What a running process and its Parquet store hold at one moment.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { SCHEMAS } from "../tests/e2e/support/stores.ts";

export interface Footprint {
  "RSS MiB": number;
  "Open files": number;
  Sockets: number;
  Threads: number;
  "Table files": number;
  "Working files": number;
}

function countFiles(folder: string): number {
  try {
    return readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile()).length;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    // A folder within it was removed during the walk.
    readdirSync(folder);
    return countFiles(folder);
  }
}

export function tableFolders(store: string): string[] {
  return SCHEMAS.flatMap((schema) => readdirSync(join(store, schema)).map((table) => join(store, schema, table)));
}

export function footprintOf(pid: number, store: string): Footprint {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  const field = (name: string) => Number(status.match(new RegExp(`^${name}:\\s+(\\d+)`, "m"))?.[1]);
  const descriptors = readdirSync(`/proc/${pid}/fd`);
  const isSocket = (name: string) => statSync(`/proc/${pid}/fd/${name}`, { throwIfNoEntry: false })?.isSocket();
  const sockets = descriptors.filter(isSocket).length;
  return {
    "RSS MiB": Math.round(field("VmRSS") / 1024),
    "Open files": descriptors.length - sockets,
    Sockets: sockets,
    Threads: field("Threads"),
    "Table files": SCHEMAS.reduce((sum, schema) => sum + countFiles(join(store, schema)), 0),
    "Working files": countFiles(join(store, ".chainkeep")),
  };
}
