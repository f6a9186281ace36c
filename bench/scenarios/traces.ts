// Real mainnet traces against cryo, and the memory that huge replies and a long range take.

import { quantity } from "../chain/encoding.ts";
import { FIRST_BLOCK } from "../chain/execution-block.ts";
import { SHAPES, swollen } from "../chain/swollen-body.ts";
import { HAS_RECORDINGS, readTracedBody, TRACED_BLOCKS, type TracedBody } from "../chain/traced-bodies.ts";
import { storeBlocksForTraces, syncBlocksAndTraces } from "../contenders/chainkeep-traces.ts";
import { CRYO_VERSION, cryoBlocksAndTraces, cryoTraces } from "../contenders/cryo.ts";
import type { Range } from "../nodes/node.ts";
import { DIALECTS, type Dialect, renderTraces, serveTracedChain, type TraceNode } from "../nodes/trace-node.ts";
import type { Options } from "../options.ts";
import { type Contender, type Result, race } from "../race.ts";
import { atMost, type Outcome, type Scenario, type Target } from "./scenario.ts";

const MEGABYTES_IN_A_MIB = 1.048576;
const ANY_HEADER = { hash: `0x${"00".repeat(32)}`, number: quantity(FIRST_BLOCK) };

interface Findings {
  results: Result[];
  targets: Target[];
}

type Part = (bodies: TracedBody[], options: Options) => Promise<Findings>;

const rangeOf = ({ url, start }: TraceNode, length: number): Range => ({ layer: "execution", url, start, length });

/** Its runs are metered, and fail unless they store as many frames as the node has. */
function askedIn(dialect: Dialect, node: TraceNode, contender: Contender): Contender {
  const name = `${contender.name}, by \`${dialect}\``;
  return {
    ...contender,
    name,
    async run() {
      node.speak(dialect);
      node.takeTraffic();
      const run = await contender.run();
      const frames = node.framesInFirst(contender.range.length);
      if (run.rows.traces !== frames) throw new Error(`${name} stored ${run.rows.traces} frames of ${frames}`);
      return { ...run, traffic: node.takeTraffic() };
    },
  };
}

async function withNode<Value>(
  bodies: TracedBody[],
  length: number,
  work: (node: TraceNode) => Promise<Value>,
): Promise<Value> {
  const node = await serveTracedChain(bodies, length);
  return work(node).finally(() => node.close());
}

const againstCryo: Part = (bodies, options) =>
  withNode(bodies, options.traceBlocks, async (node) => {
    const range = rangeOf(node, options.traceBlocks);
    const parity = (contender: Contender): Contender => askedIn("trace_block", node, contender);
    const nested = (contender: Contender): Contender => askedIn("callTracer", node, contender);
    const peer = await cryoTraces(range, options.cryoTraceSettings);
    const wholePeer = await cryoBlocksAndTraces(range, options.cryoSettings);
    const tracesAlone = await storeBlocksForTraces(range);
    const [alone, aloneNoRaw] = [tracesAlone([]), tracesAlone(["--no-raw"])];
    const results = await race(
      {
        cryo: peer && parity(peer),
        alone: parity(alone),
        aloneNoRaw: parity(aloneNoRaw),
        nested: nested(alone),
        nestedNoRaw: nested(aloneNoRaw),
        wholeCryo: wholePeer && parity(wholePeer),
        whole: parity(syncBlocksAndTraces(range)),
        wholeNoRaw: parity(syncBlocksAndTraces(range, ["--no-raw"])),
        wholeNoSenders: parity(syncBlocksAndTraces(range, ["--skip-senders"])),
      },
      options,
    );
    const { cryo } = results;
    return {
      results: Object.values(results).filter((result) => result !== undefined),
      targets: [results.alone, results.aloneNoRaw, results.whole, results.wholeNoRaw].map(({ name, cpuSeconds }) => ({
        work: name,
        aim: "at most half the CPU of cryo's `traces`",
        ratios: cryo ? [atMost(0.5, cpuSeconds / cryo.cpuSeconds, "of its CPU")] : [],
      })),
    };
  });

const hugeReplies: Part = async ([body], options) => {
  if (!body) throw new Error("there is no block to swell");
  const results: Result[] = [];
  for (const shape of SHAPES) {
    for (const dialect of DIALECTS) {
      const sizeOf = (it: TracedBody): number => renderTraces(it, dialect, ANY_HEADER).length;
      const { huge } = await withNode([swollen(body, shape, options.replyMegabytes * 1e6, sizeOf)], 1, (node) => {
        const contender = { ...syncBlocksAndTraces(rangeOf(node, 1)), name: `chainkeep, ${shape.name}`, slow: true };
        return race({ huge: askedIn(dialect, node, contender) }, options);
      });
      results.push(huge);
    }
  }
  const peak = Math.max(...results.map(({ peakMiB }) => peakMiB)) * MEGABYTES_IN_A_MIB;
  const work = `A reply of ${options.replyMegabytes} MB`;
  return { results, targets: [{ work, aim: "under 600 MB of memory", ratios: [atMost(600, peak, "MB at most")] }] };
};

const tenTimesTheRange: Part = (bodies, options) =>
  withNode(bodies, 10 * options.traceBlocks, async (node) => {
    const over = (length: number): Contender =>
      askedIn("trace_block", node, { ...syncBlocksAndTraces(rangeOf(node, length), ["--skip-senders"]), slow: true });
    const { short, long } = await race(
      { short: over(options.traceBlocks), long: over(10 * options.traceBlocks) },
      options,
    );
    const ratios = [atMost(1.2, long.peakMiB / short.peakMiB, "times the memory")];
    return {
      results: [short, long],
      targets: [{ work: "Ten times the range of traces", aim: "at most 1.2 times the memory", ratios }],
    };
  });

const PARTS: Record<Options["traceParts"][number], Part> = {
  cpu: againstCryo,
  replies: hugeReplies,
  range: tenTimesTheRange,
};

export const traces: Scenario = async (_nodes, options): Promise<Outcome> => {
  if (!HAS_RECORDINGS) return { results: [], targets: [], notes: ["Traces were left out, for want of recordings."] };
  const bodies = TRACED_BLOCKS.map(readTracedBody);
  const findings: Findings[] = [];
  for (const part of options.traceParts) findings.push(await PARTS[part](bodies, options));
  return {
    results: [],
    traces: findings.flatMap(({ results }) => results),
    targets: findings.flatMap(({ targets }) => targets),
    notes: [
      `The node of traces repeats mainnet's blocks ${TRACED_BLOCKS.join(", ")}. Each count of frames equals its own.`,
      `For traces alone, cryo ${CRYO_VERSION} is given \`${JSON.stringify(options.cryoTraceSettings)}\`.`,
    ],
  };
};
