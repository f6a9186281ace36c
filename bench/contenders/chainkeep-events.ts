// The ways in which chainkeep fills a table of decoded transfers.

import { CHAINKEEP } from "../../tests/e2e/support/chainkeep.ts";
import { sourceOf } from "../../tests/e2e/support/tables.ts";
import type { Range } from "../nodes/node.ts";
import type { Contender, Run } from "../race.ts";
import { bytesStored, countRows, inCopyOf, inFolder } from "../stores.ts";
import { timeProcess } from "../usage.ts";
import { rangeFlags } from "./chainkeep.ts";

export const TRANSFER = "Transfer(address indexed from, address indexed to, uint256 value)";

export interface Contract {
  name: string;
  /** Or `any`. */
  address: string;
}

export const tableOf = ({ name }: Contract): string => `${name}_evt_transfer`;

const contractFlags = ({ name, address }: Contract): string[] => [
  `--contract=${name}=${address}`,
  `--event=${TRANSFER}`,
];

async function timeCommand(command: readonly string[], store: string, contract: Contract): Promise<Run> {
  const usage = await timeProcess([CHAINKEEP, ...command, "--log-level=warning", `--store=${store}`]);
  const rows = await countRows(store, [tableOf(contract)], (table) => sourceOf(store, table, "execution"));
  return { ...usage, rows, bytes: await bytesStored(store) };
}

export function timeEventSync(range: Range, contract: Contract, store: string): Promise<Run> {
  return timeCommand(["sync", ...rangeFlags(range), ...contractFlags(contract)], store, contract);
}

export function syncEvents(range: Range, contract: Contract): Contender {
  return { name: "chainkeep `sync`", range, run: () => inFolder((store) => timeEventSync(range, contract, store)) };
}

/** Decodes again the logs that `synced` has kept. */
export function reprocessEvents(range: Range, contract: Contract, synced: string): Contender {
  const bounds = [`--start-block=${range.start}`, `--end-block=${range.start + range.length}`];
  const command = ["transform", "reprocess", "--loaders=events", ...bounds];
  return {
    name: "`transform reprocess`, from the kept logs",
    range,
    run: () => inCopyOf(synced, (store) => timeCommand(command, store, contract)),
  };
}

/** Decodes from the `execution.logs` of `withBlocks`. Its bytes are those that it adds to the store. */
export function decodeStoredLogs(range: Range, contract: Contract, withBlocks: string): Contender {
  const command = ["transform", "batch", ...contractFlags(contract)];
  return {
    name: `\`transform batch\`, from \`execution.logs\`, ${contract.address === "any" ? "any contract" : "one token"}`,
    range,
    run: () =>
      inCopyOf(withBlocks, async (store) => {
        const run = await timeCommand(command, store, contract);
        return { ...run, bytes: run.bytes - (await bytesStored(withBlocks)) };
      }),
  };
}
