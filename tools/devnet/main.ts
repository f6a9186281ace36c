// Runs the devnet: prints one line of JSON when it is ready, and serves until SIGTERM or SIGINT.

import { parseArgs } from "node:util";
import { type DevnetOptions, startDevnet } from "./devnet.ts";

const USAGE = "usage: node tools/devnet/main.ts [--port N] [--network N] [--head-slot N]";

function wholeNumber(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (!/^\d+$/.test(text)) throw new Error(`'${text}' is not a whole number`);
  return Number(text);
}

function optionsOrExit(): DevnetOptions {
  try {
    const text = { type: "string" } as const;
    const { values } = parseArgs({ options: { port: text, network: text, "head-slot": text } });
    return {
      port: wholeNumber(values.port),
      network: wholeNumber(values.network),
      headSlot: wholeNumber(values["head-slot"]),
    };
  } catch (error) {
    console.error(`${(error as Error).message}\n${USAGE}`);
    process.exit(2);
  }
}

const devnet = await startDevnet(optionsOrExit());
for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => void devnet.close());
console.log(JSON.stringify({ url: devnet.url }));
