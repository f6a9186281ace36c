// A test's contracts, in the one form that both the TOML file and the oracle are made from.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { AbiEvent, Hex } from "viem";
import { scratchDirectory } from "../scratch.ts";

export interface Contract {
  abi: readonly AbiEvent[];
  address?: Hex | Hex[];
  /** `contract` is a name in the same file. */
  factory?: { contract: string; event: string; parameter: string };
  events?: string[];
  start_block?: number;
  end_block?: number;
  where?: Record<string, Hex | Hex[]>;
}

export type Contracts = Record<string, Contract>;

export function fileWith(name: string, text: string): string {
  const path = join(scratchDirectory(), name);
  writeFileSync(path, text);
  return path;
}

function toml(value: unknown): string {
  if (typeof value !== "object" || Array.isArray(value)) return JSON.stringify(value);
  return `{ ${assignments(value ?? {}).join(", ")} }`;
}

function assignments(table: object): string[] {
  return Object.entries(table).flatMap(([key, value]) => (value === undefined ? [] : `${key} = ${toml(value)}`));
}

/** Writes what `--contracts` takes, and gives its path. */
export function contractsFile(contracts: Contracts): string {
  const lines = Object.entries(contracts).flatMap(([name, { abi, ...settings }]) => [
    `[contracts.${name}]`,
    ...assignments({ abi: fileWith("abi.json", JSON.stringify(abi)), ...settings }),
  ]);
  return fileWith("contracts.toml", `${lines.join("\n")}\n`);
}
