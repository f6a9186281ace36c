// Syncs the books, and holds them against the oracle.

import assert from "node:assert/strict";
import { type Flags, type Node, sync } from "../commands.ts";
import type { Row } from "../rows.ts";
import { readTable } from "../tables.ts";
import { AMOUNTS } from "./movements.ts";
import { type Account, BALANCES, DUTIES } from "./oracle.ts";

/** The rewards API rounds each of an epoch's three votes to the nearest gwei, where the protocol rounds down. */
const ROUNDING_AN_EPOCH = 3;

const ROUNDED = ["vote_rewards", "vote_penalties", "unexplained"];

/** With the loaders that `--validators` chooses. */
export const BOOKS: Flags = { loaders: undefined, validators: "all" };

export const syncBooks = (node: Node, flags: Flags): Promise<string> => sync(node, { ...BOOKS, ...flags });

export const readBooks = (store: string): Promise<Row[]> => readTable(store, "validator_days");

const nameOf = ({ day, validator_index }: Row | Account): string => `validator ${validator_index} on ${day}`;

const sizesOfDays = (rows: (Row | Account)[]): string[] =>
  [...Map.groupBy(rows, ({ day }) => day)].map(([day, of]) => `${of.length} rows on ${day}`);

export function assertSameBooks(rows: Row[], expected: Account[]): void {
  assert.ok(expected.length > 0, "the oracle has no books to compare");
  assert.deepEqual(sizesOfDays(rows), sizesOfDays(expected));
  assert.deepEqual(rows.map(nameOf), expected.map(nameOf));
  const mistakes = expected.flatMap((account, place) => {
    const row = rows[place];
    const due = { ...account, unexplained: 0 };
    const wrong = (["slot", ...BALANCES, ...AMOUNTS, ...DUTIES, "unexplained"] as const).filter((name) => {
      const allowed = ROUNDED.includes(name) ? ROUNDING_AN_EPOCH * account.epochs : 0;
      return typeof row[name] !== "number" || Math.abs(row[name] - due[name]) > allowed;
    });
    const rounding =
      account.vote_rewards + account.vote_penalties - Number(row.vote_rewards) - Number(row.vote_penalties);
    if (wrong.length === 0) assert.equal(row.unexplained, rounding, `${nameOf(row)} has more than rounding left over`);
    return wrong.map((name) => `${nameOf(row)}: ${name} is ${row[name]}, not ${due[name]}`);
  });
  assert.ok(mistakes.length === 0, `${mistakes.length} figures are wrong:\n${mistakes.slice(0, 40).join("\n")}`);
}

export async function assertBooks(store: string, expected: Account[]): Promise<void> {
  assertSameBooks(await readBooks(store), expected);
}
