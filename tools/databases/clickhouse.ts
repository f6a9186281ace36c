// ClickHouse on a loopback port: the real engine behind our HTTP front, or the server that the environment names.

import { join } from "node:path";
import { freePort } from "../free-port.ts";
import { type Database, type DatabaseOptions, type RunningServer, startDatabase } from "./database.ts";
import { spawnServer } from "./server-process.ts";

export interface ClickHouse extends Database {
  /** False for the server of `CHAINKEEP_TEST_CLICKHOUSE_URL`, whose `kill` and `restart` fail. */
  readonly killable: boolean;
  /** Answers HTTP as port 9000 does. Not known of a server that we did not start. */
  readonly nativePort?: number;
}

/** Each running query holds one thread of Node's pool, which has four by default. */
const CONCURRENT_QUERIES = 32;

function givenServer(url: string): ClickHouse {
  const refuse = (): Promise<void> =>
    Promise.reject(new Error("the server of CHAINKEEP_TEST_CLICKHOUSE_URL cannot be killed"));
  return { url, killable: false, kill: refuse, restart: refuse, close: () => Promise.resolve() };
}

/** As on a new server, the database that the URL names does not exist yet. */
export async function startClickHouse(options: DatabaseOptions = {}): Promise<ClickHouse> {
  const givenUrl = process.env.CHAINKEEP_TEST_CLICKHOUSE_URL;
  if (givenUrl) return givenServer(givenUrl);

  const nativePort = await freePort();
  const front = join(import.meta.dirname, "clickhouse-front", "main.ts");
  const launch = (directory: string, port: number): Promise<RunningServer> =>
    spawnServer({
      command: [process.execPath, front, directory, String(port), String(nativePort)],
      env: { ...process.env, UV_THREADPOOL_SIZE: String(CONCURRENT_QUERIES) },
      readyLine: "Ready for connections",
      stopSignal: "SIGKILL",
    });
  const database = await startDatabase({ scheme: "clickhouse", database: "consensus", launch }, options);
  return { ...database, killable: true, nativePort };
}
