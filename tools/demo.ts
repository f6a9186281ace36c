// `./dev demo`: indexes both layers of a local devnet into ./demo_data, decodes an event, and asks a few questions.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { startClickHouse } from "./databases/clickhouse.ts";
import { askClickHouse } from "./databases/clickhouse-client.ts";
import { startPostgres } from "./databases/postgres.ts";

const FOLDER = resolve("demo_data");
const CHAINKEEP = resolve(process.env.CHAINKEEP ?? "build/chainkeep");
/** One that attests, proposes and sits on a sync committee. */
const VALIDATOR = "61";

/** The same SQL serves all three stores. */
const QUESTIONS: Record<string, string> = {
  [`What did validator ${VALIDATOR} earn, in gwei?`]: `
    SELECT duty, count(*) AS times, sum(reward) AS earned
    FROM (SELECT 'attesting' AS duty, validator_index, head + target + source + inactivity AS reward
          FROM consensus.attestation_rewards
          UNION ALL SELECT 'proposing', proposer_index, CAST(total AS bigint) FROM consensus.rewards
          UNION ALL SELECT 'sync committee', validator_index, reward FROM consensus.sync_committee_rewards) AS income
    WHERE validator_index = ${VALIDATOR}
    GROUP BY duty ORDER BY duty`,
  "How many transfers were there of each kind of token?": `
    SELECT standard, count(*) AS transfers, count(DISTINCT to_address) AS recipients
    FROM execution.token_transfers
    GROUP BY standard ORDER BY standard`,
  "Across the layers: which validators proposed the blocks that used the most gas?": `
    SELECT b.proposer_index AS validator, count(*) AS transactions, sum(t.gas_used) AS gas_used
    FROM consensus.blocks AS b
    JOIN consensus.execution_payloads AS p ON p.slot = b.slot
    JOIN execution.transactions AS t ON t.block_hash = p.block_hash
    GROUP BY b.proposer_index ORDER BY 3 DESC, 1 LIMIT 5`,
  "From the decoded event: what were the token's first transfers between holders?": `
    SELECT block_number, to_address, value
    FROM execution.token_evt_transfer
    WHERE from_address <> '0x0000000000000000000000000000000000000000'
    ORDER BY block_number, log_index LIMIT 3`,
};

interface DemoStore {
  /** What `--store` takes. */
  location: string;
  /** Prints the query as this store takes it, and its answer. */
  ask(sql: string): Promise<void>;
  close?(): Promise<void>;
  farewell: string;
}

/** The devnet is served by this process, so nothing here may block. */
async function run(program: string, args: string[]): Promise<void> {
  // It runs in the demo's folder with a bare environment, as the user's own settings are meant for a real network.
  const child = spawn(program, args, {
    stdio: ["ignore", "inherit", "inherit"],
    cwd: FOLDER,
    env: { PATH: process.env.PATH },
  });
  const [code] = await once(child, "close");
  if (code !== 0) throw new Error(`${program} ${args[0]} ended with exit code ${code}`);
}

function chainkeep(...args: string[]): Promise<void> {
  console.log(`\n$ chainkeep ${args.join(" ")}`);
  return run(CHAINKEEP, args);
}

function serveAgain(kind: string): string {
  const command = `node tools/databases/main.ts ${kind} --directory demo_data/${kind}`;
  return `The database has stopped. To start it again: PATH=$PWD/.tools/env/bin:$PATH ${command}`;
}

async function openParquet(): Promise<DemoStore> {
  return {
    location: FOLDER,
    ask(sql) {
      const overFiles = sql.replaceAll(/(consensus|execution)\.(\w+)/g, "'$1/$2/*.parquet'");
      console.log(overFiles);
      return run("duckdb", ["-no-init", "-c", overFiles]);
    },
    farewell: "The tables are in ./demo_data. To ask more: cd demo_data && ../.tools/env/bin/duckdb",
  };
}

async function openPostgres(): Promise<DemoStore> {
  // Under root the server runs as another user, who may have no way into this folder.
  const kept = await startPostgres({ directory: join(FOLDER, "postgres") }).catch(() => undefined);
  const { url, close } = kept ?? (await startPostgres());
  return {
    location: url,
    ask(sql) {
      console.log(sql);
      return run("psql", ["--no-psqlrc", "--pset=pager=off", "--command", sql, url]);
    },
    close,
    farewell: kept ? serveAgain("postgres") : "PostgreSQL could not use ./demo_data, so its data was temporary.",
  };
}

async function openClickHouse(): Promise<DemoStore> {
  const { url, close } = await startClickHouse({ directory: join(FOLDER, "clickhouse") });
  const format = { default_format: "PrettyCompactNoEscapes" };
  return {
    location: url,
    ask: async (sql) => console.log(`${sql}\n${await askClickHouse(url, sql, format)}`),
    close,
    farewell: serveAgain("clickhouse"),
  };
}

async function syncDevnet({ location }: DemoStore): Promise<void> {
  console.log("Building a devnet: every fork from phase0 on, by Lodestar's state transition and anvil's EVM.");
  // Loaded late, as it takes a while and bad usage does not need it.
  const { startDevnet } = await import("./devnet/devnet.ts");
  const devnet = await startDevnet({ joined: true });
  const nodes = ["--beacon", devnet.url, "--rpc", devnet.rpc];
  const bothLayers = ["--start-slot", "0", "--start-block", "0"];
  await chainkeep("sync", ...nodes, ...bothLayers, "--validators", VALIDATOR, "--store", location).finally(
    devnet.close,
  );
}

/** The store has the logs, so this needs no node. */
async function decodeTransfers({ location }: DemoStore): Promise<void> {
  const { ERC20 } = await import("./devnet/traffic.ts");
  const contract = ["--contract", `token=${ERC20}`, "--abi", "erc20", "--event", "Transfer"];
  await chainkeep("transform", "batch", ...contract, "--store", location);
}

const OPENERS = new Map(Object.entries({ parquet: openParquet, postgres: openPostgres, clickhouse: openClickHouse }));

const { values } = parseArgs({ options: { store: { type: "string", default: "parquet" } } });
const open = OPENERS.get(values.store);
if (!open) {
  console.error(`usage: ./dev demo [--store ${[...OPENERS.keys()].join("|")}]`);
  process.exit(2);
}

// The server that the tests may have been given is not the demo's to write to.
delete process.env.CHAINKEEP_TEST_CLICKHOUSE_URL;
await rm(FOLDER, { recursive: true, force: true });
await mkdir(FOLDER);
const store = await open();
try {
  await syncDevnet(store);
  await decodeTransfers(store);
  await chainkeep("status", "--store", store.location);
  for (const [question, sql] of Object.entries(QUESTIONS)) {
    console.log(`\n${question}`);
    await store.ask(sql);
  }
} finally {
  await store.close?.();
}
console.log(`\n${store.farewell}`);
