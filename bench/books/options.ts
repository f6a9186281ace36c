import { parseArgs } from "node:util";
import { choices, count, parsedOrExit } from "../flags.ts";

export const EPOCHS_PER_DAY = 225;
const PARTS = ["report", "day", "mainnet"] as const;

const USAGE = `usage: ./dev bench books [OPTION]...

Measures a staker's books on Parquet stores of made-up inputs.

  --parts A,B  report: the income of 10,000 validators over 30 days; day: deriving one day of theirs;
               mainnet: deriving one day of 2,200,000 validators (default: all)
  --epochs N   how many epochs of the mainnet day have rows for votes (default ${EPOCHS_PER_DAY}, which is all)
  --runs N     repeats of which the median is taken, except for mainnet (default 5)

CHAINKEEP names the program to measure. The report goes to standard output, as Markdown. The exit code is 1 if a run
fails or its books are wrong.`;

function parse() {
  const text = (fallback: string) => ({ type: "string", default: fallback }) as const;
  const { values } = parseArgs({
    args: process.argv.slice(3),
    options: {
      parts: text(PARTS.join()),
      epochs: text(String(EPOCHS_PER_DAY)),
      runs: text("5"),
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  return {
    parts: choices("parts", values.parts, PARTS),
    epochs: Math.min(count("epochs", values.epochs), EPOCHS_PER_DAY),
    runs: count("runs", values.runs),
  };
}

export function readOptions(): ReturnType<typeof parse> {
  return parsedOrExit(USAGE, parse);
}
