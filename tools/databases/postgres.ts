// Real PostgreSQL, from PATH, on a loopback port.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { chown, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import {
  type Database,
  type DatabaseOptions,
  HOST,
  PASSWORD,
  type RunningServer,
  startDatabase,
  USER,
} from "./database.ts";
import { spawnServer } from "./server-process.ts";

const NOBODY = 65534;
const CLUSTER = "cluster";

/** PostgreSQL refuses to run as root. */
const account = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;

async function createCluster(directory: string): Promise<void> {
  const passwordFile = join(directory, "password");
  await writeFile(passwordFile, PASSWORD);
  if (account) for (const path of [directory, passwordFile]) await chown(path, account.uid, account.gid);
  const flags = [`--username=${USER}`, `--pwfile=${passwordFile}`, "--auth=scram-sha-256"];
  try {
    await promisify(execFile)("initdb", [...flags, "--encoding=UTF8", "--locale=C", "--no-sync", CLUSTER], {
      ...account,
      cwd: directory,
    });
  } catch (cause) {
    const who = account ? "the user nobody" : "this user";
    throw new Error(`initdb failed: it must be on PATH, and ${who} must be able to reach it and ${directory}`, {
      cause,
    });
  }
}

async function launch(directory: string, port: number): Promise<RunningServer> {
  if (!existsSync(join(directory, CLUSTER, "PG_VERSION"))) await createCluster(directory);
  const settings = {
    port,
    listen_addresses: HOST,
    unix_socket_directories: "",
    // Files in the data directory, so that a crash leaves none in /dev/shm.
    dynamic_shared_memory_type: "mmap",
  };
  return spawnServer({
    ...account,
    cwd: directory,
    command: ["postgres", "-D", CLUSTER, ...Object.entries(settings).map(([name, value]) => `--${name}=${value}`)],
    readyLine: "ready to accept connections",
    stopSignal: "SIGQUIT",
  });
}

/** Under root, the server runs as `nobody`, who is given the directory and must be able to reach it. */
export function startPostgres(options: DatabaseOptions = {}): Promise<Database> {
  return startDatabase({ scheme: "postgres", database: "postgres", launch }, options);
}
