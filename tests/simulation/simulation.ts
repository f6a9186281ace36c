// Plays seeds side by side, on worlds and servers that start when a seed first needs them.

import { startClickHouse } from "../../tools/databases/clickhouse.ts";
import { startPostgres } from "../../tools/databases/postgres.ts";
import { startBeaconWorld } from "./beacon-world.ts";
import { databaseTarget } from "./database-target.ts";
import { startExecutionWorld } from "./execution-world.ts";
import { Launcher } from "./launcher.ts";
import { ParquetReader } from "./parquet-reader.ts";
import { parquetTarget } from "./parquet-target.ts";
import { processesOf, schemaOf, storeKindOf } from "./plan.ts";
import { SeedRun } from "./seed.ts";
import { Tally } from "./tally.ts";

export interface Report {
  seed: number;
  log: string;
  /** Why it failed, with the command that plays it again. */
  failure?: string;
}

export async function simulate(seeds: readonly number[], jobs: number, report: (of: Report) => void): Promise<Tally> {
  await using running = new AsyncDisposableStack();
  const lazily = <Server extends { close(): unknown }>(start: () => Promise<Server>) => {
    let started: Promise<Server> | undefined;
    return () => (started ??= start().then((server) => running.adopt(server, async () => void (await server.close()))));
  };
  const worlds = { consensus: lazily(startBeaconWorld), execution: lazily(startExecutionWorld) };
  const databases = { postgres: lazily(startPostgres), clickhouse: lazily(startClickHouse) };
  const reader = lazily(async () => new ParquetReader());
  const launcher = lazily(async () => new Launcher());
  const tally = new Tally();

  async function play(seed: number): Promise<Report> {
    const [kind, schema] = [storeKindOf(seed), schemaOf(seed)];
    const world = await worlds[schema]();
    const target =
      kind === "parquet"
        ? parquetTarget(schema, await reader(), await launcher(), processesOf(seed))
        : await databaseTarget(await databases[kind](), schema);
    const run = new SeedRun(seed, world, target, tally);
    tally.add("seeds", kind);
    tally.add("processes at once", String(processesOf(seed)));
    try {
      await run.play();
      return { seed, log: run.log.join("\n") };
    } catch (error) {
      const failure = `seed ${seed} (${kind}): ${(error as Error).message}\nPlay it again: ./dev soak --seed ${seed}`;
      return { seed, log: run.log.join("\n"), failure };
    } finally {
      await target.close();
    }
  }

  // Making a world holds up this process, and with it the nodes of any seeds under way.
  for (const schema of new Set(seeds.map(schemaOf))) await worlds[schema]();
  const queue = seeds.values();
  const work = async () => {
    for (const seed of queue) report(await play(seed));
  };
  await Promise.all(Array.from({ length: jobs }, work));
  return tally;
}
