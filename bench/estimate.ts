// `./dev bench estimate`: how near `sync --dry-run` comes to what the run then costs.

import { FIGURES, foretoldAndReal } from "../tests/e2e/support/costs.ts";
import { startAnvil } from "../tools/devnet/anvil.ts";
import { TOKEN } from "./chain/token.ts";
import { HAS_RECORDINGS, readTracedBody, TRACED_BLOCKS } from "./chain/traced-bodies.ts";
import { TRANSFER } from "./contenders/chainkeep-events.ts";
import type { Node } from "./nodes/node.ts";
import { Nodes } from "./nodes/nodes.ts";
import { installReplay } from "./nodes/replay.ts";
import { serveTokenChain } from "./nodes/token-node.ts";
import { serveTracedChain } from "./nodes/trace-node.ts";
import { findReplay } from "./options.ts";

const BLOCKS = 1000;
const TRACED = 500;
const WEEK = 50_400;

const ON_DEVNET = 400;
/** The devnet keeps only its newest states to trace. */
const TRACED_ON_DEVNET = 200;

const eventsOf = (address: string): string[] => ["--contract", `token=${address}`, "--event", TRANSFER];

async function compare(
  name: string,
  { url, start }: Omit<Node, "close">,
  length: number,
  flags: string[],
): Promise<void> {
  const range = ["--start-block", `${start}`, "--end-block", `${start + length}`];
  const { foretold, sample, real } = await foretoldAndReal({ url }, [...range, ...flags]);
  const ratios = [...FIGURES, "seconds" as const].map((figure) => (foretold[figure] / real[figure]).toFixed(2));
  const megabytes = [real.download_bytes, real.disk_bytes].map((bytes) => (bytes / 1e6).toFixed(1));
  console.log(`| ${[name, length, real.calls, ...megabytes, sample.calls, ...ratios].join(" | ")} |`);
}

console.log("| Work | Blocks | Calls | Download MB | Disk MB | Sample's calls | Calls | Download | Disk | Duration |");
console.log("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|");

const replay = findReplay();
const nodes = new Nodes(replay && (await installReplay(replay)));
await compare(`Blocks, ${replay ? "replay" : "made up"}`, await nodes.range("execution", BLOCKS), BLOCKS, []).finally(
  () => nodes.close(),
);

const token = await serveTokenChain(WEEK);
await compare("Events, one token", token, WEEK, eventsOf(TOKEN)).finally(() => token.close());

if (HAS_RECORDINGS) {
  const traced = await serveTracedChain(TRACED_BLOCKS.map(readTracedBody), TRACED);
  await compare("Blocks and traces, replay", traced, TRACED, ["--loaders", "traces"]).finally(() => traced.close());
}

const anvil = await startAnvil({ blocks: ON_DEVNET + 3, finalityDepth: 2 });
try {
  const devnet = { url: anvil.url, start: 1 };
  await compare("Blocks, devnet", devnet, ON_DEVNET, []);
  await compare("Events, devnet", devnet, ON_DEVNET, eventsOf("any"));
  const newest = { url: anvil.url, start: 1 + ON_DEVNET - TRACED_ON_DEVNET };
  await compare("Blocks and traces, devnet", newest, TRACED_ON_DEVNET, ["--loaders", "traces"]);
} finally {
  await anvil.close();
}
