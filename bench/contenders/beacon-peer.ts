// The command of `--peer`. Its variables have beacon-indexer's names, and `--help` lists them.

import { schemaName } from "../../tests/e2e/support/stores.ts";
import { sourceOf } from "../../tests/e2e/support/tables.ts";
import { askClickHouse } from "../../tools/databases/clickhouse-client.ts";
import type { Range } from "../nodes/node.ts";
import type { Contender, Run } from "../race.ts";
import { bytesStored, countRows, inStore } from "../stores.ts";
import { timeProcess } from "../usage.ts";

async function runInto(store: string, command: string, { url, start, length }: Range): Promise<Run> {
  const { hostname, port, username, password } = new URL(store);
  await askClickHouse(store, `CREATE DATABASE ${schemaName(store)}`);
  const usage = await timeProcess(["sh", "-c", command], {
    BEACON_NODE_URL: url,
    START_SLOT: String(start),
    END_SLOT: String(start + length),
    CLICKHOUSE_HOST: hostname,
    CLICKHOUSE_PORT: port,
    CLICKHOUSE_USER: decodeURIComponent(username),
    CLICKHOUSE_PASSWORD: decodeURIComponent(password),
    CLICKHOUSE_DATABASE: schemaName(store),
  });
  const rows = await countRows(store, ["blocks"], (table) => sourceOf(store, table));
  return { ...usage, rows, bytes: await bytesStored(store) };
}

export function beaconPeer(range: Range, name: string, command: string): Contender {
  const run = () => inStore("clickhouse", (store) => runInto(store, command, range));
  return { name: `${name} to ClickHouse`, range, slow: true, run };
}
