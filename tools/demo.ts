// `./dev demo`: indexes a local devnet into ./demo_data, and asks the tables a few questions.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, rm } from "node:fs/promises";
import { resolve } from "node:path";
import { startDevnet } from "./devnet/devnet.ts";

const STORE = resolve("demo_data");
const CHAINKEEP = resolve(process.env.CHAINKEEP ?? "build/chainkeep");

const QUESTIONS: Record<string, string> = {
  "How many slots were missed in each fork?": `
    SELECT b.version AS fork, count(*) AS slots, count(*) FILTER (s.status = 'missed') AS missed
    FROM 'consensus/slots/*.parquet' s
    ASOF JOIN 'consensus/blocks/*.parquet' b ON s.slot >= b.slot
    GROUP BY fork ORDER BY min(s.slot)`,
  "Which validators withdrew the most?": `
    SELECT validator_index, count(*) AS withdrawals, round(sum(amount) / 1e9, 4) AS ether
    FROM 'consensus/withdrawals/*.parquet'
    GROUP BY validator_index ORDER BY ether DESC, validator_index LIMIT 5`,
  "Who sent the most transactions?": `
    SELECT from_address, count(*) AS transactions, round(sum(value_float) / 1e18, 4) AS ether
    FROM 'consensus/transactions/*.parquet'
    WHERE from_address IS NOT NULL
    GROUP BY from_address ORDER BY transactions DESC, from_address LIMIT 3`,
};

/** The devnet is served by this process, so nothing here may block. */
async function run(program: string, args: string[]): Promise<void> {
  // It runs in the store with a bare environment, as the user's own settings are meant for a real network.
  const child = spawn(program, args, {
    stdio: ["ignore", "inherit", "inherit"],
    cwd: STORE,
    env: { PATH: process.env.PATH },
  });
  const [code] = await once(child, "close");
  if (code !== 0) throw new Error(`${program} ${args[0]} ended with exit code ${code}`);
}

console.log("Building a devnet: every fork from phase0 on, on Lodestar's state transition.");
const devnet = await startDevnet();
try {
  await rm(STORE, { recursive: true, force: true });
  await mkdir(STORE);
  console.log(`\n$ chainkeep sync --beacon ${devnet.url} --store demo_data`);
  await run(CHAINKEEP, ["sync", "--beacon", devnet.url, "--store", STORE]);
} finally {
  await devnet.close();
}

console.log("\n$ chainkeep status --store demo_data");
await run(CHAINKEEP, ["status", "--store", STORE]);
for (const [question, sql] of Object.entries(QUESTIONS)) {
  console.log(`\n${question}${sql}`);
  await run("duckdb", ["-no-init", "-c", sql]);
}
console.log("\nThe tables are in ./demo_data. To ask more: cd demo_data && ../.tools/env/bin/duckdb");
