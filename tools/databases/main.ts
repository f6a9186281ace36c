// Serves one database until told to stop, or both for as long as a command runs.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { parseArgs } from "node:util";
import { startClickHouse } from "./clickhouse.ts";
import type { Database } from "./database.ts";
import { startPostgres } from "./postgres.ts";

const USAGE = `usage: node tools/databases/main.ts postgres|clickhouse [--directory D] [--port N]
       node tools/databases/main.ts with -- COMMAND...`;

const stopSignal = new Promise<NodeJS.Signals>((resolve) => {
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, resolve);
});

async function using(starting: Promise<Database>, work: (url: string) => Promise<number>): Promise<number> {
  const database = await starting;
  try {
    return await work(database.url);
  } finally {
    await database.close();
  }
}

async function serve(url: string): Promise<number> {
  console.log(JSON.stringify({ url }));
  await stopSignal;
  return 0;
}

/** Gives the exit code as a shell would. */
async function run(program: string, args: string[], variables: Record<string, string>): Promise<number> {
  const child = spawn(program, args, { stdio: "inherit", env: { ...process.env, ...variables } });
  void stopSignal.then((signal) => child.kill(signal));
  const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
  return code ?? 128 + constants.signals[signal];
}

async function main(): Promise<number> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { directory: { type: "string" }, port: { type: "string" } },
  });
  const [mode, program, ...args] = positionals;
  const options = { directory: values.directory, port: values.port ? Number(values.port) : undefined };

  if (mode === "postgres") return using(startPostgres(options), serve);
  if (mode === "clickhouse") return using(startClickHouse(options), serve);
  if (mode === "with" && program) {
    return using(startPostgres(), (postgres) =>
      using(startClickHouse(), (clickhouse) =>
        run(program, args, { CHAINKEEP_TEST_POSTGRES_URL: postgres, CHAINKEEP_TEST_CLICKHOUSE_URL: clickhouse }),
      ),
    );
  }
  console.error(USAGE);
  return 2;
}

process.exitCode = await main();
