// `./dev interop`: holds chainkeep's tables against a real client's own answers. See docs/interop.md.

import { parseArgs } from "node:util";
import { checkBeaconNode } from "./beacon-node.ts";
import { checkExecutionNode } from "./execution-node.ts";
import { checkGeth } from "./geth-run.ts";
import { Report } from "./report.ts";
import { checkEveryFork } from "./sources.ts";
import { checkTraces } from "./traces.ts";

const USAGE = `usage: ./dev interop [--beacon URL] [--rpc URL]

With no URL, runs geth on loopback and compares every execution table, and some contracts' events, with its answers,
across a restart and a crash. It also compares traces with its tracer and its balances, and the rows from its RLP and
its era files with its JSON.
With either URL or both, compares a short finalized range of those nodes.`;

/** Repeats no argument, since one may hold a key. */
function refuse(): never {
  console.error(USAGE);
  process.exit(2);
}

function parseUrl(text: string | undefined): URL | undefined {
  if (text === undefined) return undefined;
  const url = URL.parse(text);
  return url && /^https?:$/.test(url.protocol) ? url : refuse();
}

function parseOptions(): { beacon?: URL; rpc?: URL; help?: boolean } {
  try {
    const { values } = parseArgs({
      options: { beacon: { type: "string" }, rpc: { type: "string" }, help: { type: "boolean", short: "h" } },
    });
    return { beacon: parseUrl(values.beacon), rpc: parseUrl(values.rpc), help: values.help };
  } catch {
    return refuse();
  }
}

const { beacon, rpc, help } = parseOptions();
if (help) {
  console.log(USAGE);
  process.exit(0);
}

const report = new Report([beacon, rpc].filter((url) => url !== undefined));
if (beacon) await checkBeaconNode(report, beacon).catch((error) => report.fault("the beacon node", error));
if (rpc) await checkExecutionNode(report, rpc).catch((error) => report.fault("the execution node", error));
if (!beacon && !rpc) {
  const geth = process.env.GETH ?? "geth";
  await checkTraces(report, geth).catch((error) => report.fault("geth's traces", error));
  await checkGeth(report, geth).catch((error) => report.fault("geth", error));
  await checkEveryFork(report, geth).catch((error) => report.fault("geth on the chain of every fork", error));
}
process.exitCode = report.finish();
