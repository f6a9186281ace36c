// Runs the devnet: prints one line of JSON when it is ready, and serves until SIGTERM or SIGINT.

import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import { type DevnetOptions, startDevnet } from "./devnet.ts";

const USAGE =
  "usage: node tools/devnet/main.ts [--port N] [--network N] [--head-slot N] [--joined] [--rpc-port N] [--slot-ms N]" +
  " [--gloas] [--keep-states N]";

function wholeNumber(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (!/^\d+$/.test(text)) throw new Error(`'${text}' is not a whole number`);
  return Number(text);
}

function optionsOrExit(): DevnetOptions & { slotMs?: number } {
  try {
    const text = { type: "string" } as const;
    const { values } = parseArgs({
      options: {
        port: text,
        network: text,
        "head-slot": text,
        joined: { type: "boolean" },
        "rpc-port": text,
        "slot-ms": text,
        gloas: { type: "boolean" },
        "keep-states": text,
      },
    });
    return {
      port: wholeNumber(values.port),
      network: wholeNumber(values.network),
      headSlot: wholeNumber(values["head-slot"]),
      joined: values.joined,
      rpcPort: wholeNumber(values["rpc-port"]),
      gloas: values.gloas,
      keepStates: wholeNumber(values["keep-states"]),
      slotMs: wholeNumber(values["slot-ms"]),
    };
  } catch (error) {
    console.error(`${(error as Error).message}\n${USAGE}`);
    process.exit(2);
  }
}

const { slotMs, ...options } = optionsOrExit();
const devnet = await startDevnet(options);
const stop = new AbortController();
const stopped = once(stop.signal, "abort");
for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => stop.abort());
console.log(JSON.stringify({ url: devnet.url, rpc: devnet.rpc }));

// Slots are added in turn, never by a timer, so that none is under way when the devnet closes.
while (slotMs !== undefined && !stop.signal.aborted) {
  await Promise.all([devnet.addSlot(), Promise.race([stopped, setTimeout(slotMs, undefined, { ref: false })])]);
}
await stopped;
await devnet.close();
